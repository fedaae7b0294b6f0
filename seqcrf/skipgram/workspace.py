"""What each thread keeps to itself: scratch arrays, and copies of the busiest nodes."""

from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints, aligned_zeros
from seqcrf.native.jit import inline
from seqcrf.native.simd.vector import LANES32, load, store

GROUP = 10  # the most context words in a step. Even; more on the same stale nodes could overshoot


class Workspace(NamedTuple):
    """One thread's scratch, and its copies of the busiest nodes.

    Threads share `vectors` and `nodes` without locks (Recht et al. 2011), but every word writes to
    the top of the tree, and cores would queue for it. So for node n < len(visits) a thread trains
    row `own` + n of `nodes`, and after `merge_after` visits adds what it has learnt to row n.
    """

    contexts: Ints  # (GROUP,) rows of `vectors`
    copies: Floats  # (GROUP, width) those rows before the step
    path: Ints  # (depth,) rows of `nodes`
    sides: Floats  # (depth,) s
    signs: Floats  # s, for each pair of a context and a node
    products: Floats  # for each pair, a vector that adds up to v.u
    steps: Floats  # g, for each pair
    own: int
    merged: Floats  # (busy nodes, width) each of its own rows as it was after its last merge
    visits: Ints  # (busy nodes,) since then
    merge_after: int


def workspace(width: int, depth: int, own: int, busy: int, merge_after: int) -> Workspace:
    pairs = GROUP * depth + LANES32
    return Workspace(
        contexts=aligned_zeros((GROUP,), np.uint32),
        copies=aligned_zeros((GROUP, width), np.float32),
        path=aligned_zeros((depth,), np.uint32),
        sides=aligned_zeros((depth + LANES32,), np.float32),
        signs=aligned_zeros((pairs,), np.float32),
        products=aligned_zeros((pairs, LANES32), np.float32),
        steps=aligned_zeros((pairs,), np.float32),
        own=own,
        merged=aligned_zeros((busy, width), np.float32),
        visits=aligned_zeros((busy,), np.int64),
        merge_after=merge_after,
    )


@inline
def row_to_train(nodes: Floats, node: int, work: Workspace) -> int:
    """The row in which this thread trains `node`, merged with the shared row if that is due."""
    if node >= len(work.visits):
        return node
    if work.visits[node] == work.merge_after:
        work.visits[node] = 0
        for j in range(0, nodes.shape[1], LANES32):
            learnt = load(nodes, (work.own + node, j)) - load(work.merged, (node, j))
            u = load(nodes, (node, j)) + learnt
            store(nodes, (node, j), u)
            store(nodes, (work.own + node, j), u)
            store(work.merged, (node, j), u)
    work.visits[node] += 1
    return work.own + node
