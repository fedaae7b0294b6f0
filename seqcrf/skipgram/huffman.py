"""The Huffman tree over a vocabulary (Huffman 1952), by van Leeuwen's (1976) two queues.

V words are the leaves. The V - 1 inner nodes are numbered by falling weight, so the root is 0 and
the most visited nodes come first. A branch is 2 * node + side, where side is 0 or 1.
"""

from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints, bounds_of
from seqcrf.base.errors import InputError
from seqcrf.native.inputs import whole_numbers
from seqcrf.native.jit import kernel


class Tree(NamedTuple):
    """Word w's path, from its leaf up to the root, is branches[bounds[w]:bounds[w + 1]]."""

    branches: Ints
    bounds: Ints

    def paths(self) -> list[tuple[Ints, Ints]]:
        """For each word, the nodes on its path and their sides s, as +1 or -1."""
        parts = np.split(self.branches.astype(np.int64), self.bounds[1:-1])
        return [(part // 2, 1 - 2 * (part % 2)) for part in parts]


@kernel
def _join_lightest(weights: Ints, above: Ints, depths: Ints) -> None:
    """All three arrays hold the inner nodes and then the leaves, each by falling weight."""
    inner = len(weights) // 2
    leaf, node = len(weights) - 1, inner - 1  # the lightest of each that has no parent yet
    for branch in range(2 * inner - 1, -1, -1):
        parent = branch // 2
        if leaf >= inner and (node == parent or weights[leaf] < weights[node]):
            child, leaf = leaf, leaf - 1
        else:
            child, node = node, node - 1
        above[child] = branch
        weights[parent] += weights[child]
    for child in range(1, len(weights)):
        depths[child] = depths[above[child] // 2] + 1


def huffman_tree(counts: Ints) -> Tree:
    """The tree for two or more counts, which must not rise."""
    counts = whole_numbers(counts, "counts")
    if len(counts) < 2 or (np.diff(counts, append=0) > 0).any() or counts.sum(dtype=float) > 2**62:
        raise InputError("a tree needs two or more falling counts, with a sum below 2^62")
    inner = len(counts) - 1
    weights = np.concatenate([np.zeros(inner, np.int64), counts], dtype=np.int64)
    above, depths = np.zeros_like(weights), np.zeros_like(weights)
    _join_lightest(weights, above, depths)

    bounds = bounds_of(depths[inner:])
    branches = np.empty(bounds[-1], np.uint32)
    places, climbing = bounds[:-1], above[inner:]
    while len(places):
        branches[places] = climbing
        below_root = climbing > 1
        places, climbing = places[below_root] + 1, above[climbing[below_root] // 2]
    return Tree(branches, bounds)
