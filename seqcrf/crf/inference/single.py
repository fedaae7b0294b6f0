"""Viterbi and forward-backward for one sequence at a time, with its labels in a vector's lanes.

viterbi.py and forward_backward.py have a sequence in each lane, and so take 2.5 to 7 times as long
a token when there is only one, as in an online trainer's step or `predict_single`.

Tables here have `width` columns: the labels, and then padding up to whole vectors. In a kernel,
`chain` is a `Chain.table`.
"""

import math

import numpy as np

from seqcrf.base.arrays import Floats, Ints, aligned_zeros
from seqcrf.crf.chain import Chain
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.exp import exp
from seqcrf.native.simd.vector import (
    LANES64,
    Vector,
    fma,
    largest,
    load,
    maximum,
    splat,
    store,
    total,
    where_less,
)

_FLOOR = -150.0  # a product of three potentials stays above the smallest float
_TRUSTED = 1e45  # times exp(_FLOOR), still below rounding error
_AT_ONCE = 1024  # tokens; keeps temporary arrays small


@inline
def add_edges(scores: Floats, length: int, chain: Floats) -> None:
    for j in range(0, scores.shape[1], LANES64):
        for t, edge in ((0, len(chain) - 2), (length - 1, len(chain) - 1)):
            store(scores, (t, j), load(scores, (t, j)) + load(chain, (edge, j)))


@inline
def best_path(delta: Floats, length: int, chain: Floats, path: Ints) -> float:
    """Viterbi's path and its score. `delta` comes in as the scores, with the edges added."""
    labels = len(chain) - 2
    for t in range(1, length):
        for j in range(0, delta.shape[1], LANES64):
            best = splat(-np.inf)
            for i in range(np.uint64(labels)):
                best = maximum(best, load(chain, (i, j)) + delta[np.uint64(t - 1), i])
            store(delta, (t, j), load(delta, (t, j)) + best)
    following = -1
    for t in range(length - 1, -1, -1):
        winner, record = 0, -np.inf
        for i in range(labels):
            value = delta[np.uint64(t), i]
            if following >= 0:
                value += chain[i, np.uint64(following)]
            if value > record:
                winner, record = i, value
        path[t] = following = winner
    return delta[length - 1, path[length - 1]]


@kernel
def decode_all(scores: Floats, bounds: Ints, chain: Floats, path: Ints) -> int:
    """Each sequence's best path. Overwrites the scores. Returns a sequence with none, or -1."""
    for s in range(len(bounds) - 1):
        start, length = bounds[s], bounds[s + 1] - bounds[s]
        if length:
            add_edges(scores[start:], length, chain)
            if not best_path(scores[start:], length, chain, path[start:]) > -np.inf:
                return s
    return -1


@inline
def _potential(shifted: Vector) -> Vector:
    return where_less(-np.inf, shifted, exp(maximum(shifted, _FLOOR)), 0.0)


@inline
def exponentiate(logs: Floats, first: int, last: int, target: Floats) -> float:
    """target = exp(logs - shift) in rows first to last, where the shift is their largest."""
    top = splat(-np.inf)
    for row in range(first, last):
        for j in range(0, logs.shape[1], LANES64):
            top = maximum(top, load(logs, (row, j)))
    shift = max(largest(top), -1e300)
    for row in range(first, last):
        for j in range(0, logs.shape[1], LANES64):
            store(target, (row, j), _potential(load(logs, (row, j)) - shift))
    return shift


@inline
def _times(source: Floats, t: int, matrix: Floats, j: int) -> Vector:
    """Columns j and on of source[t] @ matrix."""
    summed = splat(0.0)
    for i in range(np.uint64(len(matrix))):
        summed = fma(source[np.uint64(t), i], load(matrix, (i, j)), summed)
    return summed


