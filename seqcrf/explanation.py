"""Why each label was chosen: every term of its score, beside those of the runner-up.

A labelling's score is a plain sum: each attribute's value times its weight for the token's label,
plus the weight of each pair of neighbouring labels. The runner-up, for a token or a mention, is the
best labelling of the sentence that differs from the chosen one there.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from seqcrf.arrays import Floats, Ints
from seqcrf.crf import Chain, Sequences, forward_backward, viterbi
from seqcrf.errors import InputError
from seqcrf.features.batch import Batch
from seqcrf.features.matrix import attribute_matrix
from seqcrf.membership import Meanings
from seqcrf.model.tagger import Model
from seqcrf.tabulation import TOP, Cell, Figure, Table, as_text
from seqcrf.text.document import Document, Span

MOST_CHARACTERS = 20_000


@dataclass(frozen=True, slots=True)
class Term:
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
    terms: list[Term]  # those that do most to part the two come first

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
        sides = {"spans": self.spans, "tokens": self.tokens}
        return {"text": self.document.text} | {k: list(map(asdict, v)) for k, v in sides.items()}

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


class _Rival(NamedTuple):
    """A labelling that differs from the chosen one from token `first`, for len(labels) tokens."""

    margin: float
    first: int
    labels: list[int]


def _rivals(scores: Floats, chain: Chain, path: Ints, offset: int) -> Iterator[_Rival | None]:
    """For each token of a sentence, the best labelling that gives it another label.

    before[t, j] and after[t, j] are the best scores up to and after label j at token t.
    """
    steps = chain.transitions
    before, after = scores.copy(), np.zeros_like(scores)
    before[0] += chain.edges[0]
    after[-1] = chain.edges[1]
    for t in range(1, len(scores)):
        before[t] += (before[t - 1, :, None] + steps).max(axis=0)
        after[-1 - t] = (steps + scores[-t] + after[-t]).max(axis=1)
    for t, through in enumerate(before + after):
        best, through[path[t]] = through[path[t]], -np.inf
        if through.max() == -np.inf:
            yield None
            continue
        first, labels = t, [int(through.argmax())]
        while first > 0:  # once it meets the chosen path, that is also its best way on
            label = (before[first - 1] + steps[:, labels[0]]).argmax()
            if label == path[first - 1]:
                break
            first, labels = first - 1, [int(label), *labels]
        for u in range(t + 1, len(scores)):
            label = (steps[labels[-1]] + scores[u] + after[u]).argmax()
            if label == path[u]:
                break
            labels.append(int(label))
        yield _Rival(float(best - through.max()), offset + first, labels)


def weighted_attributes(model: Model, batch: Batch) -> tuple[csr_array, Floats, Ints]:
    """A scored batch's attributes that have weights, as training builds them; those weights
    (attributes, labels); and their keys."""
    weights = model.weights
    attributes, keys = attribute_matrix(model.scorer.extractor, batch)
    (known,) = np.isin(keys, weights.keys).nonzero()
    table = weights.matrix(model.chain.labels)
    own = table[weights.keys.searchsorted(keys[known])].toarray()
    return csr_array(attributes.flattened())[:, known], own, keys[known]


class _Explainer:
    def __init__(self, model: Model, document: Document) -> None:
        batch, scores = replace(model).scored([document])  # a copy has met no other words
        self._model, self._tokens, self._meanings = model, batch.tokens, Meanings(model)
        self._words, self._names = batch.tokens.words(), model.coding.labels
        self._scores = scores[:, : model.chain.labels].copy()
        sequences = Sequences(batch.tokens.sentences)
        self.path = viterbi(scores, model.chain, sequences)
        forward_backward(scores, model.chain, sequences)
        self._marginals = scores
        self._openings = set(batch.tokens.sentences.tolist())
        self._rivals = [
            rival
            for a, b in pairwise(batch.tokens.sentences.tolist())
            for rival in _rivals(self._scores[a:b], model.chain, self.path[a:b], a)
        ]
        self._attributes, self._weights, keys = weighted_attributes(model, batch)
        self._features = [self._feature(key) for key in keys.tolist()]

    def _feature(self, key: int) -> tuple[str, list[str]]:
        extractor, strings = self._model.scorer.extractor, self._model.weights.strings
        template, _, value = extractor.parts(key, strings)
        return extractor.name(key, strings), self._meanings.of(template, value)

    def token(self, t: int) -> Reason:
        label = self.path[t]
        return self._reason(t, t + 1, self._names[label], self._marginals[t, label], widen=False)

    def span(self, first: int, last: int, span: Span) -> Reason:
        return self._reason(first, last, span.label, span.confidence or 0.0, widen=True)

    def _reason(self, first: int, last: int, label: str, chance: float, widen: bool) -> Reason:
        start, end = int(self._tokens.starts[first]), int(self._tokens.ends[last - 1])
        rival, other = min(filter(None, self._rivals[first:last]), default=None), self.path.copy()
        if rival:
            other[rival.first : rival.first + len(rival.labels)] = rival.labels
        if rival and widen:
            first, last = min(first, rival.first), max(last, rival.first + len(rival.labels))
        paths = np.array([self.path, other])
        steps = list(self._steps(first, last, paths))
        terms = [term for t in range(first, last) for term in self._terms(t, paths[:, t])]
        totals = self._scores[np.arange(first, last), paths[:, first:last]].sum(axis=1)
        totals += [sum(s.chosen for s in steps), sum(s.runner_up for s in steps)]
        chosen, second = ([self._names[each] for each in path[first:last]] for path in paths)
        return Reason(
            *(start, end, self._tokens.text[start:end], label, float(chance)),
            *(self._words[first:last], chosen, second if rival else None),
            float(totals[0]),
            float(totals[1]),
            rival.margin if rival else None,
            sorted(terms + steps, key=lambda term: -abs(term.chosen - term.runner_up)),
        )

    def _terms(self, t: int, labels: Ints) -> Iterator[Term]:
        own = slice(*self._attributes.indptr[t : t + 2])
        columns, values = self._attributes.indices[own], self._attributes.data[own]
        amounts = (values[:, None] * self._weights[columns[:, None], labels]).tolist()
        for column, (chosen, other) in zip(columns.tolist(), amounts, strict=True):
            if chosen or other:
                name, meaning = self._features[column]
                yield Term(self._words[t], name, chosen, other, meaning)

    def _steps(self, first: int, last: int, paths: Ints) -> Iterator[Term]:
        """The transitions into, within and out of these tokens."""
        for t in range(first, last + 1):
            if t not in self._openings:
                pairs = [(path[t - 1], path[t]) for path in paths]
                names = dict.fromkeys(f"{self._names[i]} → {self._names[j]}" for i, j in pairs)
                chosen, other = (float(self._model.chain.transitions[pair]) for pair in pairs)
                yield Term(self._words[t], f"step {', not '.join(names)}", chosen, other, [])


def explain(model: Model, text: str | Document) -> Explanation:
    """A reason for each mention that the model finds in this text, and for each token's label."""
    size = len(text.text if isinstance(text, Document) else text)
    if size > MOST_CHARACTERS:
        raise InputError(
            f"the text has more than {MOST_CHARACTERS:,} characters; explain a part at a time"
        )
    document = model.tag(text)
    if not document.text.strip():
        raise InputError("there is no text to explain; give a sentence or a short document")
    explainer = _Explainer(model, document)
    first, last, _ = model.coding.decode(explainer.path)
    spans = list(map(explainer.span, first.tolist(), last.tolist(), document.spans))
    return Explanation(document, spans, list(map(explainer.token, range(len(explainer.path)))))
