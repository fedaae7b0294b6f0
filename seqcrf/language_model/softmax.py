"""Hierarchical softmax over classes of words (Morin and Bengio 2005).

The classes are the leaves of a binary tree, which is grown by splitting the words' vectors in two
again and again (Mnih and Hinton 2008). Node n has a vector u_n and a bias b_n.

    P(class | h) = product over the nodes on its path of sigmoid(+-(u_n . h + b_n))

A branch is 2 * node + side, and side 1 takes the plus sign. A tree of K classes is the array
`above` of 2K - 1 branches: the one that leads to each of the K - 1 nodes, and then to each class.
A node comes after its parent, and the root has -1.
"""

import heapq

import numpy as np

from seqcrf.base.arrays import Bools, Floats, Ints
from seqcrf.native.jit import kernel
from seqcrf.native.simd.vector import LANES32, fma, load, splat, store, total

_SMOOTHING = 0.75  # of counts: rare words, which names are, get more classes than their share
_ROUNDS = 6


def grow_tree(vectors: Floats, counts: Ints, classes: int) -> tuple[Ints, Ints]:
    """The tree, and each word's class. The last class is for all words that are not given."""
    weights = (np.maximum(counts, 1) ** _SMOOTHING).astype(np.float32)
    nodes, leaves = [-1], [(-float(len(vectors) > 1), 0, np.arange(len(vectors)))]
    while len(nodes) + 1 < classes and leaves[0][0] < 0:
        _, branch, words = heapq.heappop(leaves)  # the heaviest that has two words or more
        sides = _halves(vectors[words], np.sqrt(weights[words]))
        for side, half in enumerate((words[~sides], words[sides])):
            weight = float(weights[half].sum()) if len(half) > 1 else 0.0
            heapq.heappush(leaves, (-weight, 2 * len(nodes) + side, half))
        nodes.append(branch)
    class_of = np.empty(len(vectors), np.int64)
    for number, (_, _, words) in enumerate(leaves):
        class_of[words] = number
    return np.array([*nodes, *(branch for _, branch, _ in leaves), 1]), class_of


def _halves(points: Floats, weights: Floats) -> Bools:
    """Weighted 2-means, from a cut across the direction of most spread. Neither half is empty."""
    points = points - weights @ points / weights.sum()
    direction = points[0]
    for _ in range(_ROUNDS):
        direction = (weights * (points @ direction)) @ points
        direction /= max(np.linalg.norm(direction), 1e-30)
    sides = points @ direction > 0
    for _ in range(_ROUNDS):
        if sides.all() or not sides.any():
            break
        low, high = (each @ points / each.sum() for each in (weights * ~sides, weights * sides))
        sides = points @ (high - low) > (high @ high - low @ low) / 2
    return sides if 0 < sides.sum() < len(sides) else np.arange(len(sides)) % 2 == 1


def even_biases(above: Ints, counts: Floats) -> Floats:
    """Those that alone give each class about its share of these counts."""
    nodes = len(above) // 2
    reaching, by_branch = np.ones(len(above)), np.zeros(2 * nodes)
    reaching[:nodes] = 0
    reaching[nodes : nodes + len(counts)] += counts
    for child in range(len(above) - 1, 0, -1):
        by_branch[above[child]] = reaching[child]
        reaching[above[child] >> 1] += reaching[child]
    return np.log(by_branch[1::2] / by_branch[::2])


@kernel
def path_losses(
    above: Ints, nodes: Floats, biases: Floats, h: Floats, classes: Ints, d_nodes: Floats,
    d_biases: Floats, d_h: Floats,
) -> float:  # fmt: skip
    """The sum of -log P(classes[t] | h[t]). Its derivatives are added to the d_ arrays."""
    loss = 0.0
    for t in range(len(classes)):
        chance, branch = 1.0, above[len(nodes) + classes[t]]
        while branch >= 0:
            n, sums = branch >> 1, splat(np.float32(0))
            for j in range(0, h.shape[1], LANES32):
                sums = fma(load(nodes, (n, j)), load(h, (t, j)), sums)
            plus = 1.0 / (1.0 + np.exp(-(total(sums) + biases[n])))
            error = plus - (branch & 1)
            chance *= 1.0 - abs(error)
            d_biases[n] += error
            for j in range(0, h.shape[1], LANES32):
                store(d_h, (t, j), fma(load(nodes, (n, j)), error, load(d_h, (t, j))))
                store(d_nodes, (n, j), fma(load(h, (t, j)), error, load(d_nodes, (n, j))))
            branch = above[n]
        loss -= np.log(max(chance, 1e-300))
    return loss


def log_chances(above: Ints, nodes: Floats, biases: Floats, h: Floats) -> Floats:
    """log P(class | h) for each class, given one state."""
    logits = np.einsum("nu,u->n", nodes, h) + biases
    by_branch = (-np.logaddexp(0, np.column_stack([logits, -logits]))).ravel().tolist()
    reached = [0.0] * len(above)
    for child, branch in enumerate(above.tolist()[1:], 1):
        reached[child] = reached[branch >> 1] + by_branch[branch]
    return np.array(reached[len(nodes) :])
