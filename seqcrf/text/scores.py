"""Exact-span precision, recall and F1: a mention is right if its offsets and label both are."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import chain, compress, takewhile
from operator import eq
from typing import Any, NamedTuple

from seqcrf.base.errors import InputError
from seqcrf.base.tabulation import TOP, Cell, Table, as_text
from seqcrf.text.document import Document
from seqcrf.text.gold import is_used, tidied
from seqcrf.text.link_scores import OVERALL, link_tallies
from seqcrf.text.span import USUAL, Span

Key = tuple[int, int, str]  # start, end and label: what makes two mentions the same

SHARES = ("precision", "recall", "F1")
_COLUMNS = (*SHARES, "gold", "predicted", "correct")
_NEGATIVE = ("", "no", "false")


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

    @property
    def cells(self) -> list[Cell]:
        return [self.precision, self.recall, self.f1, self.gold, self.predicted, self.correct]

    def to_dict(self) -> dict[str, Any]:
        names = ("precision", "recall", "f1", "gold", "predicted", "correct")
        return {name: getattr(self, name) for name in names}


class ValueScores(NamedTuple):
    """Of one value of an attribute, such as negated = yes."""

    matched: Counts  # among the mentions that were found exactly
    end_to_end: Counts  # among all: the mention and its value must both be right

    def to_dict(self) -> dict[str, Any]:
        return self.matched.to_dict() | {"end_to_end": self.end_to_end.to_dict()}


@dataclass(frozen=True)
class Scores(Counts):
    """Micro-averaged scores, from 0 to 1, and the same for each label."""

    by_label: dict[str, Counts]
    documents: int
    accuracy: float | None = None  # the share of tokens tagged right, for per-token labels
    attributes: dict[str, dict[str, ValueScores]] = field(default_factory=dict)  # by name, value
    links: dict[str, dict[str, Counts]] = field(default_factory=dict)  # by unit and label

    def to_dict(self) -> dict[str, Any]:
        attributes = {
            name: {value: scores.to_dict() for value, scores in values.items()}
            for name, values in self.attributes.items()
        }
        links = {
            unit: {label: counts.to_dict() for label, counts in own.items()}
            for unit, own in self.links.items()
        }
        return {
            **super().to_dict(),
            **({} if self.accuracy is None else {"accuracy": self.accuracy}),
            "documents": self.documents,
            "by_label": {label: counts.to_dict() for label, counts in self.by_label.items()},
            **({"attributes": attributes} if attributes else {}),
            **({"links": links} if links else {}),
        }

    def table(self, title: str = "") -> Table:
        note = "" if self.accuracy is None else f"token accuracy {self.accuracy:.4f}"
        return counts_table(title, "label", [*self.by_label.items(), ("overall", self)], note)

    def further_tables(self) -> dict[str, Table]:
        """Scores of what spans hold besides their labels, where both sides have it."""
        tables = {"links": self._links_table(), "attributes": self._attributes_table()}
        return {name: table for name, table in tables.items() if table.rows}

    def _links_table(self) -> Table:
        rows: list[list[Cell]] = [
            [unit, label, *counts.cells]
            for unit, own in self.links.items()
            for label, counts in own.items()
            if len(own) > 2 or label == OVERALL
        ]
        note = (
            "Mentions: of those found exactly; recall is the accuracy. "
            "Concepts: each document's, end to end."
        )
        return Table("Links", ("of", "label", *_COLUMNS), rows, note)

    def _attributes_table(self) -> Table:
        rows: list[list[Cell]] = [
            [name, value, *matched.cells, whole.f1]
            for name, values in self.attributes.items()
            for value, (matched, whole) in list(values.items())[:TOP]
        ]
        note = "Among the mentions found exactly. End to end, a missed or wrong mention counts too."
        if any(len(values) > TOP for values in self.attributes.values()):
            note += f" Each attribute's {TOP} commonest values; JSON has them all."
        columns = ("attribute", "value", *_COLUMNS, "end-to-end F1")
        return Table("Attributes", columns, rows, note)

    def __str__(self) -> str:
        return as_text([self.table(), *self.further_tables().values()])


def counts_table(
    title: str, first: str, rows: Iterable[tuple[str, Counts]], note: str = ""
) -> Table:
    return Table(title, (first, *_COLUMNS), [[name, *each.cells] for name, each in rows], note)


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


def notable_values(span: Span) -> set[tuple[str, str]]:
    """Its attributes in lower case. "no", or the usual value, is the same as no value."""
    given = ((name.lower(), value.lower()) for name, value in (span.attributes or {}).items())
    return {(name, value) for name, value in given if value not in (USUAL.get(name), *_NEGATIVE)}


def _attribute_scores(pairs: list[tuple[Document, Document]]) -> dict[str, dict[str, ValueScores]]:
    """Of the gold side's attributes, if the predictions have any. Commoner values come first."""
    names, given = (
        {
            name.lower()
            for each in pairs
            for span in each[side].spans
            for name in span.attributes or ()
        }
        for side in (0, 1)
    )
    if not (names and given):
        return {}
    gold, predicted, correct, gold_matched, predicted_matched = (
        Counter[tuple[str, str]]() for _ in range(5)
    )
    for documents in pairs:
        truth, guess = (
            {key: notable_values(span) for key, span in mentions(each).items()}
            for each in documents
        )
        gold.update(chain(*truth.values()))
        predicted.update(chain(*guess.values()))
        for key in truth.keys() & guess.keys():
            gold_matched.update(truth[key])
            predicted_matched.update(guess[key])
            correct.update(truth[key] & guess[key])
    found: dict[str, dict[str, ValueScores]] = {}
    for each in sorted(gold | predicted, key=lambda each: (each[0], -gold[each], each[1])):
        if each[0] in names:
            found.setdefault(each[0], {})[each[1]] = ValueScores(
                Counts(gold_matched[each], predicted_matched[each], correct[each]),
                Counts(gold[each], predicted[each], correct[each]),
            )
    return found


def evaluate(gold: Iterable[Document], predicted: Iterable[Document]) -> Scores:
    """Score predictions. A mention that is listed twice counts once."""
    pairs = pair(gold, predicted)
    wanted, found, right = list[str](), list[str](), list[str]()
    for documents in pairs:
        truth, guess = (mentions(each).keys() for each in documents)
        for labels, keys in (wanted, truth), (found, guess), (right, truth & guess):
            labels += [label for _, _, label in keys]
    links = {
        unit: {label: Counts(*counts) for label, counts in own.items()}
        for unit, own in link_tallies(pairs).items()
    }
    scores = tally(wanted, found, right, len(pairs))
    scores = replace(scores, attributes=_attribute_scores(pairs), links=links)
    if pairs and all(truth.per_token for truth, _ in pairs):
        return replace(scores, accuracy=scores.recall)
    return scores
