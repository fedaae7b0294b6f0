"""Each point's few nearest centres: those of a full search, though most distances are not measured.

If m centres have lower bounds of at most f, the m nearest all lie within upper_bound(f). So only
the centres whose lower bounds are under that are measured, which is seldom many more than m.
"""

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.kmeans.distances import squared_distance
from seqcrf.kmeans.lower_bounds import (
    ERROR,
    PANEL,
    TILE,
    Panels,
    fill_lower_bounds,
    points_per_call,
    room_to_round,
    upper_bound,
)
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.bits import bits_not_above, lowest_bit
from seqcrf.native.simd.vector import LANES32, load, minimum, smallest, where_less
from seqcrf.native.workers import Workers

_BATCH = 4 * TILE  # points whose bounds stay in the cache


@inline
def _mth_bound(lower: Floats, m: int) -> float:
    """A low value that m bounds do not exceed: the m-th least of the lanes' least."""
    least = load(lower, 0)
    for c in range(LANES32, len(lower), LANES32):
        least = minimum(least, load(lower, c))
    for _ in range(m - 1):
        least = where_less(smallest(least), least, least, np.inf)
    return smallest(least)


@inline
def _insert(c: int, square: float, near: Ints, squares: Floats) -> None:
    """Into the sorted list, after its equals; the last drops out."""
    new = square
    for place in range(len(near)):
        other, other_square = near[place], squares[place]
        before = new < other_square
        near[place], squares[place] = (c, square) if before else (other, other_square)
        c, square = (other, other_square) if before else (c, square)


@inline
def _measure(
    x: Floats, centres: Floats, lower: Floats, limit: float, near: Ints, squares: Floats
) -> None:
    """Measure and insert each centre whose lower bound is within the limit."""
    for base in range(0, len(lower), PANEL):
        unsure = bits_not_above(load(lower, base), limit)
        unsure |= bits_not_above(load(lower, base + LANES32), limit) << LANES32
        while unsure:
            c = base + lowest_bit(unsure)
            unsure &= unsure - 1
            if c < len(centres):
                _insert(np.int32(c), squared_distance(x, centres[c]), near, squares)


@kernel
def _search(
    points: Floats,
    centres: Panels,
    pairs: Ints,
    terms: Floats,
    lower: Floats,
    near: Ints,
    squares: Floats,
) -> None:
    m, rounding = near.shape[1], centres.rounding
    for first in range(0, len(points), _BATCH):
        last = min(first + _BATCH, len(points))
        fill_lower_bounds(points[first:last], centres, pairs, terms, lower)
        for t, i in enumerate(range(first, last)):
            limit = upper_bound(_mth_bound(lower[t], m), terms[t, ERROR], rounding.e)
            limit = min(limit, squares[i, m - 1] * rounding.unit)
            _measure(points[i], centres.exact, lower[t], limit, near[i], squares[i])


def search(points: Floats, centres: Panels, near: Ints, squares: Floats) -> None:
    """Put into each row of `near` the centres that are nearer than those it holds.

    `squares` has their squared distances, rising; infinity marks a free place.
    """
    lower = np.empty((_BATCH, centres.terms.shape[1]), np.float32)
    _search(points, centres, *room_to_round(_BATCH, points.shape[1]), lower, near, squares)


def search_all(
    points: Floats, centres: Panels, near: Ints, squares: Floats, workers: Workers
) -> None:
    """`search`, in short calls shared among threads."""

    def visit(run: slice) -> None:
        search(points[run], centres, near[run], squares[run])

    workers.share(visit, len(points), points_per_call(centres))
