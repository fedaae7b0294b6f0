"""How a lexicon was read, and what a model does with its terminologies."""

from collections.abc import Sequence

import numpy as np

from seqcrf.base.tabulation import Cell, Table
from seqcrf.concepts.linking.ranking import USUAL_WEIGHTS
from seqcrf.concepts.linking.terminology import Terminology
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.lexicons.source import SCOPES
from seqcrf.reports.inspection.result import FACTS, Inspection


def inspect_lexicon(lexicon: Lexicon, top: int) -> Inspection:
    names = lexicon.names
    scopes = {name: int((names.scope == scope).sum()) for scope, name in SCOPES.items()}
    facts: dict[str, Cell] = {
        "name": lexicon.name,
        **{name.lower(): value for name, value in lexicon.summary.items()},
        "forms that can match": len(lexicon),
        "concepts": len(np.unique(names.entry)) or "none: its terms have no identifiers",
        "terms by scope": "; ".join(f"{name}: {n:,}" for name, n in scopes.items() if n),
        "acronyms": int((names.capitals > 0).sum()),
        "other identifiers": len(lexicon.aliases.bounds) - 1,
    }
    sizes, groups = lexicon.group_sizes(), list[list[Cell]]()
    for group in (-sizes).argsort(kind="stable").tolist():
        entries = np.unique(names.entry[names.group == group])
        some = entries[:: len(entries) // min(top, 3) + 1].tolist()
        examples = "; ".join(map(lexicon.preferred.at, some))
        groups.append([lexicon.groups[group], int(sizes[group]), len(entries), examples])
    tables = [
        Table("Lexicon", FACTS, [[name, value] for name, value in facts.items() if value]),
        Table("Groups", ("group", "forms", "concepts", "such as"), groups),
    ]
    return Inspection("lexicon", tables)


def terminology_tables(terminologies: Sequence[Terminology]) -> list[Table]:
    rows: list[list[Cell]] = [
        [
            each.lexicon.name,
            "tags each term" if each.listed else "links",
            "; ".join(_fit(each, label) for label, groups in each.fits.items() if groups),
            len(each.memory.mentions),
            each.lexicon.summary.get("Layout"),
        ]
        for each in terminologies
    ]
    columns = ("name", "use", "labels (groups)", "remembered mentions", "read as")
    tables = [Table("Terminologies", columns, rows)]
    if learnt := [each for each in terminologies if each.examples]:
        weights: list[list[Cell]] = [
            [name, *(float(each.weights[at]) for each in learnt)]
            for at, name in enumerate(USUAL_WEIGHTS)
        ]
        names = [f"learnt for {each.lexicon.name}" for each in learnt]
        tables.append(Table("Weights of links", ("feature", *names), weights))
    return [table for table in tables if table.rows]


def _fit(terminology: Terminology, label: str) -> str:
    groups = terminology.lexicon.groups
    own = ", ".join(groups[each] for each in terminology.fits[label])
    return f"{label} ({own})" if len(groups) > 1 else label
