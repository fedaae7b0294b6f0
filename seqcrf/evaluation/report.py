"""The full evaluation: every measure of one set of predictions, as tables or as JSON."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from seqcrf.base.tabulation import Cell, Table, as_text
from seqcrf.evaluation import measures
from seqcrf.evaluation.bootstrap import RESAMPLES, Interval, intervals
from seqcrf.evaluation.calibration import Calibration, calibration
from seqcrf.evaluation.error_analysis import KINDS, Error, list_errors
from seqcrf.evaluation.measures import Overlap
from seqcrf.text.document import Document
from seqcrf.text.scores import SHARES, Counts, Scores, counts_table, evaluate
from seqcrf.text.span import Span

_NONE = "(none)"


def _shares(counts: Counts | Overlap) -> list[Cell]:
    return [counts.precision, counts.recall, counts.f1]


@dataclass(frozen=True, repr=False)
class Report:
    exact: Scores
    intervals: dict[str, Interval] | None  # None for a single document
    overlap: Overlap
    per_token: Scores
    token_accuracy: float
    confusion: Counter[tuple[str | None, str | None]]
    familiarity: dict[str, Counts] | None  # None without the training corpus
    calibration: Calibration | None  # None without confidences
    errors: list[Error]

    @property
    def error_counts(self) -> dict[str, int]:
        return {kind: sum(error.kind == kind for error in self.errors) for kind in KINDS}

    def to_dict(self) -> dict[str, Any]:
        familiarity = {name: each.to_dict() for name, each in (self.familiarity or {}).items()}
        return {
            **self.exact.to_dict(),
            "intervals": self.intervals,
            "overlap": self.overlap.to_dict(),
            "per_token": {**self.per_token.to_dict(), "accuracy": self.token_accuracy},
            "confusion": [
                {"gold": gold, "predicted": predicted, "mentions": count}
                for (gold, predicted), count in self.confusion.most_common()
            ],
            **familiarity,
            "calibration": self.calibration and asdict(self.calibration),
            "error_counts": self.error_counts,
            "errors": [error.to_dict() for error in self.errors],
        }

    def tables(self) -> dict[str, Table]:
        exact, tokens = self.exact, self.per_token
        tables = {
            "exact": exact.table("Exact spans"),
            "intervals": self._intervals_table(),
            "measures": Table(
                "By measure",
                ("measure", *SHARES),
                [
                    ["exact spans", *_shares(exact)],
                    ["overlapping spans", *_shares(self.overlap)],
                    ["per token", *_shares(tokens)],
                ],
                f"Token accuracy, counting tokens outside mentions too: {self.token_accuracy:.4f}.",
            ),
            "per_token": counts_table("Per token", "label", tokens.by_label.items()),
            "confusion": self._confusion_table(),
        }
        if self.familiarity:
            title = "Exact spans, by whether training had the same words as a mention"
            tables["familiarity"] = counts_table(title, "mentions", self.familiarity.items())
        if self.calibration:
            tables["calibration"] = _calibration_table(self.calibration)
        tables["errors"] = Table("Errors", ("kind", "count"), list(self.error_counts.items()))
        return tables

    def _intervals_table(self) -> Table:
        rows: list[list[Cell]] = [
            [name, *bounds] for name, bounds in (self.intervals or {}).items()
        ]
        note = f"From {RESAMPLES:,} resamples of the {self.exact.documents:,} documents."
        note = note if rows else "They need two documents or more."
        return Table("95% intervals, exact spans", ("measure", "low", "high"), rows, note)

    def _confusion_table(self) -> Table:
        labels = [*self.exact.by_label, None]
        rows: list[list[Cell]] = [
            [gold or _NONE, *(self.confusion[gold, found] for found in labels)] for gold in labels
        ]
        rows[-1][-1] = None
        return Table(
            "Confusion of mentions",
            ["gold \\ predicted", *(label or _NONE for label in labels)],
            rows,
            f"{_NONE}: that side has no mention with the same offsets.",
        )

    def __str__(self) -> str:
        return as_text(self.tables().values())


def _calibration_table(found: Calibration) -> Table:
    return Table(
        "Calibration",
        ("confidence", "mentions", "mean confidence", "precision"),
        [
            [f"{b.low:.1f} to {b.high:.1f}", b.mentions, b.confidence, b.precision]
            for b in found.bins
        ],
        f"Expected calibration error {found.expected_error:.4f}; Brier score {found.brier:.4f}.",
    )


def errors_table(errors: list[Error], most: int) -> Table:
    def side(error: Error, span: Span | None) -> str:
        return f"{error.words(span)} ({span.label})" if span else ""

    rows = [
        [
            e.document.id,
            e.kind,
            side(e, e.gold),
            side(e, e.predicted),
            "{}[{}]{}".format(*e.context),
        ]
        for e in errors[:most]
    ]
    note = f"The first {most:,} of {len(errors):,}." if most < len(errors) else ""
    columns = ("document", "kind", "gold", "predicted", "context")
    return Table("Errors in context", columns, rows, note)


def report(
    gold: Iterable[Document],
    predicted: Iterable[Document],
    training: Iterable[Document] | None = None,
    seed: int = 0,
) -> Report:
    """Every measure. With `training`, also scores on seen and on unseen mentions."""
    sides = list(gold), list(predicted)
    return Report(
        evaluate(*sides),
        intervals(*sides, seed=seed) if len(sides[0]) > 1 else None,
        measures.overlap(*sides),
        *measures.per_token(*sides),
        measures.confusion(*sides),
        None if training is None else measures.recall_by_familiarity(*sides, training),
        calibration(*sides),
        list_errors(*sides),
    )
