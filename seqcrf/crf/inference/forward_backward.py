"""Scaled forward-backward (Rabiner 1989, section V.A; Lafferty, McCallum and Pereira 2001).

    E[t, j]      exp(score of label j at token t), over the largest at t
    M[i, j]      exp(score of label j after label i), over the largest
    alpha[t, j]  P(y_t = j | tokens up to t); c[t] is the sum that normalised it
    beta[t, j]   so scaled that alpha[t, j] beta[t, j] = P(y_t = j | all tokens)
    ahead[t, j]  E[t, j] beta[t, j] / c[t]

Scaling fails only when scores differ by hundreds, and then beta / c grows huge. Such a sequence
is done again in logarithms, so results are finite for any finite scores.
"""

import math
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints, aligned_zeros, filled, round_up
from seqcrf.base.errors import InputError
from seqcrf.crf.chain import Chain
from seqcrf.crf.checks import check_labels, check_weights, no_labelling
from seqcrf.crf.inference import single
from seqcrf.crf.inference.blocked import BlockedMatrix
from seqcrf.crf.inference.lanes import LANES, LONGEST, Sequences, gather
from seqcrf.crf.inference.log_space import LogTables
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.accumulators import BLOCK, add_numbers, add_vectors, block_of
from seqcrf.native.simd.exp import exp
from seqcrf.native.simd.transpose import transpose
from seqcrf.native.simd.vector import Vector, load, splat, store, where_less

_TRUSTED = 1e100
_SHIFT, _SCALE = 0, 1  # the rows of `norms` at each position
_LENGTH, _WEIGHT, _GROWTH = range(3)  # the rows of `lanes`


@inline
def _times(source: Floats, t: int, matrix: BlockedMatrix, target: Floats, u: int) -> None:
    """target[u, j] = sum_i source[t, i] matrix[i, j]"""
    for b in range(len(matrix.counts)):
        sums = block_of(0.0)
        for n in range(matrix.counts[b]):
            i = matrix.rows[b, n]
            sums = add_numbers(sums, load(source, (t, i, 0)), matrix.values, (b, i, 0))
        for k in range(BLOCK):
            store(target, (u, matrix.columns[b, k], 0), sums[k])


@inline
def _forward(
    E: Floats,
    M: BlockedMatrix,
    labels: int,
    longest: int,
    length: Vector,
    alpha: Floats,
    norms: Floats,
) -> None:
    """alpha[t, j] = E[t, j] sum_i alpha[t-1, i] M[i, j] / c[t]. E comes in as logarithms."""
    for t in range(longest):
        if t > 0:
            _times(alpha, t - 1, M, alpha, t)
        c = splat(0.0)
        for j in range(labels):
            here = exp(load(E, (t, j, 0)))
            store(E, (t, j, 0), here)
            if t > 0:
                here *= load(alpha, (t, j, 0))
            store(alpha, (t, j, 0), here)
            c += here
        c = where_less(t, length, c, 1.0)
        store(norms, (t, _SCALE, 0), c)
        inverse = 1.0 / c
        for j in range(labels):
            store(alpha, (t, j, 0), load(alpha, (t, j, 0)) * inverse)


@inline
def _backward(
    E: Floats, transposed: BlockedMatrix, labels: int, longest: int, length: Vector, beta: Floats,
    norms: Floats,
) -> Vector:  # fmt: skip
    """beta[t, i] = sum_j M[i, j] ahead[t+1, j]. Turns E into ahead. Returns sum beta / c."""
    growth = splat(0.0)
    for t in range(longest - 1, -1, -1):
        if t < longest - 1:
            _times(E, t + 1, transposed, beta, t)
        inverse = 1.0 / load(norms, (t, _SCALE, 0))
        for j in range(labels):
            here = where_less(t + 1, length, load(beta, (t, j, 0)), 1.0)
            store(beta, (t, j, 0), here)
            here *= inverse
            store(E, (t, j, 0), load(E, (t, j, 0)) * here)
            growth += here
    return growth


@inline
def _add_pairs(
    alpha: Floats, ahead: Floats, M: BlockedMatrix, longest: int, weight: Vector, block: Floats,
    pairs: Floats,
) -> None:  # fmt: skip
    """pairs[i, j] += weight sum_t alpha[t-1, i] ahead[t, j], in the lanes that have weight."""
    for b in range(len(M.counts)):
        for t in range(1, longest):
            for k in range(BLOCK):
                store(block, (t, k, 0), load(ahead, (t, M.columns[b, k], 0)))
        for i in M.rows[b, : M.counts[b]]:
            sums = block_of(0.0)
            for t in range(1, longest):
                sums = add_vectors(sums, load(alpha, (t - 1, i, 0)), block, (t, 0, 0))
            for k in range(BLOCK):
                at = (i, M.columns[b, k], 0)
                store(pairs, at, load(pairs, at) + where_less(0.0, weight, sums[k] * weight, 0.0))


@inline
def _marginals(alpha: Floats, beta: Floats, labels: int, longest: int, weight: Vector) -> None:
    """Turns beta into weight alpha beta, transposed back: beta[t, j + lane] is that lane's row
    from label j on."""
    for t in range(longest):
        for j in range(labels):
            store(beta, (t, j, 0), load(alpha, (t, j, 0)) * load(beta, (t, j, 0)) * weight)
        for j in range(labels, beta.shape[1]):
            store(beta, (t, j, 0), 0.0)
        for j in range(0, labels, LANES):
            transpose(beta, (t, j, 0))


