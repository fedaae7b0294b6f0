"""Exact-span precision, recall and F1: a mention is right if its offsets and label both are."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

from seqcrf.errors import InputError
from seqcrf.formats.highlight import harmless
from seqcrf.text.document import Document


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

    def __str__(self) -> str:
        rows = [(harmless(label), counts) for label, counts in self.by_label.items()]
        rows.append(("overall", self))
        width = max(len(label) for label, _ in rows)
        lines = [f"{'label':{width}}  precision  recall      F1     gold  predicted  correct"]
        lines += [
            f"{label:{width}}  {row.precision:9.4f}  {row.recall:6.4f}  {row.f1:6.4f}"
            f"  {row.gold:7,}  {row.predicted:9,}  {row.correct:7,}"
            for label, row in rows
        ]
        if self.accuracy is not None:
            lines.append(f"token accuracy {self.accuracy:.4f}")
        return "\n".join(lines)


def pair(
    gold: Iterable[Document], predicted: Iterable[Document]
) -> list[tuple[Document, Document]]:
    """Documents side by side: in order, or by id if both sides hold the same unique ids."""
    gold, predicted = list(gold), list(predicted)
    if len(gold) != len(predicted):
        raise InputError(
            f"there are {len(gold):,} gold documents but {len(predicted):,} predicted; "
            "give predictions for the same documents"
        )
    by_id = {document.id: document for document in predicted}
    if len(by_id) == len(gold) and by_id.keys() == {document.id for document in gold}:
        predicted = [by_id[document.id] for document in gold]
    pairs = list(zip(gold, predicted, strict=True))
    for truth, guess in pairs:
        if truth.text != guess.text:
            at = len(commonprefix([truth.text, guess.text]))  # noqa: RUF071
            raise InputError(
                f"gold document {truth.id!r} has {truth.text[at : at + 30]!r} at character {at}, "
                f"but predicted document {guess.id!r} has {guess.text[at : at + 30]!r}; "
                "give predictions for the same texts, in the same order"
            )
    return pairs


def evaluate(gold: Iterable[Document], predicted: Iterable[Document]) -> Scores:
    """Score predictions. A mention that is listed twice counts once."""
    pairs = pair(gold, predicted)
    wanted, found, right = Counter[str](), Counter[str](), Counter[str]()
    for documents in pairs:
        truth, guess = ({(s.start, s.end, s.label) for s in each.spans} for each in documents)
        for counter, mentions in (wanted, truth), (found, guess), (right, truth & guess):
            counter.update(label for _, _, label in mentions)
    per_token = bool(pairs) and all(truth.per_token for truth, _ in pairs)
    return Scores(
        wanted.total(),
        found.total(),
        right.total(),
        {name: Counts(wanted[name], found[name], right[name]) for name in sorted(wanted | found)},
        len(pairs),
        _share(right.total(), wanted.total()) if per_token else None,
    )
