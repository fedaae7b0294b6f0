"""Stochastic gradient descent on the hierarchical softmax (Mikolov, Sutskever et al. 2013, 2.1).

    v[c]     the vector of context word c                      vectors
    u[n]     the vector of inner node n                        nodes
    s[n]     +1 or -1: the side by which the centre word's path leaves n
    x[c, n]  s[n] v[c].u[n]
    loss     -log p(centre | c) = sum over the path of log(1 + exp(-x[c, n]))
    g[c, n]  rate s[n] / (1 + exp(x[c, n]))                    steps
    v[c] += sum over n of g[c, n] u[n]        u[n] += sum over c of g[c, n] v[c]

As in the authors' program, each context word predicts the centre; the paper has the mirror image,
which gives the same pairs. Departures from that program:
- A window's words, up to GROUP of them, take one step together, as three small matrix products.
- The logistic function is computed, not looked up, and is not cut off beyond |x| = 6.
- With several threads, each keeps its own copy of the busiest nodes: see `Workspace`.
"""

from typing import NamedTuple

import numpy as np

from seqcrf.arrays import Floats, Ints, aligned_zeros
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd import LANES32, Vector, fma, load, maximum, splat, store, total, where_less
from seqcrf.skipgram.settings import BREAK
from seqcrf.skipgram.strips import (
    Mould,
    add_scaled,
    lane_products,
    lane_totals,
    load_strip,
    prefetch_strip,
    store_strip,
)

GROUP = 10  # a larger step on the same stale nodes could overshoot
_PREFETCHED = 4  # nodes nearest the leaf; the rest are busy enough to be in the cache


class Workspace(NamedTuple):
    """One thread's scratch, and its account of the busiest nodes.

    Threads share `vectors` and `nodes` without locks (Recht et al. 2011), but every word writes to
    the top of the tree, and cores would queue for it. So for node n < len(visits) a thread trains
    row `own` + n of `nodes`, and after `patience` visits adds what it has learnt to row n.
    """

    contexts: Ints  # (GROUP,) rows of `vectors`
    copies: Floats  # (GROUP, width) those rows before the step
    path: Ints  # (depth,) rows of `nodes`
    signs: Floats  # s, for each pair of a context and a node
    products: Floats  # for each pair, a vector that adds up to v.u
    steps: Floats  # g, for each pair
    own: int
    merged: Floats  # (busy nodes, width) each of its own rows as it was after its last merge
    visits: Ints  # (busy nodes,) since then
    patience: int


def workspace(width: int, depth: int, own: int, busy: int, patience: int) -> Workspace:
    pairs = GROUP * depth + LANES32
    return Workspace(
        contexts=aligned_zeros((GROUP,), np.uint32),
        copies=aligned_zeros((GROUP, width), np.float32),
        path=aligned_zeros((depth,), np.uint32),
        signs=aligned_zeros((pairs,), np.float32),
        products=aligned_zeros((pairs, LANES32), np.float32),
        steps=aligned_zeros((pairs,), np.float32),
        own=own,
        merged=aligned_zeros((busy, width), np.float32),
        visits=aligned_zeros((busy,), np.int64),
        patience=patience,
    )


@inline
def logistic(x: Vector) -> tuple[Vector, Vector]:
    """1 / (1 + exp(x)) and log(1 + exp(-x)), each to within 1e-5."""
    y = maximum(x, 0 - x) * (1 / 16)
    e = fma(fma(fma(fma(y, 1 / 24, 1 / 6), y, 1 / 2), y, 1), y, 1)
    for _ in range(4):
        e *= e  # exp|x| = exp(y)^16
    lesser = 1 / (1 + e)
    z = 1 / fma(e, 2, 1)  # log(1 + 1 / e) = 2 atanh(z), and z <= 1/3
    zz = z * z
    series = fma(fma(fma(fma(zz, 2 / 9, 2 / 7), zz, 2 / 5), zz, 2 / 3), zz, 2)
    return where_less(x, 0, 1 - lesser, lesser), fma(series, z, maximum(0 - x, 0))


@inline
def _step(
    vectors: Floats,
    nodes: Floats,
    path: Ints,
    sides: Ints,
    size: int,
    rate: float,
    work: Workspace,
    mould: Mould,
) -> float:
    """One step for `size` context words against one path. Returns their loss before it."""
    contexts, copies, products, steps = work.contexts, work.copies, work.products, work.steps
    depth = len(sides)
    columns = range(0, vectors.shape[1], len(mould) * LANES32)
    for j in columns:
        for c in range(size):
            v = load_strip(vectors, (contexts[c], j), mould)
            store_strip(copies, (c, j), v)
            for n in range(depth):
                pair = np.uint64(c * depth + n)
                product = lane_products(v, load_strip(nodes, (path[n], j), mould))
                store(products, (pair, 0), product + load(products, (pair, 0)) if j else product)
                work.signs[pair] = 1 - 2 * np.int32(sides[n] & 1)

    store(work.signs, size * depth, 0)  # so that lanes past the last pair count for nothing
    losses = splat(np.float32(0))
    for first in range(0, size * depth, LANES32):
        s = load(work.signs, first)
        miss, loss = logistic(s * lane_totals(products, (first, 0)))
        store(steps, first, rate * s * miss)
        losses = fma(s * s, loss, losses)

    for j in columns:
        for c in range(size):
            v = load_strip(vectors, (contexts[c], j), mould)
            for n in range(depth):
                g = steps[np.uint64(c * depth + n)]
                v = add_scaled(v, g, load_strip(nodes, (path[n], j), mould))
            store_strip(vectors, (contexts[c], j), v)
        for n in range(depth):
            u = load_strip(nodes, (path[n], j), mould)
            for c in range(size):
                g = steps[np.uint64(c * depth + n)]
                u = add_scaled(u, g, load_strip(copies, (c, j), mould))
            store_strip(nodes, (path[n], j), u)
    return total(losses)


@inline
def _visit(nodes: Floats, node: int, work: Workspace) -> int:
    """The row in which this thread trains `node`, merged with the shared row if that is due."""
    if node >= len(work.visits):
        return node
    if work.visits[node] == work.patience:
        work.visits[node] = 0
        for j in range(0, nodes.shape[1], LANES32):
            learnt = load(nodes, (work.own + node, j)) - load(work.merged, (node, j))
            u = load(nodes, (node, j)) + learnt
            store(nodes, (node, j), u)
            store(nodes, (work.own + node, j), u)
            store(work.merged, (node, j), u)
    work.visits[node] += 1
    return work.own + node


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
    work: Workspace,
    mould: Mould,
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
        if t + 8 < len(words):
            prefetch_strip(vectors, (max(words[t + 8], 0), 0), mould)
            soon = max(words[t + 2], 0)
            for at in range(bounds[soon], min(bounds[soon] + _PREFETCHED, bounds[soon + 1])):
                prefetch_strip(nodes, (branches[at] >> 1, 0), mould)

        sides = branches[bounds[words[t]] : bounds[words[t] + 1]]
        for n in range(len(sides)):
            work.path[n] = _visit(nodes, np.int64(sides[n] >> 1), work)
        rate = first_rate + (last_rate - first_rate) * t / len(words)
        left, right = max(start, t - reaches[t]), min(end - 1, t + reaches[t])
        for first in range(left, right, GROUP):
            size = min(GROUP, right - first)
            for c in range(size):
                work.contexts[c] = words[first + c + (first + c >= t)]  # all but the centre
            loss += _step(vectors, nodes, work.path, sides, size, rate, work, mould)
            pairs += size
    return loss, pairs