@inline
def _log_partition(norms: Floats, length: int, lane: int) -> float:
    """sum_t log c[t] plus the shifts, taking a logarithm only when the product nears its limits."""
    log_z, product = 0.0, 1.0
    for t in range(length):
        log_z += norms[t, _SHIFT, lane]
        product *= norms[t, _SCALE, lane]
        if not 1 / _TRUSTED < product < _TRUSTED:
            log_z, product = log_z + math.log(product), 1.0
    return log_z + math.log(product)


@kernel
def _forward_backward(
    scores: Floats, edges: Floats, M: Floats, shift: float, forward: BlockedMatrix,
    backward: BlockedMatrix, groups: Ints, weights: Floats, path: Ints, log_z: Floats,
    pairs: Floats, path_pairs: Floats, scratch: Floats, narrow: Floats, lanes: Floats,
) -> int:  # fmt: skip
    """Returns how many sequences it cannot trust. Those keep their scores, and get NaN in log_z."""
    E, alpha, beta, norms, block = scratch[0], scratch[1], scratch[2], narrow[0], narrow[1]
    labels, untrusted = len(M), 0
    for number in range(len(groups)):
        group, longest = groups[number], groups[number, 0, 2]
        for lane in range(LANES):
            lanes[_LENGTH, lane], lanes[_WEIGHT, lane] = group[lane, 2], weights[group[lane, 0]]
        ends = load(lanes, (_LENGTH, 0))
        gather(scores, edges, labels, group, E, norms)
        _forward(E, forward, labels, longest, ends, alpha, norms)
        growth = _backward(E, backward, labels, longest, ends, beta, norms)
        store(lanes, (_GROWTH, 0), growth)
        weight = where_less(growth, _TRUSTED, load(lanes, (_WEIGHT, 0)), 0.0)
        if len(pairs):
            _add_pairs(alpha, E, forward, longest, weight, block, pairs)
        _marginals(alpha, beta, labels, longest, weight)
        for lane in range(LANES):
            sequence, start, length = group[lane, 0], group[lane, 1], group[lane, 2]
            if length and not lanes[_GROWTH, lane] < _TRUSTED:
                log_z[sequence], untrusted = np.nan, untrusted + 1
            elif length:
                log_z[sequence] = _log_partition(norms, length, lane) + (length - 1) * shift
                for j in range(0, labels, LANES):
                    for t in range(length):
                        store(scores, (start + t, j), load(beta, (t, j + lane, 0)))
                for t in range(1, length if len(path) else 0):
                    i, j = path[start + t - 1], path[start + t]
                    path_pairs[start + t] = alpha[t - 1, i, lane] * M[i, j] * E[t, j, lane]
    return untrusted


class Posterior(NamedTuple):
    log_z: Floats  # (sequences,) log of the summed exp(score) of all paths
    pair_counts: Floats  # (labels, labels) expected counts, weighted; only without a path
    path_pairs: Floats  # (tokens,) P(y_t-1 = path[t-1], y_t = path[t]); only with a path


def forward_backward(
    scores: Floats,
    chain: Chain,
    sequences: Sequences,
    weights: Floats | None = None,
    path: Ints | None = None,
) -> Posterior:
    """Turn `scores` (tokens, labels), in place, into marginals times each sequence's weight."""
    table, labels = chain.padded(scores, sequences), chain.labels
    if not scores.flags.writeable:
        raise InputError("the scores are read-only, and must become the marginals; give a copy")
    if weights is not None:
        check_weights(weights, len(sequences))
    if path is not None:
        check_labels("path", path, len(scores), labels)
    weights = (
        filled(len(sequences), 1, float)
        if weights is None
        else np.ascontiguousarray(weights, float)
    )
    path = np.zeros(0, np.int64) if path is None else np.ascontiguousarray(path, np.int64)
    log_z, path_pairs = np.zeros(len(sequences)), np.zeros(len(path))
    pairs = aligned_zeros((0 if len(path) else labels, round_up(labels, LANES), LANES))
    short, long = sequences.apart_from_long()
    untrusted = _forward_backward(
        *(table, chain.table[-2:], *chain.potentials, short.groups, weights, path),
        *(log_z, pairs, path_pairs),
        *(short.scratch(3, labels), short.scratch(2, BLOCK), np.empty((3, LANES))),
    )
    if table is not scores:
        scores[:, :labels] = table[:, :labels]
    pair_counts = np.zeros(0)
    if len(pairs):
        pair_counts = np.einsum("ijl->ij", pairs[:, :labels]) * chain.potentials.matrix
    for sequence in (*long, *(np.isnan(log_z).nonzero()[0] if untrusted else ())):
        start, end = sequences.bounds[sequence : sequence + 2]
        own, taken = table[start:end], path[start:end]
        found = single.posterior(own, chain, taken) if end - start > LONGEST else None
        if not (found := found or LogTables(own, chain).posterior(taken)):
            raise no_labelling(sequence)
        log_z[sequence], marginals, own_pairs = found
        scores[start:end, labels:] = 0
        np.multiply(marginals, weights[sequence], out=scores[start:end, :labels])
        if len(path):
            path_pairs[start + 1 : end] = own_pairs
        else:
            pair_counts += own_pairs * weights[sequence]
    return Posterior(log_z, pair_counts, path_pairs)
