"""The best path (Viterbi 1967). Ties go to the lowest label number.

delta[t, j] is the score of the best path that reaches label j at token t.
"""

import numpy as np

from seqcrf.arrays import Floats, Ints
from seqcrf.crf.chain import Chain
from seqcrf.crf.lanes import LANES, Sequences, gather
from seqcrf.native.jit import kernel
from seqcrf.native.simd import load, maximum, splat, store


@kernel
def _viterbi(
    scores: Floats, transitions: Floats, edges: Floats, groups: Ints, scratch: Floats, path: Ints
) -> None:
    labels, delta = len(transitions), scratch[0]
    for number in range(len(groups)):
        group = groups[number]
        gather(scores, edges, labels, group, delta, scratch[1])
        # delta[t, j] = score[t, j] + max_i (delta[t-1, i] + transitions[i, j])
        for t in range(1, group[0, 2]):
            for j in range(labels):
                best = splat(-np.inf)
                for i in range(labels):
                    best = maximum(best, load(delta, (t - 1, i, 0)) + transitions[i, j])
                store(delta, (t, j, 0), load(delta, (t, j, 0)) + best)
        # Finding each predecessor again is cheaper than keeping one for every label.
        for lane in range(LANES):
            start, length = group[lane, 1], group[lane, 2]
            following = -1
            for t in range(length - 1, -1, -1):
                winner, record = 0, -np.inf
                for i in range(labels):
                    value = delta[t, i, lane]
                    if following >= 0:
                        value += transitions[i, following]
                    if value > record:
                        winner, record = i, value
                path[start + t] = following = winner


def viterbi(scores: Floats, chain: Chain, sequences: Sequences) -> Ints:
    """The label of each token on its sequence's best path, given scores (tokens, labels)."""
    scores = chain.padded(scores, sequences)
    path = np.empty(sequences.tokens, np.int64)
    scratch = sequences.scratch(2, chain.labels)
    _viterbi(scores, chain.transitions, chain.padded_edges, sequences.groups, scratch, path)
    return path
