"""Each mention that is not exactly right, by kind of error and in its context."""

from bisect import bisect_left
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from seqcrf.text.document import Document
from seqcrf.text.normalise import fold
from seqcrf.text.scores import mentions, notable_values, pair
from seqcrf.text.span import Span

MISSED, SPURIOUS, WRONG_BOUNDARY, WRONG_LABEL = KINDS = (
    "missed",
    "spurious",
    "wrong boundary",
    "wrong label",
)
WRONG_ATTRIBUTE = "wrong attribute"  # of a mention that is right, so it is not among those
CONTEXT = 40  # characters on each side


def _further(one: Span, other: Span) -> Span:
    return one if one.end >= other.end else other


class Overlaps:
    """Finds a span that shares a character with a given one, by bisection."""

    def __init__(self, spans: Iterable[Span]) -> None:
        ordered = sorted(spans, key=lambda span: span.start)
        self._starts = [span.start for span in ordered]
        self._furthest = list(accumulate(ordered, _further))

    def find(self, span: Span) -> Span | None:
        before = bisect_left(self._starts, span.end)
        found = self._furthest[before - 1] if before else None
        return found if found and found.end > span.start else None


@dataclass(frozen=True)
class Error:
    kind: str
    document: Document
    gold: Span | None
    predicted: Span | None

    @property
    def sides(self) -> tuple[Span | None, Span | None]:
        return self.gold, self.predicted

    @property
    def label(self) -> str:
        """The gold one, if there is one."""
        return next(span.label for span in self.sides if span)

    @property
    def extent(self) -> tuple[int, int]:
        spans = [span for span in self.sides if span]
        return min(span.start for span in spans), max(span.end for span in spans)

    @property
    def context(self) -> tuple[str, str, str]:
        """The text before, of and after the two spans."""
        (start, end), text = self.extent, self.document.text
        return text[max(start - CONTEXT, 0) : start], text[start:end], text[end : end + CONTEXT]

    def words(self, span: Span) -> str:
        return self.document.text[span.start : span.end]

    def _side(self, span: Span | None) -> dict[str, Any] | None:
        if span is None:
            return None
        side = {"start": span.start, "end": span.end, "label": span.label, "text": self.words(span)}
        return side | ({"attributes": span.attributes} if span.attributes else {})

    def to_dict(self) -> dict[str, Any]:
        sides = {"gold": self._side(self.gold), "predicted": self._side(self.predicted)}
        confidence = self.predicted.confidence if self.predicted else None
        place = {"kind": self.kind, "document": self.document.id}
        return {**place, **sides, "confidence": confidence, "context": "".join(self.context)}


def list_errors(gold: Iterable[Document], predicted: Iterable[Document]) -> list[Error]:
    """In text order. Every missed and every wrong mention is in at least one."""
    return [error for sides in pair(gold, predicted) for error in _errors_in(*sides)]


def commonest(errors: Iterable[Error]) -> list[list[Error]]:
    """In groups of the same kind, words and labels, whatever their case. The largest come first."""
    groups: dict[tuple[Any, ...], list[Error]] = {}
    for error in errors:
        sides = (span and (fold(error.words(span)), span.label) for span in error.sides)
        groups.setdefault((error.kind, *sides), []).append(error)
    return sorted(groups.values(), key=len, reverse=True)


def attribute_errors(
    gold: Iterable[Document], predicted: Iterable[Document], names: Collection[str]
) -> list[Error]:
    """The mentions that were found exactly, but differ in one of these attributes."""
    errors = []
    for truth, guess in pair(gold, predicted) if names else ():
        wanted, found = mentions(truth), mentions(guess)
        for key in sorted(wanted.keys() & found.keys()):
            differing = notable_values(wanted[key]) ^ notable_values(found[key])
            if any(name in names for name, _ in differing):
                errors.append(Error(WRONG_ATTRIBUTE, truth, wanted[key], found[key]))
    return errors


def _errors_in(truth: Document, guess: Document) -> list[Error]:
    wanted, found = mentions(truth), mentions(guess)
    missed = [wanted[key] for key in sorted(wanted.keys() - found.keys())]
    wrong = [found[key] for key in sorted(found.keys() - wanted.keys())]
    by_offsets = {(span.start, span.end): span for span in wrong}
    among_wrong, among_missed = Overlaps(wrong), Overlaps(missed)
    errors = []
    for span in missed:
        if twin := by_offsets.get((span.start, span.end)):
            errors.append(Error(WRONG_LABEL, truth, span, twin))
        else:
            near = among_wrong.find(span)
            errors.append(Error(WRONG_BOUNDARY if near else MISSED, truth, span, near))
    told = {id(error.predicted) for error in errors}
    for span in wrong:
        if id(span) not in told:
            near = among_missed.find(span)
            errors.append(Error(WRONG_BOUNDARY if near else SPURIOUS, truth, near, span))
    return sorted(errors, key=lambda error: error.extent)
