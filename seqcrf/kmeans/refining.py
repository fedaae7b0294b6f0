"""Lowering the inertia: the sum over all points x of |x - c(x)|^2, where c(x) is x's centre.

Lloyd (1982): each point goes to its nearest centre, and each centre to the mean of its points.

Hartigan and Wong (1979): a point that leaves cluster a for b shifts both means, so the inertia
falls if  |x - b|^2 size(b) / (size(b) + 1)  <  |x - a|^2 size(a) / (size(a) - 1).  That holds for
many points that Lloyd would leave in place, above all in many dimensions.

An iteration is Lloyd's step, and then a few sweeps of Hartigan's transfers, in which a point looks
only at the centres that Lloyd's step found nearest. The centre of an empty cluster moves to the
point that is farthest from its own.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.progress import Bar
from seqcrf.kmeans.distances import squared_distance
from seqcrf.kmeans.lower_bounds import panels_of
from seqcrf.kmeans.search import search_all
from seqcrf.native.jit import inline, kernel
from seqcrf.native.workers import Workers

CHOICES = 4  # the centres among which a point may move in a sweep
SWEEPS = 3
_NUMBERS_PER_CALL = 2**26  # of the points, after which Ctrl-C is heard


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


@kernel
def _move_to_means(
    points: Floats,
    labels: Ints,
    sizes: Ints,
    centres: Floats,
    offsets: Floats,
    first: int,
    last: int,
) -> None:
    """For clusters first to last. Summing x - c, and not x, keeps digits far from the origin."""
    for i in range(len(points)):
        if first <= labels[i] < last:
            x, centre, offset = points[i], centres[labels[i]], offsets[labels[i]]
            for j in range(len(x)):
                offset[j] += x[j] - centre[j]
    for c in range(first, last):
        for j in range(centres.shape[1]):
            centres[c, j] += offsets[c, j] / max(sizes[c], 1)


@inline
def _pull(centre: Floats, x: Floats, share: float) -> None:
    for j in range(len(x)):
        centre[j] += x.dtype.type(share) * (x[j] - centre[j])


@kernel
def _transfer(points: Floats, near: Ints, centres: Floats, sizes: Ints) -> None:
    """One of Hartigan's sweeps. near[i, 0] is point i's cluster, and the rest are its choices."""
    for i in range(len(points)):
        x, a = points[i], near[i, 0]
        if sizes[a] == 1:
            continue
        best, least = 0, squared_distance(x, centres[a]) * (sizes[a] / (sizes[a] - 1))
        for choice in range(1, near.shape[1]):
            b = near[i, choice]
            cost = squared_distance(x, centres[b]) * (sizes[b] / (sizes[b] + 1))
            if cost < least and sizes[b]:
                best, least = choice, cost
        if best:
            b = near[i, best]
            near[i, 0], near[i, best] = b, a
            sizes[a] -= 1
            sizes[b] += 1
            _pull(centres[a], x, -1 / sizes[a])
            _pull(centres[b], x, 1 / sizes[b])


def _sweep(points: Floats, near: Ints, centres: Floats, sizes: Ints, workers: Workers) -> None:
    """Each transfer depends on the last, so one thread works."""
    step = max(_NUMBERS_PER_CALL // points.shape[1], 1)
    for first in range(0, len(points), step):
        workers.stop_if_abandoned()
        _transfer(points[first : first + step], near[first : first + step], centres, sizes)


def has_settled(trace: list[float], tolerance: float) -> bool:
    """Whether the last fall in inertia is within the tolerance, and so is the sum of those to come.

    If they shrink at the latest rate, r = last / before, that sum is last r / (1 - r).
    """
    *_, before, last = np.inf, np.inf, *-np.diff(trace) / (trace[-1] or 1)
    return bool(last <= 0 or (last <= tolerance and last**2 <= tolerance * (before - last)))


def refine(
    points: Floats,
    size: float,
    seeds: Floats,
    sweeps: int,
    max_iterations: int,
    tolerance: float,
    workers: Workers,
) -> Clustering:
    """Iterate from `seeds`, until the inertia has about the share `tolerance` left to fall.

    `size` is that of the points' largest coordinate.
    """
    centres, k = seeds.copy(), len(seeds)
    near = np.empty((len(points), min(CHOICES, k) if sweeps else 1), np.int32)
    trace: list[float] = []
    with Bar(f"Finding {k} clusters") as bar:
        while True:
            squares = np.full(near.shape, np.inf, centres.dtype)
            search_all(points, panels_of(centres, size), near, squares, workers)
            labels, own = near[:, 0].copy(), squares[:, 0]
            trace.append(float(own.sum(dtype=np.float64)))
            sizes = np.bincount(labels, minlength=k)
            empty = np.flatnonzero(sizes == 0)[: np.count_nonzero(own)]
            if has_settled(trace, tolerance) and not len(empty):
                return Clustering(centres, labels, tuple(trace), "converged")
            if len(trace) > max_iterations:
                return Clustering(centres, labels, tuple(trace), "max_iterations")
            offsets = np.zeros(centres.shape)
            workers.split(_move_to_means, k, points, labels, sizes, centres, offsets)
            for _ in range(sweeps):
                _sweep(points, near, centres, sizes, workers)
            if len(empty):
                centres[empty] = points[(-own).argsort(kind="stable")[: len(empty)]]
            bar.update(len(trace))
