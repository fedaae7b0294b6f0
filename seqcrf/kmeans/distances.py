"""Squared distances from points to centres: the one inner loop of k-means.

Centres are stored in panels two vectors wide: panels[g, j, lane] is coordinate j of centre
g * width + lane. A distance is summed as (c - x)^2 in the order of the coordinates, in a lane of
its own. So it never depends on other points, and unlike |x|^2 - 2 x.c + |c|^2 it loses no digits
far from the origin.
"""

from collections import deque
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.arrays import Floats, Ints, aligned_zeros, round_up
from seqcrf.errors import InputError
from seqcrf.native import simd
from seqcrf.native.bits import bits_at_most
from seqcrf.native.jit import inline
from seqcrf.native.simd import Vector, fma, lanes_of, load, store
from seqcrf.native.workers import Workers

TILE = 6  # points measured together: 12 sums, 2 panel vectors and 2 spares fill 16 registers
BLOCK = 128 * TILE  # points that stay in the cache while all the panels pass
_WORK_PER_CALL = 2**30  # multiply-adds, after which Ctrl-C is heard

# Within these sizes of coordinate, a squared distance neither overflows nor vanishes.
_SAFE_SIZES = {np.float32: (1e-9, 1e15), np.float64: (1e-130, 1e140)}


def as_table(values: ArrayLike, name: str) -> Floats:
    """Checked rows of coordinates: float32 where that can hold them, and float64 otherwise."""
    table = np.asarray(values)
    if table.ndim != 2 or not table.size or table.dtype.kind not in "fiub":
        raise InputError(
            f"{name} have shape {table.shape} and type {table.dtype}; "
            "pass a table of numbers with at least one row and one column"
        )
    size = np.maximum(abs(float(table.min())), abs(float(table.max())))
    if not np.isfinite(size):
        row = np.isfinite(table).all(axis=1).argmin()
        raise InputError(f"row {row} of the {name} holds NaN or infinity; mend or drop it")
    for dtype, (least, most) in _SAFE_SIZES.items():
        if np.can_cast(table.dtype, dtype) and (size == 0 or least <= size <= most):
            return np.require(table, dtype, ["C", "ALIGNED", "WRITEABLE"])
    raise InputError(f"{name} of type {table.dtype} reach {size:g}; rescale them, as float64")


def panels_of(centres: Floats) -> Floats:
    """The last panel is filled up with centres at infinity, which are never the nearest."""
    k, d = centres.shape
    width = 2 * (simd.LANES32 if centres.dtype == np.float32 else simd.LANES64)
    padded = np.full((round_up(k, width), d), np.inf, centres.dtype)
    padded[:k] = centres
    panels = aligned_zeros((len(padded) // width, d, width), centres.dtype.type)
    panels[:] = padded.reshape(-1, width, d).transpose(0, 2, 1)
    return panels


def new_tile(panels: Floats) -> Floats:
    """Room for what `measure` finds."""
    return aligned_zeros((TILE, panels.shape[2]), panels.dtype.type)


@inline
def _add(sums: tuple[Vector, Vector], low: Vector, high: Vector, x: float) -> tuple[Vector, Vector]:
    low, high = low - x, high - x
    return fma(low, low, sums[0]), fma(high, high, sums[1])


@inline
def measure(points: Floats, rows: Ints, start: int, end: int, panel: Floats, out: Floats) -> None:
    """out[t, lane] = |centre - points[rows[start + t]]|^2 for t < TILE and start + t < end."""
    lanes, last = lanes_of(panel), end - 1
    x0, x1 = points[rows[start]], points[rows[min(start + 1, last)]]
    x2, x3 = points[rows[min(start + 2, last)]], points[rows[min(start + 3, last)]]
    x4, x5 = points[rows[min(start + 4, last)]], points[rows[min(start + 5, last)]]
    zero = simd.splat(panel.dtype.type(0))
    s0 = s1 = s2 = s3 = s4 = s5 = (zero, zero)
    for j in range(len(panel)):
        low, high = load(panel, (j, 0)), load(panel, (j, lanes))
        s0 = _add(s0, low, high, x0[j])
        s1 = _add(s1, low, high, x1[j])
        s2 = _add(s2, low, high, x2[j])
        s3 = _add(s3, low, high, x3[j])
        s4 = _add(s4, low, high, x4[j])
        s5 = _add(s5, low, high, x5[j])
    _put(out, 0, s0)
    _put(out, 1, s1)
    _put(out, 2, s2)
    _put(out, 3, s3)
    _put(out, 4, s4)
    _put(out, 5, s5)


@inline
def _put(out: Floats, t: int, sums: tuple[Vector, Vector]) -> None:
    store(out, (t, 0), sums[0])
    store(out, (t, lanes_of(out)), sums[1])


@inline
def least_of(out: Floats, t: int) -> float:
    return simd.smallest(simd.minimum(load(out, (t, 0)), load(out, (t, lanes_of(out)))))


@inline
def lanes_within(out: Floats, t: int, limit: float) -> int:
    """A bit for each lane with out[t, lane] <= limit."""
    low = bits_at_most(load(out, (t, 0)), limit)
    return low | bits_at_most(load(out, (t, lanes_of(out))), limit) << lanes_of(out)


def points_per_call(panels: Floats) -> int:
    return round_up(max(_WORK_PER_CALL // panels.size, 1), BLOCK)


def sweep(workers: Workers, visit: Callable[[int, int], None], count: int, panels: Floats) -> None:
    """visit(first, last) on runs of whole blocks of points, each taken by the next free thread."""
    runs, first = [], 0
    while first < count:  # runs shrink, so that the threads finish together
        share = round_up(-(-(count - first) // (2 * workers.threads - 1)), BLOCK)
        last = min(first + min(share, points_per_call(panels)), count)
        runs.append((first, last))
        first = last
    queue = iter(runs)

    def drain(*_: int) -> None:
        for run in queue:
            visit(*run)

    try:
        workers.split(drain, len(runs))
    finally:
        deque(queue, maxlen=0)  # after Ctrl-C, leave the other threads nothing to take
