"""`seqcrf.explain`. Why each label was chosen: its score's terms, beside the runner-up's.

A labelling's score is a plain sum: each attribute's value times its weight for the token's label,
plus the weight of each pair of neighbouring labels. The runner-up, for a token or a mention, is the
best labelling of the sentence that differs from the chosen one there.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.concepts.assertion.cues import Cues
from seqcrf.concepts.given import located
from seqcrf.concepts.listed import listed_terms
from seqcrf.crf import Sequences, forward_backward
from seqcrf.features.batch import Batch, Mentions, WordTypes
from seqcrf.features.groups import View
from seqcrf.features.matrix import attribute_matrix
from seqcrf.features.templates import CODE_BITS
from seqcrf.features.views import Views
from seqcrf.model.linking import has_only_lists
from seqcrf.model.tagger import Model
from seqcrf.model.tagging import Tagging
from seqcrf.reports.explanation.evidence import (
    CONTEXT,
    PRIOR,
    SIMILAR,
    detail_of,
    kind_of,
    source_of,
)
from seqcrf.reports.explanation.links import choices
from seqcrf.reports.explanation.meanings import Meanings
from seqcrf.reports.explanation.reasons import Explanation, Reason, Term
from seqcrf.reports.explanation.rivals import Rival, rivals
from seqcrf.text.document import Document
from seqcrf.text.span import Span

MOST_CHARACTERS = 20_000


def weighted_attributes(model: Model, batch: Batch) -> tuple[csr_array, Floats, Ints]:
    """A scored batch's attributes that have weights, as training builds them; those weights
    (attributes, labels); and their keys."""
    own = Batch(batch.tokens, WordTypes(), batch.strings)  # without other texts' words
    own.first_pass = batch.first_pass
    attributes, keys = attribute_matrix(model.scorer.extractor, own)
    rows, ends = (model.weights.keys.searchsorted(keys, side) for side in ("left", "right"))
    (known,) = (rows < ends).nonzero()
    weights = model.weights.matrix(model.chain.labels)[rows[known]].toarray()
    return csr_array(attributes.flattened())[:, known], weights, keys[known]


class _Stretch(NamedTuple):
    """Tokens first to last - 1, under the chosen labelling and under a rival."""

    first: int
    last: int
    rival: Rival | None


class _Feature(NamedTuple):
    name: str
    template: str
    view: View
    value: str
    meaning: list[str]


class _Explainer:
    def __init__(self, model: Model, document: Document) -> None:
        batch, scores, self.path = model.scored([document])
        self.batch = batch
        self._model, self._tokens, self._meanings = model, batch.tokens, Meanings(model)
        self._words, self._names = batch.tokens.words(), model.coding.labels
        self._scores = scores[:, : model.chain.labels].copy()
        sequences, bounds = Sequences(batch.tokens.sentences), batch.tokens.sentences.tolist()
        forward_backward(scores, model.chain, sequences)
        self._marginals, self._openings = scores, set(bounds)
        self._chosen: list[int] = self.path.tolist()
        self._rivals = [
            rival
            for a, b in pairwise(bounds)
            for rival in rivals(self._scores[a:b], model.chain, self.path[a:b], a)
        ]
        self._attributes, self._weights, self._keys = weighted_attributes(model, batch)
        self._is_state = np.isin(self._keys >> CODE_BITS, list(model.scorer.extractor.dense))
        self._features: dict[int, _Feature] = {}  # by column, once described
        views = list({view for _, view in model.scorer.extractor.slots})
        self._sources = dict(zip(views, Views(views).sources(batch), strict=True))
        terms = listed_terms(batch, model.lists, model.labels).T.tolist() if model.lists else []
        self._listed = {(first, last, model.labels[kind]) for first, last, kind in terms}
        first, last, kinds = (each.tolist() for each in model.coding.decode(self.path))
        self.held = {
            *zip(first, last, map(model.labels.__getitem__, kinds), strict=True),
            *self._listed,
        }

    def token(self, t: int) -> Reason:
        label, stretch = self._chosen[t], _Stretch(t, t + 1, self._rivals[t])
        return self._reason(t, t + 1, self._names[label], self._marginals.item(t, label), stretch)

    def span(self, first: int, last: int, span: Span) -> Reason:
        stretch = _Stretch(first, last, None)
        if (first, last, span.label) in self._listed:
            return replace(
                self._reason(first, last, span.label, 1.0, stretch), listed=True, _find_terms=tuple
            )
        if rival := min(filter(None, self._rivals[first:last]), default=None):
            end = rival.first + len(rival.labels)
            stretch = _Stretch(min(first, rival.first), max(last, end), rival)
        return self._reason(first, last, span.label, span.confidence or 0.0, stretch)

    def _reason(self, first: int, last: int, label: str, chance: float, over: _Stretch) -> Reason:
        start, end = self._tokens.starts.item(first), self._tokens.ends.item(last - 1)
        chosen, other = over._replace(rival=None), over
        return Reason(
            start,
            end,
            self._tokens.text[start:end],
            label,
            chance,
            self._words[over.first : over.last],
            self._spelt(chosen),
            self._spelt(other) if over.rival else None,
            self._score(chosen),
            self._score(other),
            over.rival.margin if over.rival else None,
            self._in_words(over) if over.rival else None,
            partial(self._terms, range(first, last), over),
        )

    def _in_words(self, over: _Stretch) -> str:
        """A rival labelling, wherever it differs, as "severe [chest pain](problem)"."""
        assert over.rival
        coding, (_, first, labels) = self._model.coding, over.rival
        path, last = self.path.copy(), first + len(labels)
        path[first:last] = labels
        first, last = min(first, over.first), max(last, over.last)
        text, starts, ends = self._tokens.text, self._tokens.starts, self._tokens.ends
        parts, at = list[str](), starts[first]
        for a, b, kind in zip(*coding.decode(path), strict=True):
            if a < last and b > first:
                parts += text[at : starts[a]], f"[{text[starts[a] : ends[b - 1]]}]"
                parts.append(f"({coding.kinds[kind]})")
                at = ends[b - 1]
        rest = text[at : ends[last - 1]]
        return "".join(parts) + rest if parts else f"“{rest}” as no mention"

    def _label(self, t: int, rival: Rival | None) -> int:
        """Token t's, in a rival labelling or else in the chosen one."""
        if rival and 0 <= t - rival.first < len(rival.labels):
            return rival.labels[t - rival.first]
        return self._chosen[t]

    def _spelt(self, over: _Stretch) -> list[str]:
        return [self._names[self._label(t, over.rival)] for t in range(over.first, over.last)]

    def _steps(self, over: _Stretch) -> dict[int, tuple[int, int]]:
        """The pairs of labels into, within and out of a stretch, by the token that they reach."""
        return {
            t: (self._label(t - 1, over.rival), self._label(t, over.rival))
            for t in range(over.first, over.last + 1)
            if t not in self._openings
        }

    def _score(self, over: _Stretch) -> float:
        score = sum(map(self._model.chain.transitions.item, self._steps(over).values()))
        for t in range(over.first, over.last):
            score += self._scores.item(t, self._label(t, over.rival))
        return score

    def _terms(self, subject: range, over: _Stretch) -> Iterator[Term]:
        for t in range(over.first, over.last):
            own = slice(*self._attributes.indptr[t : t + 2])
            columns, values = self._attributes.indices[own], self._attributes.data[own]
            labels = [self._chosen[t], self._label(t, over.rival)]
            amounts = values[:, None] * self._weights[columns[:, None], labels]
            if (states := self._is_state[columns]).any():
                yield self._states_term(t, *amounts[states].sum(axis=0).tolist())
            rest = zip(columns[~states].tolist(), amounts[~states].tolist(), strict=True)
            for column, (chosen, other) in rest:
                if chosen or other:
                    yield self._term(subject, t, self._feature(column), chosen, other)
        for t, rival_pair in self._steps(over).items():
            pairs = (self._chosen[t - 1], self._chosen[t]), rival_pair
            names = dict.fromkeys(f"{self._names[i]} → {self._names[j]}" for i, j in pairs)
            chosen, other = map(self._model.chain.transitions.item, pairs)
            yield Term(self._words[t], f"step {', not '.join(names)}", chosen, other, [], PRIOR)

    def _states_term(self, t: int, chosen: float, other: float) -> Term:
        """One number of a state means nothing, so a token's are summed."""
        assert self._model.knowledge.states
        word, expected = self._words[t], self._model.knowledge.states.expected(self.batch, t, 5)
        detail = detail_of("states", 0, CONTEXT, word, "", ", ".join(expected[:3]))
        return Term(word, "states", chosen, other, expected, CONTEXT, detail)

    def _term(self, subject: range, t: int, feature: _Feature, chosen: float, other: float) -> Term:
        """Of a feature at token t. `subject` is the tokens that are explained."""
        name, template, view, value, meaning = feature
        read = self._sources[view].item(t)
        inside = read in subject and (template != "bigram" or read + 1 in subject)
        kind = kind_of(template, view, inside, self._model.knowledge.lexicons)
        word = self._words[read]
        near = self._meanings.near(template, word) if kind == SIMILAR and not meaning else meaning
        detail = detail_of(template, view, kind, word, value, ", ".join(near[:3]))
        vector = name.rpartition("=")[0] if source_of(template).dense else ""
        return Term(self._words[t], name, chosen, other, meaning, kind, detail, vector)

    def _feature(self, column: int) -> _Feature:
        if column not in self._features:
            key, model = self._keys.item(column), self._model
            name, meaning = self._meanings.describe(key)
            parts = model.scorer.extractor.parts(key, model.weights.strings)
            self._features[column] = _Feature(name, *parts, meaning)
        return self._features[column]


