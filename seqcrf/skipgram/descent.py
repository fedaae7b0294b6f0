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
  These take two words at a time, so that each load of a node serves both.
- The logistic function is computed, not looked up, and is not cut off beyond |x| = 6.
- With several threads, each keeps its own copy of the busiest nodes: see `Workspace`.
"""

from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints, aligned_zeros
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.vector import (
    LANES32,
    Vector,
    fma,
    load,
    maximum,
    splat,
    store,
    total,
    where_less,
)
from seqcrf.skipgram.settings import BREAK
from seqcrf.skipgram.strips import (
    Mould,
    add_scaled,
    lane_products,
    lane_totals,
    load_strip,
    prefetch_strip,
    store_strip,
    zero_strip,
)

GROUP = 10  # even; a larger step on the same stale nodes could overshoot
_WORDS_AHEAD, _PATHS_AHEAD = 8, 2  # how early their rows are sent for
_RARE = 4  # nodes nearest the leaf; the rest are busy enough to be in the cache


class Workspace(NamedTuple):
    """One thread's scratch, and its account of the busiest nodes.

    Threads share `vectors` and `nodes` without locks (Recht et al. 2011), but every word writes to
    the top of the tree, and cores would queue for it. So for node n < len(visits) a thread trains
    row `own` + n of `nodes`, and after `patience` visits adds what it has learnt to row n.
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
    patience: int


def workspace(width: int, depth: int, own: int, busy: int, patience: int) -> Workspace:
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
def _strips(matrix: Floats, mould: Mould) -> range:
    """The column at which each strip of a row starts."""
    return range(0, matrix.shape[1], len(mould) * LANES32)


@inline
def _pairs(c: int, n: int, depth: int) -> tuple[np.uint64, np.uint64]:
    """The places of the pairs (c, n) and (c + 1, n): unsigned, to spare a test of the sign."""
    return np.uint64(c * depth + n), np.uint64((c + 1) * depth + n)


@inline
def _score(
    vectors: Floats, nodes: Floats, size: int, depth: int, work: Workspace, mould: Mould
) -> None:
    """v[c].u[n], still spread over lanes. Also keeps a copy of each v[c]."""
    contexts, path, products = work.contexts, work.path, work.products
    for j in _strips(vectors, mould):
        for c in range(0, size, 2):
            v0 = load_strip(vectors, (contexts[c], j), mould)
            v1 = load_strip(vectors, (contexts[c + 1], j), mould)
            store_strip(work.copies, (c, j), v0)
            store_strip(work.copies, (c + 1, j), v1)
            for n in range(depth):
                u, (at0, at1) = load_strip(nodes, (path[n], j), mould), _pairs(c, n, depth)
                p0, p1 = lane_products(v0, u), lane_products(v1, u)
                if j:
                    p0, p1 = p0 + load(products, (at0, 0)), p1 + load(products, (at1, 0))
                store(products, (at0, 0), p0)
                store(products, (at1, 0), p1)


@inline
def _find_steps(size: int, depth: int, rate: float, work: Workspace) -> float:
    """g[c, n], which is 0 for the stand-in that makes an odd `size` even. Returns the loss."""
    even = size + size % 2
    for c in range(even):
        for n in range(0, depth, LANES32):
            store(work.signs, c * depth + n, load(work.sides, n) * (c < size))
    store(work.signs, even * depth, 0)  # so that lanes past the last pair count for nothing
    losses = splat(np.float32(0))
    for at in range(0, even * depth, LANES32):
        s = load(work.signs, at)
        miss, loss = logistic(s * lane_totals(work.products, (at, 0)))
        store(work.steps, at, rate * s * miss)
        losses = fma(s * s, loss, losses)
    return total(losses)


@inline
def _take_steps(
    vectors: Floats, nodes: Floats, size: int, depth: int, work: Workspace, mould: Mould
) -> None:
    """v[c] += sum_n g[c, n] u[n], and u[n] += sum_c g[c, n] v[c], each from the other as it was."""
    contexts, path, g = work.contexts, work.path, work.steps
    for j in _strips(vectors, mould):
        for c in range(0, size, 2):
            sum0 = sum1 = zero_strip(mould)
            for n in range(depth):
                u, (at0, at1) = load_strip(nodes, (path[n], j), mould), _pairs(c, n, depth)
                sum0, sum1 = add_scaled(sum0, g[at0], u), add_scaled(sum1, g[at1], u)
            for row, change in ((contexts[c], sum0), (contexts[c + 1], sum1)):
                v = load_strip(vectors, (row, j), mould)
                store_strip(vectors, (row, j), add_scaled(v, 1, change))
        for c in range(0, size, 2):
            v0 = load_strip(work.copies, (c, j), mould)
            v1 = load_strip(work.copies, (c + 1, j), mould)
            for n in range(depth):
                u, (at0, at1) = load_strip(nodes, (path[n], j), mould), _pairs(c, n, depth)
                store_strip(nodes, (path[n], j), add_scaled(add_scaled(u, g[at0], v0), g[at1], v1))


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
        if t + _WORDS_AHEAD < len(words):
            word, centre = max(words[t + _WORDS_AHEAD], 0), max(words[t + _PATHS_AHEAD], 0)
            for j in _strips(vectors, mould):
                prefetch_strip(vectors, (word, j), mould)
                for at in range(bounds[centre], min(bounds[centre] + _RARE, bounds[centre + 1])):
                    prefetch_strip(nodes, (branches[at] >> 1, j), mould)

        path = branches[bounds[words[t]] : bounds[words[t] + 1]]
        for n in range(len(path)):
            work.path[n] = _visit(nodes, np.int64(path[n] >> 1), work)
            work.sides[n] = 1 - 2 * np.int32(path[n] & 1)
        rate = first_rate + (last_rate - first_rate) * t / len(words)
        left, right = max(start, t - reaches[t]), min(end - 1, t + reaches[t])
        for first in range(left, right, GROUP):
            size = min(GROUP, right - first)
            for c in range(GROUP):  # all but the centre, and then the last again as a stand-in
                at = first + min(c, size - 1)
                work.contexts[c] = words[at + (at >= t)]
            _score(vectors, nodes, size, len(path), work, mould)
            loss += _find_steps(size, len(path), rate, work)
            _take_steps(vectors, nodes, size, len(path), work, mould)
            pairs += size
    return loss, pairs
