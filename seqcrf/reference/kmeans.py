"""k-means++ as its papers state it, in float64, measuring every distance every time."""

import numpy as np

from seqcrf.base.arrays import Floats, Ints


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


def transfer(points: Floats, labels: Ints, choices: Ints) -> None:
    """Hartigan's sweep: each point in turn joins whichever of its choices leaves least inertia."""

    def scatter(members: Floats) -> float:
        return float(members.var(axis=0, dtype=np.float64).sum() * len(members))

    for i, x in enumerate(points):
        own, labels[i] = labels[i], -1
        costs = {}
        for c in (own, *choices[i]):
            if len(members := points[labels == c]):
                costs[c] = scatter(np.vstack([members, x])) - scatter(members)
        labels[i] = min(costs, key=costs.__getitem__) if own in costs else own


def refine(
    points: Floats, seeds: Floats, iterations: int, sweeps: int, choices: int = 4
) -> tuple[Floats, Ints, list[float]]:
    """The centres, the labels, and the inertia at the start and after each iteration."""
    centres, trace = seeds.astype(np.float64), [inertia(points, seeds)]
    for _ in range(iterations):
        squares = squared_distances(points, centres)
        near, own = squares.argsort(axis=1, kind="stable")[:, :choices], squares.min(axis=1)
        labels = near[:, 0].copy()
        for _ in range(sweeps):
            transfer(points, labels, near)
        for c in np.unique(labels):
            centres[c] = points[labels == c].mean(axis=0, dtype=np.float64)
        farthest = [i for i in np.argsort(-own, kind="stable") if own[i] > 0]
        for c, i in zip(np.setdiff1d(range(len(centres)), labels), farthest, strict=False):
            centres[c] = points[i]
        trace.append(inertia(points, centres))
    return centres, nearest(points, centres), trace
