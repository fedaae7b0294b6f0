"""Lloyd's assignment step, skipping what cannot change (Yinyang: Ding et al., ICML 2015).

    upper[i]    >= the distance from point i to its own centre
    lower[i, g] <= its distance to every other centre of group g

By the triangle inequality, when centres move, upper rises by at most its centre's shift and lower
falls by at most the group's largest. A group with lower > upper need not be measured.

Departures: a group is a panel, and is measured whole or not at all, since a vector of distances
costs no more than one. Bounds are widened by the worst rounding error, so the labels are exactly
those of a full search.
"""

import numpy as np

from seqcrf.arrays import Floats, Ints, aligned_zeros, round_up
from seqcrf.kmeans.distances import (
    BLOCK,
    TILE,
    lanes_within,
    least_of,
    measure,
    new_tile,
    sweep,
)
from seqcrf.native.bits import bits_at_most, lowest_bit
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd import lanes_of, load, store
from seqcrf.native.workers import Workers

_SMALLEST_GROUP = 16
_POWER_ITERATIONS = 3
_SETTLED = -1  # in place of a leading distance: this step has no doubt about the point


def neighbours_together(centres: Floats) -> Floats:
    """The centres reordered so that each panel holds near ones, and few panels matter to a point.

    They are halved again and again across their direction of greatest spread.
    """
    if len(centres) <= _SMALLEST_GROUP:
        return centres
    spread = centres - centres.mean(axis=0, dtype=np.float64)
    along = np.einsum("cj,j->c", spread, spread[0])  # einsum, as BLAS's sums vary with its threads
    for _ in range(_POWER_ITERATIONS):
        direction = np.einsum("cj,c->j", spread, along / (abs(along).max() or 1))
        along = np.einsum("cj,j->c", spread, direction)
    halves = np.split(along.argsort(kind="stable"), [1 << (len(centres) - 1).bit_length() - 1])
    return np.concatenate([neighbours_together(centres[half]) for half in halves])


@inline
def _queue_doubts(
    i: int, own: int, limit: float, lower: Floats, falls: Floats, shrink: float, queues: Ints
) -> bool:
    """Loosen point i's lower bounds, and queue it for each group that may hold a nearer centre.

    queues[g] is a count and then the points. A point in any queue is in its own group's too.
    """
    doubts = 0
    for base in range(0, len(falls), lanes_of(falls)):
        loosened = load(lower, (i, base)) * shrink - load(falls, base)
        store(lower, (i, base), loosened)
        near = bits_at_most(loosened, limit)
        doubts |= near
        while near:
            _push(queues, base + lowest_bit(near), i)
            near &= near - 1
    if doubts and lower[i, own] > limit:
        _push(queues, own, i)
    return doubts != 0


@inline
def _push(queues: Ints, g: int, i: int) -> None:
    queues[g, 0] += 1
    queues[g, queues[g, 0]] = i


@inline
def _measure_group(
    points: Floats,
    panels: Floats,
    g: int,
    queue: Ints,
    labels: Ints,
    lower: Floats,
    leaders: Floats,
    out: Floats,
) -> None:
    """leaders[i] holds the least squared distance so far, and the next least in the same group."""
    end = queue[0] + 1
    for start in range(1, end, TILE):
        measure(points, queue, start, end, panels[g], out)
        for t in range(min(TILE, end - start)):
            i, least = queue[start + t], least_of(out, t)
            lower[i, g] = np.sqrt(least)
            if least < leaders[i, 0]:
                lane = lowest_bit(lanes_within(out, t, least))
                labels[i] = g * panels.shape[2] + lane
                out[t, lane] = np.inf
                leaders[i, 0], leaders[i, 1] = least, least_of(out, t)


@kernel
def _assign(
    points: Floats,
    panels: Floats,
    shifts: Floats,
    falls: Floats,
    margins: tuple[float, float],
    labels: Ints,
    upper: Floats,
    lower: Floats,
    leaders: Floats,
    queues: Ints,
    out: Floats,
) -> None:
    """`margins` are the relative rounding errors of one addition and of a whole distance."""
    (step_error, sum_error), width = margins, 2 * lanes_of(panels)
    for first in range(0, len(points), BLOCK):
        last = min(first + BLOCK, len(points))
        for g in range(len(panels)):
            queues[g, 0] = 0
        for i in range(first, last):
            upper[i] = (upper[i] + shifts[labels[i]]) * (1 + step_error)
            limit, own = upper[i] * (1 + sum_error), labels[i] // width
            if _queue_doubts(i, own, limit, lower, falls, 1 - step_error, queues):
                leaders[i, 0] = np.inf
        for g in range(len(panels)):
            _measure_group(points, panels, g, queues[g], labels, lower, leaders, out)
        for i in range(first, last):
            if leaders[i, 0] != _SETTLED:
                upper[i] = np.sqrt(leaders[i, 0])
                lower[i, labels[i] // width] = np.sqrt(leaders[i, 1])
                leaders[i, 0] = _SETTLED


class Bounds:
    """Each point's label and bounds. They start loose, so the first step measures everything."""

    def __init__(self, points: Floats, panels: Floats) -> None:
        n, dtype, (groups, _, width) = len(points), points.dtype.type, panels.shape
        self._points = points
        self.labels = np.zeros(n, np.int32)
        self._upper = np.zeros(n, dtype)
        self._lower = aligned_zeros((n, round_up(groups, width // 2)), dtype)
        self._lower[:, groups:] = np.inf
        self._leaders = np.full((n, 2), _SETTLED, dtype)
        epsilon = float(np.finfo(dtype).eps)
        self._margins = 2 * epsilon, (points.shape[1] + 8) * epsilon

    def assign(self, panels: Floats, shifts: Floats, workers: Workers) -> None:
        """Update `labels`, given how far the centre in each lane has moved since the last call."""
        groups, _, width = panels.shape
        shifts = shifts * (1 + self._margins[1])
        falls = np.zeros(self._lower.shape[1], panels.dtype)
        falls[:groups] = shifts.reshape(groups, width).max(axis=1)
        state = self.labels, self._upper, self._lower, self._leaders

        def visit(first: int, last: int) -> None:
            points, *parts = (array[first:last] for array in (self._points, *state))
            queues = np.empty((groups, 1 + BLOCK), np.int64)
            _assign(points, panels, shifts, falls, self._margins, *parts, queues, new_tile(panels))

        sweep(workers, visit, len(self.labels), panels)
