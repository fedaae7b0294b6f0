"""The best path (Viterbi 1967). Ties go to the lowest label number.

delta[t, j] is the score of the best path that reaches label j at token t.
"""

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.crf.chain import Chain
from seqcrf.crf.checks import check_array, no_labelling
from seqcrf.crf.inference import single
from seqcrf.crf.inference.blocked import BlockedMatrix
from seqcrf.crf.inference.lanes import LANES, Sequences, gather
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.accumulators import BLOCK, block_of, keep_best
from seqcrf.native.simd.bits import bits_not_above, lowest_bit
from seqcrf.native.simd.transpose import transpose
from seqcrf.native.simd.vector import largest, load, maximum, splat, store


@inline
def _advance(delta: Floats, t: int, transitions: BlockedMatrix) -> None:
    """delta[t, j] = score[t, j] + max_i (delta[t-1, i] + transitions[i, j])"""
    for b in range(len(transitions.counts)):
        best = block_of(-np.inf)
        for n in range(transitions.counts[b]):
            i = transitions.rows[b, n]
            best = keep_best(best, load(delta, (t - 1, i, 0)), transitions.values, (b, i, 0))
        for k in range(BLOCK):
            at = (t, transitions.columns[b, k], 0)
            store(delta, at, load(delta, at) + best[k])


@inline
def _best_before(delta: Floats, t: int, lane: int, into: Floats, labels: int) -> int:
    """argmax_i (delta[t, i] + into[i]), where delta[t, j + lane] is the lane's row from label j.
    -1 if the maximum is not finite."""
    best = splat(-np.inf)
    for j in range(0, labels, LANES):
        best = maximum(best, load(delta, (t, j + lane, 0)) + load(into, j))
    record, winner = largest(best), labels - 1
    for j in range(0, labels, LANES):
        tied = bits_not_above(record - (load(delta, (t, j + lane, 0)) + load(into, j)), 0.0)
        winner = min(winner, j + lowest_bit(tied) if tied else winner)
    return winner if abs(record) < np.inf else -1


@kernel
def _viterbi(
    scores: Floats, transitions: BlockedMatrix, into: Floats, edges: Floats, groups: Ints,
    delta: Floats, shifts: Floats, path: Ints,
) -> int:  # fmt: skip
    """Returns a sequence that has no best path, or -1."""
    labels = len(into) - 1
    for number in range(len(groups)):
        group = groups[number]
        faults = gather(scores, edges, labels, group, delta, shifts)
        if largest(faults):
            return group[lowest_bit(bits_not_above(1.0 - faults, 0.0)), 0]
        for t in range(1, group[0, 2]):
            _advance(delta, t, transitions)
        # Finding each predecessor again is cheaper than keeping one for every label.
        for t in range(group[0, 2] - 1, -1, -1):
            for j in range(labels, delta.shape[1]):
                store(delta, (t, j, 0), -np.inf)
            for j in range(0, labels, LANES):
                transpose(delta, (t, j, 0))
            for lane in range(LANES):
                token, left = group[lane, 1] + t, group[lane, 2] - t
                if left > 0:
                    following = path[token + 1] if left > 1 else labels
                    path[token] = _best_before(delta, t, lane, into[following], labels)
                    if path[token] < 0:
                        return group[lane, 0]
    return -1


def viterbi(scores: Floats, chain: Chain, sequences: Sequences, before: Ints | None = None) -> Ints:
    """The label of each token on its sequence's best path, given scores (tokens, labels).

    A sequence that is passed over keeps its labels from `before`, or gets zeros.
    """
    scores = chain.padded(scores, sequences)
    path = np.zeros(sequences.tokens, np.int64)
    if before is not None:
        check_array("before", before, "iu", path.shape)
        path[:] = before
    short, long = sequences.apart_from_long()
    tables = short.scratch(1, chain.labels)[0], short.scratch(1, 1)[0]
    failed = _viterbi(
        scores, chain.blocked, chain.into, chain.table[-2:], short.groups, *tables, path
    )
    if failed >= 0:
        raise no_labelling(failed)
    for sequence in long:
        own = slice(*sequences.bounds[sequence : sequence + 2])
        if not single.viterbi(scores[own], chain, path[own]):
            raise no_labelling(sequence)
    return path
