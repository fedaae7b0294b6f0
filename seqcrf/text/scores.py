"""Exact-span precision, recall and F1: a mention is right if its offsets and label both are."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import compress, takewhile
from operator import eq
from typing import Any

from seqcrf.base.errors import InputError
from seqcrf.base.tabulation import Cell, Table
from seqcrf.text.document import Document
from seqcrf.text.gold import is_used, tidied
from seqcrf.text.span import Span

Key = tuple[int, int, str]  # start, end and label: what makes two mentions the same

SHARES = ("precision", "recall", "F1")


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


@dataclass(frozen=True)
class Counts:
    gold: int
    predicted: int
    correct: int

    @property
    def precision(self) -> float:
        return _share(self.correct, self.predicted)

    @property
    def recall(self) -> float:
        return _share(self.correct, self.gold)

    @property
    def f1(self) -> float:
        return _share(2 * self.correct, self.gold + self.predicted)

    def to_dict(self) -> dict[str, Any]:
        names = ("precision", "recall", "f1", "gold", "predicted", "correct")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True)
class Scores(Counts):
    """Micro-averaged scores, from 0 to 1, and the same for each label."""

    by_label: dict[str, Counts]
    documents: int
    accuracy: float | None = None  # the share of tokens tagged right, for per-token labels

    def to_dict(self) -> dict[str, Any]:
        return {
            **super().to_dict(),
            **({} if self.accuracy is None else {"accuracy": self.accuracy}),
            "documents": self.documents,
            "by_label": {label: counts.to_dict() for label, counts in self.by_label.items()},
        }

    def table(self, title: str = "") -> Table:
        note = "" if self.accuracy is None else f"token accuracy {self.accuracy:.4f}"
        return counts_table(title, "label", [*self.by_label.items(), ("overall", self)], note)

    def __str__(self) -> str:
        return str(self.table())


def counts_table(
    title: str, first: str, rows: Iterable[tuple[str, Counts]], note: str = ""
) -> Table:
    cells: list[list[Cell]] = [
        [name, c.precision, c.recall, c.f1, c.gold, c.predicted, c.correct] for name, c in rows
    ]
    return Table(title, (first, *SHARES, "gold", "predicted", "correct"), cells, note)


def mentions(document: Document) -> dict[Key, Span]:
    """Its distinct spans."""
    return {(span.start, span.end, span.label): span for span in document.spans}


def pair(
    gold: Iterable[Document], predicted: Iterable[Document]
) -> list[tuple[Document, Document]]:
    """Documents side by side: in order, or by id if both sides hold the same unique ids.

    Both sides are tidied alike, and gold that nobody annotated is left out.
    """
    gold, predicted = list(gold), list(predicted)
    if len(gold) != len(predicted):
        raise InputError(
            f"there are {len(gold):,} gold documents but {len(predicted):,} predicted; "
            "give predictions for the same documents"
        )
    by_id = {document.id: document for document in predicted}
    if len(by_id) == len(gold) and by_id.keys() == {document.id for document in gold}:
        predicted = [by_id[document.id] for document in gold]
    for truth, guess in zip(gold, predicted, strict=True):
        if truth.text != guess.text:
            at = sum(takewhile(bool, map(eq, truth.text, guess.text)))
            raise InputError(
                f"gold document {truth.id!r} has {truth.text[at : at + 30]!r} at character {at}, "
                f"but predicted document {guess.id!r} has {guess.text[at : at + 30]!r}; "
                "give predictions for the same texts, in the same order"
            )
    used = is_used(gold)
    gold, predicted = list(compress(gold, used)), list(compress(predicted, used))
    both = tidied(gold + predicted)
    return list(zip(both[: len(gold)], both[len(gold) :], strict=True))


def tally(
    wanted: Iterable[str], found: Iterable[str], right: Iterable[str], documents: int
) -> Scores:
    """From the labels of the gold things, of the predicted ones, and of those that are both."""
    counts = gold, predicted, correct = Counter(wanted), Counter(found), Counter(right)
    labels = sorted(gold | predicted)
    by_label = {label: Counts(*(each[label] for each in counts)) for label in labels}
    return Scores(gold.total(), predicted.total(), correct.total(), by_label, documents)


def evaluate(gold: Iterable[Document], predicted: Iterable[Document]) -> Scores:
    """Score predictions. A mention that is listed twice counts once."""
    pairs = pair(gold, predicted)
    wanted, found, right = list[str](), list[str](), list[str]()
    for documents in pairs:
        truth, guess = (mentions(each).keys() for each in documents)
        for labels, keys in (wanted, truth), (found, guess), (right, truth & guess):
            labels += [label for _, _, label in keys]
    scores = tally(wanted, found, right, len(pairs))
    if pairs and all(truth.per_token for truth, _ in pairs):
        return replace(scores, accuracy=scores.recall)
    return scores
