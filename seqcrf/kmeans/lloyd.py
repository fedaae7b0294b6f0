"""Lloyd's iterations (Lloyd, 1982): centres move to their means, and points to the nearest centre.

    inertia     = the sum over all points x of |x - c(x)|^2, where c(x) is x's centre
    residual[c] = the sum over c's points of (x - c), so that their mean is c + residual / size

Departures: both sums are kept in float64 and amended only for points that change cluster. The
centre of an empty cluster moves to the point that is farthest from its own.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from seqcrf.arrays import Bools, Floats, Ints
from seqcrf.kmeans.bounds import Bounds
from seqcrf.kmeans.distances import BLOCK, panels_of
from seqcrf.native.jit import inline, kernel
from seqcrf.native.workers import Workers
from seqcrf.progress import Bar

_NO_CLUSTER = -1


@dataclass(frozen=True, eq=False)
class Clustering:
    centres: Floats  # (k, d)
    labels: Ints  # each point's nearest centre
    trace: tuple[float, ...]  # the inertia after seeding, and after each iteration
    stop_reason: Literal["converged", "max_iterations"]

    @property
    def inertia(self) -> float:
        return self.trace[-1]

    @property
    def iterations(self) -> int:
        return len(self.trace) - 1


@inline
def _count(x: Floats, sign: int, centre: Floats, residual: Floats, scatter: Floats) -> None:
    for j in range(len(x)):
        difference = np.float64(x[j]) - centre[j]
        residual[j] += sign * difference
        scatter[j] += sign * difference * difference


@kernel
def _transfer(
    points: Floats,
    labels: Ints,
    counted: Ints,
    centres: Floats,
    sizes: Ints,
    residuals: Floats,
    scatter: Floats,
    changed: Bools,
) -> None:
    """Move each point from the sums of cluster counted[i] to those of labels[i]."""
    for i in range(len(points)):
        if labels[i] != counted[i]:
            for c, sign in ((counted[i], -1), (labels[i], 1)):
                if c != _NO_CLUSTER:
                    _count(points[i], sign, centres[c], residuals[c], scatter)
                    sizes[c] += sign
                    changed[c] = True
            counted[i] = labels[i]


@kernel
def _move_to_means(
    centres: Floats,
    panels: Floats,
    sizes: Ints,
    residuals: Floats,
    scatter: Floats,
    changed: Bools,
    shifts: Floats,
) -> None:
    width = panels.shape[2]
    for c in range(len(centres)):
        square = 0.0
        if changed[c] and sizes[c]:
            for j in range(centres.shape[1]):
                old = np.float64(centres[c, j])
                centres[c, j] = old + residuals[c, j] / sizes[c]
                panels[c // width, j, c % width] = centres[c, j]
                step = centres[c, j] - old
                scatter[j] -= step * (2 * residuals[c, j] - sizes[c] * step)
                residuals[c, j] -= sizes[c] * step
                square += step * step
        shifts[c], changed[c] = np.sqrt(square), False


def _farthest(points: Floats, centres: Floats, labels: Ints, count: int) -> Ints:
    """Up to `count` points that lie farthest from their centres, and none that lies on it."""
    squares = np.empty(len(points))
    for first in range(0, len(points), BLOCK):
        part = slice(first, first + BLOCK)
        squares[part] = np.square(points[part] - centres[labels[part]]).sum(axis=1)
    rows = (-squares).argsort(kind="stable")[:count]
    return rows[squares[rows] > 0]


def refine(points: Floats, seeds: Floats, max_iterations: int, workers: Workers) -> Clustering:
    """Iterate from the centres `seeds`, until no point changes cluster."""
    centres, panels = seeds.copy(), panels_of(seeds)
    (k, d), (groups, _, width) = centres.shape, panels.shape
    bounds, shifts = Bounds(points, panels), np.zeros(groups * width)
    counted = np.full(len(points), _NO_CLUSTER, np.int32)
    sizes, residuals, changed = np.zeros(k, np.int64), np.zeros((k, d)), np.zeros(k, bool)
    scatter = np.zeros(d)  # the inertia, by coordinate
    sums = sizes, residuals, scatter, changed
    trace: list[float] = []
    with Bar(f"Finding {k} clusters", max_iterations) as bar:
        while True:
            bounds.assign(panels, shifts, workers)
            _transfer(points, bounds.labels, counted, centres, *sums)
            trace.append(max(float(scatter.sum()), 0.0))
            if not changed.any():
                return Clustering(centres, bounds.labels, tuple(trace), "converged")
            if len(trace) > max_iterations:
                return Clustering(centres, bounds.labels, tuple(trace), "max_iterations")
            _move_to_means(centres, panels, *sums, shifts)
            if len(empty := np.flatnonzero(sizes == 0)):
                rows = _farthest(points, centres, counted, len(empty))
                empty = empty[: len(rows)]
                shifts[empty] = np.linalg.norm(points[rows] - centres[empty], axis=1)
                centres[empty], residuals[empty] = points[rows], 0
                panels = panels_of(centres)
            bar.update(len(trace))
