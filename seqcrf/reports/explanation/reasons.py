"""What an explanation holds, and its tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

from seqcrf.base.tabulation import TOP, Cell, Figure, ShareBar, Table, as_text
from seqcrf.concepts.assertion.cues import SECTION
from seqcrf.concepts.assertion.step import Ground
from seqcrf.reports.explanation.evidence import NEIGHBOURS, Evidence, summed
from seqcrf.reports.explanation.links import Choice
from seqcrf.text.document import Document

_ROUNDING = 1e-9


class Term(NamedTuple):
    """What one feature adds to the chosen labelling's score, and to the runner-up's."""

    word: str
    feature: str
    chosen: float
    runner_up: float
    meaning: list[str]  # for a cluster, the words nearest to its centre
    kind: str  # of evidence
    detail: str = ""  # the feature in plain words
    vector: str = ""  # the vector that the feature is one dimension of, if any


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
    alternative: str | None  # the runner-up in plain words
    _find_terms: Callable[[], Iterable[Term]] = field(repr=False, compare=False)
    attributes: list[Ground] = field(default_factory=list)  # a mention's, and why it has each
    links: list[Choice] = field(default_factory=list)  # its candidates in each terminology
    listed: bool = False  # whether a list of terms gave the mention, and not the CRF
    inner: bool = False  # whether only a nested model's second chain gave it

    @cached_property
    def terms(self) -> list[Term]:
        """Those that do most to part the two labellings come first. Few tokens' are ever shown."""
        return _ranked(self._find_terms())

    @cached_property
    def evidence(self) -> list[Evidence]:
        """The margin by kind of evidence. The amounts add up to it."""
        if self.margin is None:
            return []
        amounts = [(t.kind, t.detail, t.chosen - t.runner_up) for t in self.terms]
        if abs(rest := self.margin - (self.score - self.runner_up_score)) > _ROUNDING:
            amounts.append((NEIGHBOURS, "their labels would change too", rest))
        return summed(amounts)

    def to_dict(self) -> dict[str, Any]:
        own = {each.name: getattr(self, each.name) for each in fields(self) if each.compare}
        own["links"] = [each.to_dict() for each in self.links]
        lists = ("attributes", "evidence", "terms")
        return own | {name: [each._asdict() for each in getattr(self, name)] for name in lists}

    @property
    def heading(self) -> str:
        label = f"{self.label}, by the inner chain" if self.inner else self.label
        return f"{self.text} ({self.start}-{self.end}): {label}, p = {self.probability:.3f}"

    def summary(self) -> list[Table]:
        """In plain words: why it has its label, and then why each later step added what it did."""
        later = [*(each.table() for each in self.links), _attributes_table(self.attributes)]
        return [self._evidence_table(), *(table for table in later if table.rows or table.note)]

    def _evidence_table(self) -> Table:
        if self.listed:
            why = "a listed term, or a short form that the text defines as one"
            return Table(self.heading, ("evidence",), [[why]])
        if self.margin is None:
            return Table(self.heading, (), [], "No other labelling is allowed.")
        most = max((abs(each.amount) for each in self.evidence), default=0) or 1
        rows: list[list[Cell]] = [
            [
                kind,
                Figure(f"{amount:+.2f}"),
                *ShareBar.either_way(amount / most),
                "; ".join(details),
            ]
            for kind, amount, details in self.evidence
        ]
        note = (
            f"These add up to {self.margin:.2f}, the margin over the runner-up: {self.alternative}"
        )
        return Table(self.heading, ("evidence", "adds", "against", "for", "mostly"), rows, note)

    def table(self, top: int = TOP) -> Table:
        """The exact terms, with a vector's dimensions as one."""
        terms = _with_vectors_summed(self.terms)
        head, rest = terms[:top], terms[top:]
        rows = [_row(t.word, t.feature, t.chosen, t.runner_up, ", ".join(t.meaning)) for t in head]
        if rest:
            rows.append(_row("", f"{len(rest):,} others", *_sums(rest)))
        rows.append(_row("", "score", self.score, self.runner_up_score))
        width = None if any(term.meaning for term in head) else -1
        columns = ("token", "feature", "chosen", "runner-up", "difference", "cluster's words")
        title = f"Features of {self.heading}"
        return Table(title, columns[:width], [row[:width] for row in rows], self._verdict())

    def _verdict(self) -> str:
        def spelt(labels: list[str]) -> str:
            return " ".join(map("{}/{}".format, self.words, labels))

        if self.runner_up is None:
            return "No other labelling is allowed."
        return f"{spelt(self.labels)} beats {spelt(self.runner_up)} by {self.margin:.3f}."


def _ranked(terms: Iterable[Term]) -> list[Term]:
    return sorted(terms, key=lambda term: -abs(term.chosen - term.runner_up))


def _sums(terms: list[Term]) -> tuple[float, float]:
    return sum(term.chosen for term in terms), sum(term.runner_up for term in terms)


def _with_vectors_summed(terms: list[Term]) -> list[Term]:
    vectors: dict[tuple[str, str], list[Term]] = {}
    for term in filter(lambda term: term.vector, terms):
        vectors.setdefault((term.word, term.vector), []).append(term)
    whole = [
        Term(word, f"{vector}, all dimensions", *_sums(own), [], own[0].kind)
        for (word, vector), own in vectors.items()
    ]
    return _ranked([*whole, *(term for term in terms if not term.vector)])


def _row(word: str, feature: str, chosen: float, other: float, meaning: str = "") -> list[Cell]:
    figures = (Figure(f"{value:+.3f}") for value in (chosen, other, chosen - other))
    return [word, feature, *figures, meaning]


def _attributes_table(grounds: list[Ground]) -> Table:
    """The values that no cue gave share a row."""
    usual = [g for g in grounds if not g.cue and g.features is None and g.attribute != SECTION]
    rows = [[f"{g.attribute}: {g.value}", _because(g)] for g in grounds if g not in usual]
    if usual:
        rows.append([", ".join(f"{g.attribute}: {g.value}" for g in usual), "no cue"])
    return Table("", ("attribute", "because of"), rows)


def _because(ground: Ground) -> str:
    if ground.features is not None:
        cue = f" (the rules' cue is “{ground.cue}”)" if ground.cue else ""
        return f"what was learnt{cue}: {'; '.join(ground.features)}".rstrip(": ")
    return f"the cue “{ground.cue}”" if ground.cue else "the heading above"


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

    @property
    def nearest_miss(self) -> list[Reason]:
        """The least sure token outside the mentions, if any is outside."""
        outside = [each for each in self.tokens if each.label == "O"]
        return sorted(outside, key=lambda each: each.probability)[:1]

    def tables(self, top: int = TOP, tokens: bool = False) -> list[Table]:
        """The summaries, then the exact terms: of each mention and the nearest miss, or of each
        token."""
        reasons = self.tokens if tokens else self.spans + self.nearest_miss
        summaries = [table for reason in reasons for table in reason.summary()]
        exact = [reason.table(top) for reason in reasons if not reason.listed]
        return [*summaries, *([self.overview()] if self.tokens or not reasons else []), *exact]

    def __str__(self) -> str:
        return as_text(self.tables())
