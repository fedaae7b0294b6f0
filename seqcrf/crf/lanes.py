"""Eight sequences side by side, one in each lane of a vector.

The recurrences then read as they do for one sequence, while every number in them is a vector, and
they are as fast for 5 labels as for 50. Scratch tables are indexed [position, label, lane].
"""

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.arrays import Floats, Ints, aligned_zeros, round_up
from seqcrf.errors import InputError
from seqcrf.native.jit import inline
from seqcrf.native.simd import LANES64, load, maximum, splat, store, where_less

LANES = LANES64
LABEL_BLOCK = 4  # labels whose sums are held in registers together
_SHARD_TOKENS = 1024
_MOST_SHARDS = 96


class Sequences:
    """Sequence i is the tokens bounds[i] to bounds[i + 1]. Like lengths are grouped together.

    Shard k takes every `shards`-th group from the k-th on, whatever the number of threads.
    """

    def __init__(self, bounds: ArrayLike) -> None:
        self.bounds = np.asarray(bounds, np.int64)
        self.lengths = self.bounds[1:] - self.bounds[:-1]
        self.tokens = int(self.bounds[-1])
        order = self.lengths.argsort(kind="stable")[::-1]
        if self.bounds[0] != 0 or (len(order) and self.lengths[order[-1]] < 0):
            raise InputError("sequence bounds must start at 0 and never fall")
        self.longest = int(self.lengths[order[0]]) if len(order) else 0
        # For each lane of each group: its sequence, first token and length. Spare lanes are empty.
        lanes = np.zeros((round_up(len(order), LANES), 3), np.int64)
        lanes[: len(order)].T[:] = order, self.bounds[order], self.lengths[order]
        self.groups = lanes.reshape(-1, LANES, 3)
        self.shards = max(1, min(self.tokens // _SHARD_TOKENS, len(self.groups), _MOST_SHARDS))

    def __len__(self) -> int:
        return len(self.lengths)

    def scratch(self, tables: int, labels: int) -> Floats:
        return aligned_zeros((tables, self.longest, round_up(labels, LABEL_BLOCK), LANES))


@inline
def gather(scores: Floats, edges: Floats, group: Ints, table: Floats, shifts: Floats) -> None:
    """Deal a group's scores into lanes, less each position's best, which goes to shifts[t, 0].

    edges[0] is added at a sequence's first token and edges[1] at its last. Past its end, every
    score is minus infinity.
    """
    labels, longest = edges.shape[1], group[0, 2]
    for lane in range(LANES):
        start, length = group[lane, 1], group[lane, 2]
        for t in range(length):
            for j in range(labels):
                table[t, j, lane] = scores[np.uint64(start + t), j]
        for t in range(length, longest):
            for j in range(labels):
                table[t, j, lane] = -np.inf
        for j in range(labels if length else 0):
            table[0, j, lane] += edges[0, j]
            table[length - 1, j, lane] += edges[1, j]
    for t in range(longest):
        best = splat(-np.inf)
        for j in range(labels):
            best = maximum(best, load(table, (t, j, 0)))
        best = where_less(-np.inf, best, best, 0.0)
        store(shifts, (t, 0, 0), best)
        for j in range(labels):
            store(table, (t, j, 0), load(table, (t, j, 0)) - best)
