"""Every mention that is probable enough, whether or not it is on the best path.

Given the tokens, the labels are a Markov chain, so for a mention of one kind

    P(B, I, ..., I, E) = P(B) P(I | B) P(I | I) ... P(E | I)

Those steps follow from the tokens' marginals. Between two tokens, (B or I) by (I or E) is a table
of 2 x 2 probabilities whose margins are known, and whose odds ratio is that of the transitions,
since all else cancels. That fixes the table (Plackett 1965).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Bools, Floats, Ints
from seqcrf.crf import Chain, Sequences, forward_backward
from seqcrf.features.batch import Mentions
from seqcrf.model.brackets import have_pairs
from seqcrf.model.coding import Coding
from seqcrf.model.spans import span_marginals
from seqcrf.text.tokeniser import Tokens

_LEAST_PROBABILITY = 1e-3
_B, _I, _E, _S = 1, 2, 3, 4  # kind k's labels, less 4k
_TINY = 1e-200


class Decoded(NamedTuple):
    chain: Chain
    scores: Floats
    path: Ints


class Candidates(NamedTuple):
    mentions: Ints  # (3, n) as `Mentions`; by their first token, and then the longest first
    probabilities: Floats  # (chains, n)
    on_path: Bools  # (n,) of any chain


def candidates(tokens: Tokens, coding: Coding, chains: Sequence[Decoded]) -> Candidates:
    """The mentions on any chain's path, and all others that are probable. Overwrites the scores."""
    sentences, parts = Sequences(tokens.sentences), []
    for chain, scores, path in chains:
        pairs = forward_backward(scores, chain, sentences, path=path).path_pairs
        best = coding.decode(path)
        parts.append(
            probable_mentions(scores, chain, np.inf if coding.per_token else _LEAST_PROBABILITY)
        )
        parts.append((best, span_marginals(scores, pairs, path, best.first, best.last)))
    first, last, kinds = every = np.hstack([mentions for mentions, _ in parts])
    order = np.lexsort((kinds, -last, first))
    is_new = np.diff(every[:, order], prepend=-1).any(axis=0)
    mentions, columns = every[:, order[is_new]], (is_new.cumsum() - 1)[order.argsort()]
    table = np.full((len(parts), mentions.shape[1]), -1.0)
    rows = np.arange(len(parts)).repeat([len(own) for _, own in parts])
    table[rows, columns] = np.concatenate([own for _, own in parts])
    on_path = table[1::2] >= 0
    probabilities = np.where(on_path, table[1::2], table[::2]).clip(0, 1)
    on_any = np.logical_or.reduce(on_path)
    kept = on_any | (have_pairs(tokens, Mentions(*mentions)) if coding.pairs_brackets else True)
    return Candidates(mentions[:, kept], probabilities[:, kept], on_any[kept])


def probable_mentions(marginals: Floats, chain: Chain, least: float) -> tuple[Mentions, Floats]:
    """Those whose probability is at least `least`, in no order, and their probabilities."""
    singles, openings = (marginals[:, place : chain.labels : 4] for place in (_S, _B))
    first, kinds = (singles >= least).nonzero()
    found = [(first, first + 1, kinds, singles[first, kinds])]
    first, kinds = (openings >= least).nonzero()
    t, so_far, place = first, openings[first, kinds], _B
    while len(first):
        going_on = _going_on(marginals, chain, t, kinds, place)
        found.append((first, t + 2, kinds, so_far * (1 - going_on)))
        so_far, place = so_far * going_on, _I
        alive = so_far >= least
        first, t, kinds, so_far = first[alive], t[alive] + 1, kinds[alive], so_far[alive]
    first, last, kinds, probabilities = map(np.concatenate, zip(*found, strict=True))
    kept = probabilities >= least
    return Mentions(first[kept], last[kept], kinds[kept]), probabilities[kept]


def _going_on(marginals: Floats, chain: Chain, t: Ints, kinds: Ints, place: int) -> Floats:
    """P(token t + 1 is I | token t has this place), which is B or I."""
    own, other, inside, end = (4 * kinds + each for each in (place, _B + _I - place, _I, _E))
    T = chain.transitions
    odds = np.exp((T[own, inside] + T[other, end] - T[own, end] - T[other, inside]).clip(-99, 99))
    row, column, rest = marginals[t, own], marginals[t + 1, inside], marginals[t, other]
    # The cell x solves x (rest - column + x) = odds (row - x) (column - x).
    b = rest - column + odds * (row + column)
    root = np.sqrt(np.maximum(b * b - 4 * odds * (odds - 1) * row * column, 0))
    rising = 2 * odds * column / np.maximum(b + root, _TINY)
    falling = (root - b) / np.maximum(2 * (1 - odds) * row, _TINY)  # the same, without cancelling
    return np.where(b > 0, rising, falling).clip(0, 1)
