"""Spans as labels for the CRF, and back: training and tagging, given each token's attributes.

Label 0 is O. Kind k has the four labels from 1 + 4k on: a mention's beginning, its inside, its
end, and a mention of a single token.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from seqcrf.reference import crf, items
from seqcrf.reference.features import Amounts, place_in
from seqcrf.reference.lbfgs import Stopping
from seqcrf.reference.tokeniser import Tokens

BEGINNING, INSIDE, END, SINGLE = range(4)
Span = tuple[int, int, str]  # its start and end in one text, and its kind


class Model(NamedTuple):
    kinds: list[str]
    names: list[str]  # of the attributes
    states: ndarray  # attributes x labels
    chain: Any


def _parts(labels: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """For each label: its kind, from 1; whether it opens a mention; whether it closes one."""
    kind, place = np.divmod(labels + 3, 4)  # O is like a single token of kind 0
    return kind, np.isin(place, (BEGINNING, SINGLE)), np.isin(place, (END, SINGLE))


def rules(kinds: int) -> crf.Chain:
    """A mention, once opened, goes on in its own kind until it closes."""
    kind, opens, closes = _parts(np.arange(1 + 4 * kinds))
    allowed = np.where(closes[:, None], opens, ~opens & (kind[:, None] == kind))
    return crf.Chain(np.where(allowed, 0, -np.inf), np.where([opens, closes], 0, -np.inf))


def shared_sets(kinds: int) -> ndarray:
    """Labels with weights in common: each kind's, those that open, and those that close."""
    kind, opens, closes = _parts(np.arange(1 + 4 * kinds))
    of_kinds = [1.5 * (kind == k) for k in range(1, kinds + 1)]
    return np.array([*of_kinds, opens & (kind > 0), closes & (kind > 0)])


def labels_of(tokens: Tokens, spans: Sequence[Sequence[Span]], kinds: list[str]) -> ndarray:
    """`spans` has a list for each text. They must not overlap, nor cross a sentence's end."""
    y = np.zeros(len(tokens.starts), int)
    for origin, own in zip(tokens.origins, spans, strict=False):
        for start, end, kind in own:
            (inside,) = np.nonzero((tokens.ends > origin + start) & (tokens.starts < origin + end))
            for t in inside.tolist():
                y[t] = 1 + 4 * kinds.index(kind) + place_in(t, inside[0], inside[-1] + 1)
    return y


def mentions_of(y: ndarray) -> list[tuple[int, int]]:
    """The first token of each, and the one after its last."""
    kind, opens, closes = _parts(y)
    first, last = np.flatnonzero(opens & (kind > 0)), np.flatnonzero(closes & (kind > 0)) + 1
    return list(zip(first, last, strict=True))


def spans_of(tokens: Tokens, y: ndarray, kinds: list[str]) -> list[list[Span]]:
    found: list[list[Span]] = [[] for _ in tokens.origins[1:]]
    for first, last in mentions_of(y):
        text = int(np.searchsorted(tokens.documents, first, "right")) - 1
        start, end = tokens.starts[first], tokens.ends[last - 1]
        origin = tokens.origins[text]
        found[text].append((int(start - origin), int(end - origin), kinds[(y[first] - 1) // 4]))
    return found


def train(
    tokens: Tokens,
    attributes: list[Amounts],
    spans: Sequence[Sequence[Span]],
    penalty: Any = crf.Penalty(),  # noqa: B008
    stopping: Any = Stopping(),  # noqa: B008
    shared: bool = True,
) -> Model:
    kinds, names = sorted({kind for own in spans for *_, kind in own}), items.names_in(attributes)
    X, y = crf.Attributes(items.matrix_of(attributes, names)), labels_of(tokens, spans, kinds)
    data = crf.Data(X, crf.Sequences(tokens.sentences), y, rules(len(kinds)))
    support = crf.sharing_support(data, shared_sets(len(kinds)), common=40) if shared else None
    fit = crf.train(data, penalty, stopping, support)
    return Model(kinds, names, fit.states, fit.chain)


def scores(model: Model, attributes: list[Amounts]) -> ndarray:
    """tokens x labels: the sum of each attribute's amount times its weight."""
    return items.matrix_of(attributes, model.names) @ model.states


def best_labels(model: Model, tokens: Tokens, attributes: list[Amounts]) -> ndarray:
    return crf.viterbi(scores(model, attributes), model.chain, crf.Sequences(tokens.sentences))


def tag(model: Model, tokens: Tokens, attributes: list[Amounts]) -> list[list[Span]]:
    return spans_of(tokens, best_labels(model, tokens, attributes), model.kinds)


def confidences(model: Model, tokens: Tokens, attributes: list[Amounts]) -> list[float]:
    """For each span that `tag` finds, the probability of all the paths that hold it."""
    S, y, found = scores(model, attributes), best_labels(model, tokens, attributes), []
    for first, last in mentions_of(y):
        n = np.searchsorted(tokens.sentences, first, "right")
        own, known = slice(*tokens.sentences[n - 1 : n + 1]), np.full(len(y), crf.UNKNOWN)
        known[first:last] = y[first:last]
        holding = crf.posterior(crf.only_fitting(S[own], known[own]), model.chain)[0]
        found.append(float(np.exp(holding - crf.posterior(S[own], model.chain)[0])))
    return found
