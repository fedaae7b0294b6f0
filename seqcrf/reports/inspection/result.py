"""What an inspection gives: tables, which can also be read as JSON."""

from dataclasses import dataclass, field
from typing import Any

from seqcrf.base.tabulation import Table, as_text

LOSS = "Loss"  # the title of the table that a page draws as a chart
FACTS = ("fact", "value")  # the columns of a table of facts


@dataclass(frozen=True, repr=False)
class Inspection:
    kind: str  # "model", "corpus", "lexicon" and so on
    tables: list[Table]
    losses: list[float] = field(default_factory=list)  # a model's, at every iteration

    def to_dict(self) -> dict[str, Any]:
        """A table of facts becomes one object, and any other a list of rows."""
        found: dict[str, Any] = {"kind": self.kind}
        for table in self.tables:
            rows = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
            facts = table.columns == FACTS
            found[table.title.lower()] = {r["fact"]: r["value"] for r in rows} if facts else rows
        return found | ({"losses": self.losses} if self.losses else {})

    def __str__(self) -> str:
        return as_text(self.tables)
