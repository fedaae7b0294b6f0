"""What an explanation holds, and its tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from seqcrf.base.tabulation import TOP, Cell, Figure, Table, as_text
from seqcrf.text.document import Document


class Term(NamedTuple):
    """What one feature adds to the chosen labelling's score, and to the runner-up's."""

    word: str
    feature: str
    chosen: float
    runner_up: float
    meaning: list[str]  # for a cluster, the words nearest to its centre


@dataclass(frozen=True)
class Reason:
    """The choice made for one token or mention, over the stretch of text in `words`.

    For a mention the stretch reaches as far as the two labellings differ, so that `margin` is
    `score - runner_up_score`. For a token it is that token, with the steps into and out of it.
    """

    start: int
    end: int
    text: str
    label: str
    probability: float
    words: list[str]
    labels: list[str]
    runner_up: list[str] | None  # None if no other labelling is allowed
    score: float
    runner_up_score: float
    margin: float | None  # by which the whole sentence beats the runner-up
    _find_terms: Callable[[], Iterable[Term]] = field(repr=False, compare=False)

    @cached_property
    def terms(self) -> list[Term]:
        """Those that do most to part the two labellings come first. Few tokens' are ever shown."""
        return sorted(self._find_terms(), key=lambda term: -abs(term.chosen - term.runner_up))

    def to_dict(self) -> dict[str, Any]:
        own = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        return own | {"terms": [term._asdict() for term in self.terms]}

    def table(self, top: int = TOP) -> Table:
        head, rest = self.terms[:top], self.terms[top:]
        rows = [_row(t.word, t.feature, t.chosen, t.runner_up, ", ".join(t.meaning)) for t in head]
        if rest:
            sums = sum(term.chosen for term in rest), sum(term.runner_up for term in rest)
            rows.append(_row("", f"{len(rest):,} others", *sums))
        rows.append(_row("", "score", self.score, self.runner_up_score))
        width = None if any(term.meaning for term in head) else -1
        columns = ("token", "feature", "chosen", "runner-up", "difference", "cluster's words")
        return Table(self.heading, columns[:width], [row[:width] for row in rows], self._verdict())

    @property
    def heading(self) -> str:
        return f"{self.text} ({self.start}-{self.end}): {self.label}, p = {self.probability:.3f}"

    def _verdict(self) -> str:
        def spelt(labels: list[str]) -> str:
            return " ".join(map("{}/{}".format, self.words, labels))

        if self.runner_up is None:
            return "No other labelling is allowed."
        return f"{spelt(self.labels)} beats {spelt(self.runner_up)} by {self.margin:.3f}."


def _row(word: str, feature: str, chosen: float, other: float, meaning: str = "") -> list[Cell]:
    figures = (Figure(f"{value:+.3f}") for value in (chosen, other, chosen - other))
    return [word, feature, *figures, meaning]


@dataclass(frozen=True, repr=False)
class Explanation:
    document: Document  # as the model tags it
    spans: list[Reason]
    tokens: list[Reason]

    def to_dict(self) -> dict[str, Any]:
        spans, tokens = (list(map(Reason.to_dict, each)) for each in (self.spans, self.tokens))
        return {"text": self.document.text, "spans": spans, "tokens": tokens}

    def overview(self) -> Table:
        rows: list[list[Cell]] = [
            [each.text, each.label, each.probability, (each.runner_up or [""])[0], each.margin]
            for each in self.tokens
        ]
        return Table("Tokens", ("token", "label", "probability", "runner-up", "margin"), rows)

    def tables(self, top: int = TOP, tokens: bool = False) -> list[Table]:
        """One for each mention and for the least sure token outside them, or one for each token."""
        outside = [each for each in self.tokens if each.label == "O"]
        closest = sorted(outside, key=lambda each: each.probability)[:1]
        reasons = self.tokens if tokens else self.spans + closest
        return [self.overview(), *(reason.table(top) for reason in reasons)]

    def __str__(self) -> str:
        return as_text(self.tables())
