"""Lower bounds on squared distances, from rows rounded to int16: the inner loop of k-means.

A bound says which few distances are worth measuring. No result depends on its value.

    x, c        two rows, less a common origin and over a common size
    X           x / step(x), rounded, where step(x) = |x| / 32,000, so that X.C fits in an int32
    error(x)    e |x|^2
    lower       (|x|^2 - error(x)) + (|c|^2 - error(c)) - 2 step(x) step(c) X.C

Rounding moves X by at most a share r = sqrt(d) / 2 / 32,000 of its length. So by Cauchy and Schwarz
it moves 2 x.c by at most (2 r + r^2) (|x|^2 + |c|^2); e is that factor, plus float32's own errors.
The distance is then at most lower + 2 error(x) + 2 error(c), and as |c|^2 <= 2 |x|^2 + 2 |x - c|^2,

    lower <= |x - c|^2 <= (lower + 6 error(x)) / (1 - 4 e)
"""

import math
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints, aligned_zeros, round_up
from seqcrf.kmeans.distances import squared_distance
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.pairs import add_pair_products, as_floats
from seqcrf.native.simd.vector import LANES32, Vector, fma, load, splat, store

PANEL = 2 * LANES32  # centres in a register tile
TILE = 6  # points in a register tile: 12 sums, 2 vectors of a panel and 2 spares fill 16 registers
STEP, LOW, ERROR = range(3)  # a row's terms; LOW is |x|^2 - error(x)

_LENGTH = 32_000
_ORIGIN_ROWS = 32
_WORK_PER_CALL = 2**30  # products of pairs, after which Ctrl-C is heard
_FIXED_WORK = 16  # what a distance costs besides its pairs

Sums = tuple[Vector, Vector]


class Rounding(NamedTuple):
    """What rows must share to be compared."""

    origin: Floats  # (d,) any point would do, but bounds are tightest near it
    unit: float  # a squared distance of 1, in the bounds' unit
    e: float
    underflow: float  # a square so small that it may have lost its digits


class Panels(NamedTuple):
    """Centres laid out with a lane for each. The last panel is filled up with ones at infinity."""

    exact: Floats  # (k, d)
    pairs: Ints  # [g, j, lane] holds coordinates 2 j and 2 j + 1 of C for centre g * PANEL + lane
    terms: Floats  # (3, k rounded up)
    rounding: Rounding


def room_to_round(n: int, d: int) -> tuple[Ints, Floats]:
    """For the pairs and the terms of n rows."""
    return np.zeros((n, (d + 1) // 2), np.int32), np.empty((n, 3), np.float32)


@kernel
def _round(rows: Floats, rounding: Rounding, pairs: Ints, terms: Floats) -> None:
    (origin, unit, e, underflow), X = rounding, pairs.view(np.int16)
    for i in range(len(rows)):
        x = rows[i]
        square = squared_distance(x, origin) + underflow
        step, error = np.sqrt(square) / _LENGTH, e * square + 2 * underflow
        terms[i, STEP] = step * np.sqrt(unit)
        terms[i, LOW], terms[i, ERROR] = (square - error) * unit, error * unit
        if square < np.inf:  # and otherwise the bounds are NaN, which rules out nothing
            factor = x.dtype.type(1 / step)
            for j in range(len(x)):
                X[i, j] = np.int32(np.rint((x[j] - origin[j]) * factor))


def panels_of(centres: Floats, size: float) -> Panels:
    """`size` is that of the largest coordinate, roughly."""
    (k, d), kind, size = centres.shape, np.finfo(centres.dtype), size or 1.0
    r = math.sqrt(d) / 2 / _LENGTH
    some = np.sort(centres[:: -(-k // _ORIGIN_ROWS)], axis=0)
    rounding = Rounding(
        origin=some[len(some) // 2],  # the median, which an outlier does not drag away
        unit=size**-2,
        e=2 * r + r * r + (d / 4 + 32) * 2.0**-23,
        underflow=float(kind.tiny / kind.eps) + 1e-30 * size**2,
    )
    pairs, terms = room_to_round(round_up(k, PANEL), d)
    _round(centres, rounding, pairs, terms)
    terms[k:] = 0, np.inf, 0
    lanes = aligned_zeros((len(pairs) // PANEL, pairs.shape[1], PANEL), np.int32)
    lanes[:] = pairs.reshape(len(lanes), PANEL, -1).transpose(0, 2, 1)
    return Panels(centres, lanes, terms.T.copy(), rounding)


def points_per_call(centres: Panels) -> int:
    groups, pairs, _ = centres.pairs.shape
    return max(_WORK_PER_CALL // (groups * PANEL * (pairs + _FIXED_WORK)), 1)


@inline
def _add(sums: Sums, low: Vector, high: Vector, pair: int) -> Sums:
    return add_pair_products(sums[0], low, pair), add_pair_products(sums[1], high, pair)


@inline
def _put(sums: Sums, own: Floats, terms: Floats, first: int, out: Floats) -> None:
    for half in range(2):
        c = first + half * LANES32
        dots = as_floats(sums[half]) * load(terms, (STEP, c))
        store(out, c, fma(dots, np.float32(-2) * own[STEP], load(terms, (LOW, c)) + own[LOW]))


@kernel
def fill_lower_bounds(
    points: Floats, panels: Panels, pairs: Ints, terms: Floats, lower: Floats
) -> None:
    """lower[i, c] for each point and centre. The points are rounded into `pairs` and `terms`."""
    _round(points, panels.rounding, pairs, terms)
    last, zero = len(points) - 1, splat(np.int32(0))
    for g in range(len(panels.pairs)):
        for first in range(0, len(points), TILE):
            i1, i2, i3 = min(first + 1, last), min(first + 2, last), min(first + 3, last)
            i4, i5 = min(first + 4, last), min(first + 5, last)
            x0, x1, x2 = pairs[first], pairs[i1], pairs[i2]
            x3, x4, x5 = pairs[i3], pairs[i4], pairs[i5]
            s0 = s1 = s2 = s3 = s4 = s5 = (zero, zero)
            for j in range(pairs.shape[1]):
                low, high = load(panels.pairs, (g, j, 0)), load(panels.pairs, (g, j, LANES32))
                s0, s1 = _add(s0, low, high, x0[j]), _add(s1, low, high, x1[j])
                s2, s3 = _add(s2, low, high, x2[j]), _add(s3, low, high, x3[j])
                s4, s5 = _add(s4, low, high, x4[j]), _add(s5, low, high, x5[j])
            _put(s0, terms[first], panels.terms, g * PANEL, lower[first])
            _put(s1, terms[i1], panels.terms, g * PANEL, lower[i1])
            _put(s2, terms[i2], panels.terms, g * PANEL, lower[i2])
            _put(s3, terms[i3], panels.terms, g * PANEL, lower[i3])
            _put(s4, terms[i4], panels.terms, g * PANEL, lower[i4])
            _put(s5, terms[i5], panels.terms, g * PANEL, lower[i5])


@inline
def upper_bound(lower: float, error: float, e: float) -> float:
    """The most that a squared distance can be, given its lower bound and its point's error."""
    return (lower + 6 * error) / max(1 - 4 * e, 0.0)
