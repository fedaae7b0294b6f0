"""`seqcrf audit`: each compiled kernel against its definition in seqcrf/reference, here and now."""

from seqcrf.audit import of_crf, of_vectors
from seqcrf.audit.check import Check, Finding
from seqcrf.audit.of_model import model_checks
from seqcrf.base.progress import counted
from seqcrf.base.tabulation import Cell, Figure, Table
from seqcrf.model.tagger import Model


def checks(model: Model | None = None) -> list[Check]:
    return [*of_crf.CHECKS, *of_vectors.CHECKS, *(model_checks(model) if model else ())]


def run(model: Model | None = None, seed: int = 0) -> list[Finding]:
    """Every check, on inputs drawn from `seed`, and then those of the model on its own weights."""
    return [check.run(seed) for check in counted("Auditing", checks(model))]


def table(findings: list[Finding]) -> Table:
    rows: list[list[Cell]] = [
        [
            *(each.check, each.against, each.numbers),
            *(Figure(f"{each.difference:.1e}"), Figure(f"{each.tolerance:.0e}")),
            "ok" if each.passed else "FAILED",
        ]
        for each in findings
    ]
    columns = ("check", "against", "numbers", "largest difference", "allowed", "result")
    passed = sum(each.passed for each in findings)
    return Table("", columns, rows, f"{passed} of {len(findings)} checks passed.")
