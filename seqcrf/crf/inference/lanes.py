"""Eight sequences side by side, one in each lane of a vector.

The recurrences then read as they do for one sequence, while every number in them is a vector, and
they are as fast for 5 labels as for 50. Scratch tables are indexed [position, label, lane].
"""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.base.arrays import Bools, Floats, Ints, aligned_zeros, round_up
from seqcrf.base.errors import InputError
from seqcrf.crf.checks import check_array
from seqcrf.native.inputs import all_below, whole_numbers
from seqcrf.native.jit import inline
from seqcrf.native.simd.transpose import transpose
from seqcrf.native.simd.vector import LANES64, Vector, load, maximum, splat, store, where_less

LANES = LANES64
# Tokens. Beyond this, tables for eight lanes outgrow the cache and then the memory, so a sequence
# runs alone (single.py).
LONGEST = 1000


class Sequences:
    """Sequence i is the tokens bounds[i] to bounds[i + 1]. Like lengths are grouped together.

    If `only` flags some sequences, inference passes over the others.
    """

    def __init__(self, bounds: ArrayLike, only: Bools | None = None) -> None:
        self.bounds = whole_numbers(bounds, "bounds")
        self.lengths = self.bounds[1:] - self.bounds[:-1]
        order = self.lengths.argsort(kind="stable")[::-1]
        rising = not len(order) or (self.lengths[order[-1]] >= 0 and self.bounds.min() == 0)
        if not len(self.bounds) or self.bounds[0] != 0 or not rising:
            raise InputError("sequence bounds must start at 0 and never fall")
        self.tokens = int(self.bounds[-1])
        if only is not None:
            check_array("only", only, "b", order.shape)
            order = order[only[order]]
        self.longest = int(self.lengths[order[0]]) if len(order) else 0
        # For each lane of each group: its sequence, first token and length. Spare lanes are empty.
        lanes = np.zeros((round_up(len(order), LANES), 3), np.int64)
        lanes[: len(order)].T[:] = order, self.bounds[order], self.lengths[order]
        self.groups = lanes.reshape(-1, LANES, 3)

    @classmethod
    def of(cls, bounds: Ints) -> Sequences:
        """The same, but a lone sequence's is made once for each length."""
        return _lone(int(bounds[1])) if len(bounds) == 2 else cls(bounds)

    def __len__(self) -> int:
        return len(self.lengths)

    def ends(self) -> Ints:
        """The first tokens, and below them the last, of the sequences that have any."""
        return np.array([self.bounds[:-1], self.bounds[1:] - 1])[:, self.lengths > 0]

    def holding(self, tokens: Ints) -> Sequences:
        """The same, with inference on only the sequences that hold one of these tokens."""
        tokens = whole_numbers(tokens, "tokens")
        if not all_below(tokens, self.tokens):
            raise InputError(f"a token is out of range; number them from 0 to {self.tokens - 1}")
        if len(self) == 1 and len(tokens):  # spares a short text the work below
            return self
        only = np.zeros(len(self), bool)
        only[self.bounds.searchsorted(tokens, "right") - 1] = True
        return Sequences(self.bounds, only)

    def apart_from_long(self) -> tuple[Sequences, list[int]]:
        """The same, passing over the sequences too long for lanes; and the numbers of those."""
        if self.longest <= LONGEST:
            return self, []
        numbers, _, lengths = self.groups.reshape(-1, 3).T
        short = np.zeros(len(self), bool)
        short[numbers[(lengths > 0) & (lengths <= LONGEST)]] = True
        return Sequences(self.bounds, short), numbers[lengths > LONGEST].tolist()

    def scratch(self, tables: int, labels: int) -> Floats:
        return aligned_zeros((tables, self.longest, round_up(labels, LANES), LANES))


@lru_cache(256)
def _lone(length: int) -> Sequences:
    return Sequences([0, length])


@inline
def gather(
    scores: Floats, edges: Floats, labels: int, group: Ints, table: Floats, shifts: Floats
) -> Vector:
    """Deal a group's scores into lanes, less each position's best, which goes to shifts[t, 0].

    edges[0] is added at a sequence's first token and edges[1] at its last. Past its end, every
    score is minus infinity. Returns 1 in the lanes that have a NaN or plus infinity, else 0.
    """
    longest, faults = group[0, 2], splat(0.0)
    for lane in range(LANES):
        start, length = group[lane, 1], group[lane, 2]
        for j in range(0, labels, LANES):
            for t in range(length):
                store(table, (t, j + lane, 0), load(scores, (start + t, j)))
            for t in range(length, longest):
                store(table, (t, j + lane, 0), -np.inf)
            for edge in range(2 if length else 0):
                at = (edge * (length - 1), j + lane, 0)
                store(table, at, load(table, at) + load(edges, (edge, j)))
    for t in range(longest):
        for j in range(0, labels, LANES):
            transpose(table, (t, j, 0))
        best = splat(-np.inf)
        for j in range(labels):
            best = maximum(best, load(table, (t, j, 0)))
        best = where_less(-np.inf, best, best, 0.0)
        store(shifts, (t, 0, 0), best)
        for j in range(labels):
            shifted = load(table, (t, j, 0)) - best
            store(table, (t, j, 0), shifted)
            faults = where_less(shifted, 1.0, faults, 1.0)
    return faults
