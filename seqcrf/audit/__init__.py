"""`seqcrf audit`: the compiled code against its definitions in seqcrf/reference, here and now.

Each module `of_*.py` of this package lists its checks in `CHECKS`, and is found by its name.
"""

import pkgutil
from importlib import import_module

from seqcrf.audit.check import Check, Finding
from seqcrf.audit.given_model import model_checks
from seqcrf.base.progress import counted
from seqcrf.base.tabulation import Cell, Figure, Table
from seqcrf.model.tagger import Model


def checks(model: Model | None = None) -> list[Check]:
    names = sorted(each.name for each in pkgutil.iter_modules(__path__))
    modules = [import_module(f"{__name__}.{name}") for name in names if name.startswith("of_")]
    own = model_checks(model) if model else ()
    return [*(check for module in modules for check in module.CHECKS), *own]


def run(model: Model | None = None, seed: int = 0) -> list[Finding]:
    """Every check, on inputs drawn from `seed`, and then those of the model on its own weights."""
    return [check.run(seed) for check in counted("Auditing", checks(model))]


def table(findings: list[Finding]) -> Table:
    rows: list[list[Cell]] = [
        [
            *(each.check, each.against, each.numbers),
            *(Figure(f"{n:.1e}" if n else "0") for n in (each.difference, each.tolerance)),
            "ok" if each.passed else "FAILED",
        ]
        for each in findings
    ]
    columns = ("check", "against", "numbers", "largest difference", "allowed", "result")
    errors = [f"{each.check} stopped with {each.error}" for each in findings if each.error]
    total = f"{sum(each.passed for each in findings)} of {len(findings)} checks passed."
    return Table("", columns, rows, "\n".join([*errors, total]))
