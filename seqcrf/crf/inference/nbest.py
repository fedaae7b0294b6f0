"""The n best paths of one sequence: the parallel list Viterbi of Seshadri and Sundberg (1994).

    delta[t, j, r]  the score of the r-th best path that reaches label j at token t
    back[t, j, r]   where that path came from, as label * n + rank

Ties go to the lowest label number, so the first path is Viterbi's.
"""

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.crf.chain import Chain
from seqcrf.crf.inference.forward_backward import forward_backward
from seqcrf.crf.inference.lanes import Sequences
from seqcrf.native.inputs import numbers
from seqcrf.native.jit import kernel

MOST_CELLS = 50_000_000  # tokens x labels x n


@kernel
def _extend(scores: Floats, transitions: Floats, delta: Floats, back: Ints, taken: Ints) -> None:
    """Each delta[t, j] merges the sorted lists delta[t-1, i] + transitions[i, j]."""
    tokens, labels, n = delta.shape
    for t in range(1, tokens):
        for j in range(labels):
            for i in range(labels):
                taken[i] = 0
            for rank in range(n):
                winner, record = 0, -np.inf
                for i in range(labels):
                    value = delta[t - 1, i, taken[i]] + transitions[i, j]
                    if value > record:
                        winner, record = i, value
                delta[t, j, rank] = record + scores[t, j]
                back[t, j, rank] = winner * n + taken[winner]
                taken[winner] += 1


def best_paths(scores: Floats, chain: Chain, n: int) -> tuple[Ints, Floats]:
    """The paths (n, tokens), best first, and their probabilities; fewer if fewer are allowed."""
    scores = np.array(numbers(scores, "scores"), np.float64, order="C", ndmin=1)
    tokens, labels = len(scores), chain.labels
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"n is {n!r}; ask for a whole number of paths, 1 or more")
    if not tokens:
        return np.zeros((1, 0), np.int64), np.ones(1)
    n = min(int(n), labels ** min(tokens, 64))
    if tokens * labels * n > MOST_CELLS:
        most = MOST_CELLS // (tokens * labels)
        raise InputError(f"{n:,} paths of {tokens:,} tokens are too many; ask for {most:,} at most")
    (log_z,) = forward_backward(scores.copy(), chain, Sequences([0, tokens])).log_z
    delta, back = np.full((tokens, labels, n), -np.inf), np.zeros((tokens, labels, n), np.int32)
    delta[0, :, 0] = scores[0, :labels] + chain.edges[0]
    _extend(scores, chain.transitions, delta, back, np.zeros(labels, np.int64))

    totals = (delta[-1] + chain.edges[1, :, None]).ravel()
    places = (-totals).argsort(kind="stable")[: min(n, (totals > -np.inf).sum())]
    probabilities = np.exp(np.minimum(totals[places] - log_z, 0))
    paths = np.empty((len(places), tokens), np.int64)
    for t in range(tokens - 1, -1, -1):
        paths[:, t], places = places // n, back[t].ravel()[places]
    return paths, probabilities
