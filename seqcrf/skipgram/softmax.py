"""One gradient step on the hierarchical softmax (Mikolov, Sutskever et al. 2013, 2.1).

A context word c predicts the centre word by one logistic regression at each node n of its path.

    v[c]     the vector of context word c                      vectors
    u[n]     the vector of inner node n                        nodes
    s[n]     +1 or -1: the side by which the path leaves n

    score       x[c, n] = s[n] v[c].u[n]
    find_steps  g[c, n] = rate s[n] / (1 + exp(x[c, n]))
                loss = -log p(centre | c) = sum over n of log(1 + exp(-x[c, n]))
    take_steps  v[c] += sum over n of g[c, n] u[n],  u[n] += sum over c of g[c, n] v[c]

`reference.skipgram.step` is the same in five lines of NumPy. Here the loops take two context words
at a time, in register tiles, so that each load of a node serves both.

Departure from the authors' program: the logistic function is computed, not looked up, and is not
cut off beyond |x| = 6.
"""

import numpy as np

from seqcrf.base.arrays import Floats
from seqcrf.native.jit import inline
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
from seqcrf.skipgram.tiles import (
    TileShape,
    add_scaled,
    lane_products,
    lane_totals,
    load_tile,
    store_tile,
    tile_starts,
    zero_tile,
)
from seqcrf.skipgram.workspace import Workspace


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
def _pairs(c: int, n: int, depth: int) -> tuple[np.uint64, np.uint64]:
    """The places of the pairs (c, n) and (c + 1, n): unsigned, to spare a test of the sign."""
    return np.uint64(c * depth + n), np.uint64((c + 1) * depth + n)


@inline
def score(
    vectors: Floats, nodes: Floats, size: int, depth: int, work: Workspace, shape: TileShape
) -> None:
    """v[c].u[n], still spread over lanes. Also keeps a copy of each v[c]."""
    contexts, path, products = work.contexts, work.path, work.products
    for j in tile_starts(vectors, shape):
        for c in range(0, size, 2):
            v0 = load_tile(vectors, (contexts[c], j), shape)
            v1 = load_tile(vectors, (contexts[c + 1], j), shape)
            store_tile(work.copies, (c, j), v0)
            store_tile(work.copies, (c + 1, j), v1)
            for n in range(depth):
                u, (at0, at1) = load_tile(nodes, (path[n], j), shape), _pairs(c, n, depth)
                p0, p1 = lane_products(v0, u), lane_products(v1, u)
                if j:
                    p0, p1 = p0 + load(products, (at0, 0)), p1 + load(products, (at1, 0))
                store(products, (at0, 0), p0)
                store(products, (at1, 0), p1)


@inline
def find_steps(size: int, depth: int, rate: float, work: Workspace) -> float:
    """g[c, n], which is 0 for the repeated word that makes an odd `size` even. Returns the loss."""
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
def take_steps(
    vectors: Floats, nodes: Floats, size: int, depth: int, work: Workspace, shape: TileShape
) -> None:
    """v[c] += sum_n g[c, n] u[n], and u[n] += sum_c g[c, n] v[c], each from the other as it was."""
    contexts, path, g = work.contexts, work.path, work.steps
    for j in tile_starts(vectors, shape):
        for c in range(0, size, 2):
            sum0 = sum1 = zero_tile(shape)
            for n in range(depth):
                u, (at0, at1) = load_tile(nodes, (path[n], j), shape), _pairs(c, n, depth)
                sum0, sum1 = add_scaled(sum0, g[at0], u), add_scaled(sum1, g[at1], u)
            for row, change in ((contexts[c], sum0), (contexts[c + 1], sum1)):
                v = load_tile(vectors, (row, j), shape)
                store_tile(vectors, (row, j), add_scaled(v, 1, change))
        for c in range(0, size, 2):
            v0 = load_tile(work.copies, (c, j), shape)
            v1 = load_tile(work.copies, (c + 1, j), shape)
            for n in range(depth):
                u, (at0, at1) = load_tile(nodes, (path[n], j), shape), _pairs(c, n, depth)
                store_tile(nodes, (path[n], j), add_scaled(add_scaled(u, g[at0], v0), g[at1], v1))
