"""The full evaluation: every measure of one set of predictions, as tables or as JSON."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from seqcrf.base.tabulation import Cell, ShareBar, Table, as_text
from seqcrf.evaluation import measures
from seqcrf.evaluation.bootstrap import RESAMPLES, Interval, intervals
from seqcrf.evaluation.calibration import Calibration, calibration
from seqcrf.evaluation.error_analysis import (
    KINDS,
    WRONG_LABEL,
    Error,
    attribute_errors,
    commonest,
    list_errors,
)
from seqcrf.evaluation.measures import Overlap
from seqcrf.text.document import Document
from seqcrf.text.scores import SHARES, Counts, Scores, counts_table, evaluate
from seqcrf.text.span import Span

_ROWS = 10  # of a list of the commonest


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
    attribute_errors: list[Error]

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
            "attribute_errors": [error.to_dict() for error in self.attribute_errors],
        }

    @property
    def headline(self) -> str:
        exact = self.exact
        interval = f" (95% interval {self.intervals['f1']})" if self.intervals else ""
        return (
            f"F1 {exact.f1:.4f}{interval}, precision {exact.precision:.4f}, "
            f"recall {exact.recall:.4f}, by exact spans."
        )

    def tables(self) -> dict[str, Table]:
        exact, tokens = self.exact, self.per_token
        tables = {
            "exact": exact.table("Exact spans"),
            **exact.further_tables(),
            "errors": self._kinds_table(),
            "confusion": self._confusion_table(),
            "errors_by_label": self._errors_by_label_table(),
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
        }
        if self.familiarity:
            title = "Exact spans, by whether training had the same words as a mention"
            tables["familiarity"] = counts_table(title, "mentions", self.familiarity.items())
        if self.calibration:
            tables["calibration"] = _calibration_table(self.calibration)
        return tables

    def _intervals_table(self) -> Table:
        rows: list[list[Cell]] = [
            [name, *bounds] for name, bounds in (self.intervals or {}).items()
        ]
        note = f"From {RESAMPLES:,} resamples of the {self.exact.documents:,} documents."
        note = note if rows else "They need two documents or more."
        return Table("95% intervals, exact spans", ("measure", "low", "high"), rows, note)

    def _kinds_table(self) -> Table:
        counts = sorted(self.error_counts.items(), key=lambda pair: -pair[1])
        rows: list[list[Cell]] = [
            [kind, n, ShareBar(n / (counts[0][1] or 1))] for kind, n in counts
        ]
        return Table("Errors", ("kind", "count", ""), rows)

    def _confusion_table(self) -> Table:
        confused = [
            (error.gold.label, error.predicted.label, error.kind)
            for error in self.errors
            if error.gold and error.predicted and error.gold.label != error.predicted.label
        ]
        pairs, kinds = Counter(each[:2] for each in confused), Counter(confused)
        rows: list[list[Cell]] = [
            [*labels, count, ShareBar(count / max(pairs.values())), kinds[*labels, WRONG_LABEL]]
            for labels, count in pairs.most_common(_ROWS)
        ]
        columns = ("gold", "predicted", "count", "", "at the same offsets")
        return Table("Commonest confusions", columns, rows, _commonest_of(_ROWS, len(pairs)))

    def _errors_by_label_table(self) -> Table:
        counts = Counter((error.label, error.kind) for error in self.errors)
        totals = Counter(error.label for error in self.errors)
        rows: list[list[Cell]] = [
            [label, *(counts[label, kind] for kind in KINDS)]
            for label, _ in totals.most_common(_ROWS)
        ]
        return Table("Errors by label", ("label", *KINDS), rows, _commonest_of(_ROWS, len(totals)))

    def __str__(self) -> str:
        return f"{self.headline}\n\n{as_text(self.tables().values())}"


def _commonest_of(most: int, count: int) -> str:
    return f"The commonest {most:,} of {count:,}." if most < count else ""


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

    groups = commonest(errors)
    rows: list[list[Cell]] = [
        [
            1 + len(others),
            e.kind,
            *(side(e, span) for span in e.sides),
            e.document.id,
            "{}[{}]{}".format(*e.context),
        ]
        for e, *others in groups[:most]
    ]
    columns = ("count", "kind", "gold", "predicted", "first in", "context")
    return Table("Commonest errors", columns, rows, _commonest_of(most, len(groups)))


def report(
    gold: Iterable[Document],
    predicted: Iterable[Document],
    training: Iterable[Document] | None = None,
    seed: int = 0,
) -> Report:
    """Every measure. With `training`, also scores on seen and on unseen mentions."""
    sides = list(gold), list(predicted)
    exact = evaluate(*sides)
    return Report(
        exact,
        intervals(*sides, seed=seed) if len(sides[0]) > 1 else None,
        measures.overlap(*sides),
        *measures.per_token(*sides),
        measures.confusion(*sides),
        None if training is None else measures.recall_by_familiarity(*sides, training),
        calibration(*sides),
        list_errors(*sides),
        attribute_errors(*sides, exact.attributes),
    )
