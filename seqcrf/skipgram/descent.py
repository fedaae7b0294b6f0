"""Stochastic gradient descent along a text: a step of `softmax` for the words around each centre.

As in the authors' program, word2vec, each context word predicts the centre; the paper has the
mirror image, which gives the same pairs.

Departure from that program: up to `group` of a window's words take one step together, as three
small matrix products. `Settings(grouped=False)` makes it one, as in word2vec.
"""

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.native.jit import kernel
from seqcrf.skipgram.settings import BREAK
from seqcrf.skipgram.softmax import find_steps, score, take_steps
from seqcrf.skipgram.tiles import TileShape, prefetch_tile, tile_starts
from seqcrf.skipgram.workspace import GROUP, Workspace, row_to_train

_WORDS_AHEAD, _PATHS_AHEAD = 8, 2  # how early their rows are prefetched
_RARE = 4  # nodes nearest the leaf; the rest are busy enough to be in the cache


@kernel
def descend(
    vectors: Floats,
    nodes: Floats,
    branches: Ints,
    bounds: Ints,
    words: Ints,
    reaches: Ints,
    first_rate: float,
    last_rate: float,
    group: int,
    work: Workspace,
    shape: TileShape,
) -> tuple[float, int]:
    """Train on each word's window in turn. Returns the summed loss, and the number of pairs."""
    loss, pairs = 0.0, 0
    start = end = 0  # of the line
    for t in range(len(words)):
        if words[t] == BREAK:
            start = t + 1
        if words[t] == BREAK or reaches[t] == 0:
            continue
        while end < len(words) and (end <= t or words[end] != BREAK):
            end += 1
        if t + _WORDS_AHEAD < len(words):
            word, centre = max(words[t + _WORDS_AHEAD], 0), max(words[t + _PATHS_AHEAD], 0)
            for j in tile_starts(vectors, shape):
                prefetch_tile(vectors, (word, j), shape)
                for at in range(bounds[centre], min(bounds[centre] + _RARE, bounds[centre + 1])):
                    prefetch_tile(nodes, (branches[at] >> 1, j), shape)

        path = branches[bounds[words[t]] : bounds[words[t] + 1]]
        for n in range(len(path)):
            work.path[n] = row_to_train(nodes, np.int64(path[n] >> 1), work)
            work.sides[n] = 1 - 2 * np.int32(path[n] & 1)
        rate = first_rate + (last_rate - first_rate) * t / len(words)
        first, right = max(start, t - reaches[t]), min(end - 1, t + reaches[t])
        while first < right:
            size = min(group, right - first)
            for c in range(GROUP):  # all but the centre, and then the last again as padding
                at = first + min(c, size - 1)
                work.contexts[c] = words[at + (at >= t)]
            score(vectors, nodes, size, len(path), work, shape)
            loss += find_steps(size, len(path), rate, work)
            take_steps(vectors, nodes, size, len(path), work, shape)
            first, pairs = first + size, pairs + size
    return loss, pairs
