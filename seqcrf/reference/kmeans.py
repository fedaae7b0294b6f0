"""k-means++ as its papers state it, in float64, measuring every distance every time."""

import numpy as np

from seqcrf.arrays import Floats, Ints


def squared_distances(points: Floats, centres: Floats) -> Floats:
    """(points, centres)."""
    return np.stack([((points - c) ** 2).sum(axis=1) for c in centres.astype(np.float64)], axis=1)


def nearest(points: Floats, centres: Floats) -> Ints:
    return squared_distances(points, centres).argmin(axis=1)


def inertia(points: Floats, centres: Floats) -> float:
    return float(squared_distances(points, centres).min(axis=1).sum())


def seed_rows(points: Floats, k: int, trials: int, random: np.random.Generator) -> Ints:
    """Needs k distinct points. One trial is the plain seeding."""
    rows = [random.integers(len(points))]
    while len(rows) < k:
        D = squared_distances(points, points[rows]).min(axis=1)
        candidates = random.choice(len(points), trials, p=D / D.sum())
        rows.append(min(candidates, key=lambda row: inertia(points, points[[*rows, row]])))
    return np.array(rows)


def lloyd(points: Floats, seeds: Floats, max_iterations: int) -> tuple[Floats, Ints, list[float]]:
    """The centres, the labels, and the inertia at the start and after each iteration."""
    centres = seeds.astype(np.float64)
    labels, trace = nearest(points, centres), [inertia(points, centres)]
    for _ in range(max_iterations):
        for c in np.unique(labels):
            centres[c] = points[labels == c].mean(axis=0, dtype=np.float64)
        squares = ((points - centres[labels]) ** 2).sum(axis=1)
        farthest = [i for i in np.argsort(-squares, kind="stable") if squares[i] > 0]
        for c, i in zip(np.setdiff1d(range(len(centres)), labels), farthest, strict=False):
            centres[c] = points[i]
        previous, labels = labels, nearest(points, centres)
        trace.append(inertia(points, centres))
        if (labels == previous).all():
            break
    return centres, labels, trace