def explain(
    model: Model, text: str | Document, assertion: bool = False, cues: PathName | Cues | None = None
) -> Explanation:
    """A reason for each mention that the model finds in this text, and for each token's label.

    `assertion` and `cues` are as for `Model.tag`.
    """
    size = len(text.text if isinstance(text, Document) else text)
    if size > MOST_CHARACTERS:
        raise InputError(
            f"the text has more than {MOST_CHARACTERS:,} characters; explain a part at a time"
        )
    tagging = Tagging.of(assertion, cues)
    document = model.tag(text, cues=tagging.cues)
    if not document.text.strip():
        raise InputError("there is no text to explain; give a sentence or a short document")
    explainer = _Explainer(model, document)
    _, first, last = located([document.spans], explainer.batch.tokens)
    kinds = np.array([model.labels.index(each.label) for each in document.spans], np.int64)
    mentions = Mentions(first, last, kinds)
    second = _Explainer(model.layers[1], document) if model.inner else None
    spans = [
        replace(second.span(a, b, span), inner=True)
        if second and (a, b, span.label) not in explainer.held
        else explainer.span(a, b, span)
        for a, b, span in zip(first.tolist(), last.tolist(), document.spans, strict=True)
    ]
    # Each step that follows decoding gives its own grounds, which `Reason.summary` shows.
    if spans and (step := model.assertion(tagging)):
        grounds = step.grounds(explainer.batch, mentions, document.spans)
        spans = [replace(each, attributes=own) for each, own in zip(spans, grounds, strict=True)]
    if spans and model.linker:
        links = choices(model.linker, explainer.batch, mentions, document.spans)
        spans = [replace(each, links=own) for each, own in zip(spans, links, strict=True)]
    tokens = range(0 if has_only_lists(model) else len(explainer.path))
    return Explanation(document, spans, list(map(explainer.token, tokens)))