@kernel
def marginals(
    E: Floats, length: int, M: Floats, transposed: Floats, alpha: Floats, c: Floats, pairs: Floats
) -> tuple[float, float]:
    """Scaled forward-backward, in the symbols of forward_backward.py.

    E comes in as scores, with the edges added. Leaves the marginals in alpha, and the expected
    pair counts over M in `pairs`. Returns log Z, less M's shifts, and the sum of beta / c. A score
    more than 150 below its token's best counts as 150 below, which shows only if that sum is huge.
    """
    width, log_z = E.shape[1], 0.0
    for t in range(length):
        log_z += exponentiate(E, t, t + 1, E)
        summed = splat(0.0)
        for j in range(0, width, LANES64):
            here = load(E, (t, j)) * (_times(alpha, t - 1, M, j) if t else splat(1.0))
            store(alpha, (t, j), here)
            summed += here
        c[t] = total(summed)
        log_z += math.log(c[t])
        inverse = 1 / c[t]
        for j in range(0, width, LANES64):
            store(alpha, (t, j), load(alpha, (t, j)) * inverse)
            store(E, (t, j), load(E, (t, j)) * inverse)
    for i in range(len(M)):
        for j in range(0, width, LANES64):
            store(pairs, (i, j), 0.0)
    growth = splat(1 / c[length - 1])
    for t in range(length - 2, -1, -1):  # E[t + 1] is `ahead` by now
        for j in range(0, width, LANES64):
            for i in range(np.uint64(len(M))):
                step = fma(alpha[np.uint64(t), i], load(E, (t + 1, j)), load(pairs, (i, j)))
                store(pairs, (i, j), step)
        for j in range(0, width, LANES64):
            beta = _times(E, t + 1, transposed, j)
            growth += beta * (1 / c[t])
            store(E, (t, j), load(E, (t, j)) * beta)
            store(alpha, (t, j), load(alpha, (t, j)) * beta)
    return log_z, total(growth)


def _usable_copy(scores: Floats, chain: Chain) -> Floats | None:
    """With minus infinity for the padding. None if a score is NaN or plus infinity."""
    table = scores[:, : chain.table.shape[1]].copy()
    table[:, chain.labels :] = -np.inf
    return table if table.max() < np.inf else None


def viterbi(scores: Floats, chain: Chain, path: Ints) -> bool:
    """Fill `path`, and say whether there is a best one. `scores` has padded rows."""
    delta = _usable_copy(scores, chain)
    return delta is not None and decode_all(delta, np.array([0, len(path)]), chain.table, path) < 0


def posterior(scores: Floats, chain: Chain, path: Ints) -> tuple[float, Floats, Floats] | None:
    """log Z, the marginals, and the pair counts or else, given a path, its pairs' marginals.
    None if scaling cannot be trusted. `scores` has padded rows."""
    table, labels, (matrix, shift, _, _) = chain.table, chain.labels, chain.potentials
    M, transposed = aligned_zeros((2, labels, table.shape[1]))
    M[:, :labels], transposed[:, :labels] = matrix, matrix.T
    if (E := _usable_copy(scores, chain)) is None:
        return None
    E[0] += table[-2]
    E[-1] += table[-1]
    alpha, c, pairs = np.empty_like(E), np.empty(len(E)), np.empty_like(M)
    log_z, growth = marginals(E, len(E), M, transposed, alpha, c, pairs)
    if not growth < _TRUSTED:
        return None
    log_z += (len(E) - 1) * shift
    if not len(path):
        return log_z, alpha[:, :labels], (pairs * M)[:, :labels]
    onward, t = E[1:], np.arange(len(E) - 1)
    for first in range(0, len(onward), _AT_ONCE):
        onward[first : first + _AT_ONCE] *= M[path[:-1][first : first + _AT_ONCE]]
    given_last = onward[t, path[1:]] / np.maximum(onward.sum(axis=1), 1e-300)
    return log_z, alpha[:, :labels], alpha[t, path[:-1]] * given_last
