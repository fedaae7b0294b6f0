"""Skip-gram with hierarchical softmax, slow and obvious, in float64.

A path is (nodes, signs): the inner nodes between the root and a word, and +1 or -1 for the side by
which it leaves each.
"""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np

from seqcrf.base.arrays import Floats, Ints

Path = tuple[Ints, Ints]


def huffman_cost(counts: Sequence[int]) -> int:
    """The least sum of count x path length that any binary tree can have."""
    heap, cost = sorted(counts), 0
    while len(heap) > 1:
        joined = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, joined)
        cost += joined
    return cost


def paths_of(branches: Ints, bounds: Ints) -> list[Path]:
    """Each word's path in a `skipgram.huffman.Tree`."""
    parts = np.split(branches.astype(np.int64), bounds[1:-1])
    return [(part // 2, 1 - 2 * (part % 2)) for part in parts]


def loss(contexts: Floats, nodes: Floats, path: Path) -> float:
    """-log p(word | context), summed over the context vectors, for the word with this path."""
    rows, signs = path
    return float(np.logaddexp(0, -signs * (contexts @ nodes[rows].T)).sum())


def windows(words: Ints, reaches: Ints) -> Iterator[tuple[int, list[int]]]:
    """Each word's position, and the words within its reach. A negative number ends a line."""
    line = np.cumsum(words < 0)
    for t in np.flatnonzero(words >= 0).tolist():
        near = range(max(t - reaches[t], 0), min(t + reaches[t] + 1, len(words)))
        yield t, [words[i] for i in near if i != t and words[i] >= 0 and line[i] == line[t]]


def descend(
    vectors: Floats,
    nodes: Floats,
    paths: Sequence[Path],
    words: Ints,
    reaches: Ints,
    rates: Floats,
    group: int,
) -> tuple[float, int]:
    """Train in place, `group` context words to a step (word2vec: 1). Returns loss and pairs."""
    total, pairs = 0.0, 0
    for t, window in windows(words, reaches):
        rows, signs = paths[words[t]]
        for first in range(0, len(window), group):
            contexts = window[first : first + group]
            v, u = vectors[contexts], nodes[rows]
            total, pairs = total + loss(v, nodes, (rows, signs)), pairs + len(contexts)
            steps = rates[t] * signs / (1 + np.exp(signs * (v @ u.T)))
            np.add.at(vectors, contexts, steps @ u)
            nodes[rows] += steps.T @ v
    return total, pairs
