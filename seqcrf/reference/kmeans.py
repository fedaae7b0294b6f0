"""k-means++ (Arthur and Vassilvitskii 2007, 2.1-2.2), measuring every distance every time.

    X      the points         D(x)   the distance from x to its nearest centre
    C      the centres        phi    the sum of D(x)^2: their potential, or the inertia

`seeding="plain", rounds=False, sweeps=0, tolerance=0` is the paper's algorithm. The fast code's
default departures from it come last in this file.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from numpy.random import Generator


class Clustering(NamedTuple):
    centres: ndarray
    labels: ndarray
    trace: list[float]  # phi after seeding, and after each iteration


def squared_distances(X: ndarray, C: ndarray) -> ndarray:
    """(points, centres)"""
    return np.stack([((X - c) ** 2).sum(axis=1) for c in C.astype(float)], axis=1)


def nearest(X: ndarray, C: ndarray) -> ndarray:
    return squared_distances(X, C).argmin(axis=1)


def inertia(X: ndarray, C: ndarray) -> float:
    return float(squared_distances(X, C).min(axis=1).sum())


def seed_rows(X: ndarray, k: int, trials: int, random: Generator) -> list[int]:
    """Step 1: any point, and then each next one with chance D(x)^2 / phi.

    Greedy seeding draws several trials, and keeps the one that lowers phi most.
    """
    rows = [int(random.integers(len(X)))]
    while len(rows) < k and (D2 := squared_distances(X, X[rows]).min(axis=1)).any():
        candidates = random.choice(len(X), trials, p=D2 / D2.sum())
        rows.append(min(candidates, key=lambda row: inertia(X, X[[*rows, row]])))
    return rows


def refine(
    X: ndarray, seeds: ndarray, sweeps: int, max_iterations: int, tolerance: float
) -> Clustering:
    """Steps 2 to 4 (Lloyd): points go to their nearest centres, and centres to their means.

    The centres of empty clusters go to the points that are farthest from their own.
    """
    C, trace = seeds.astype(float), []
    while True:
        squares = squared_distances(X, C)
        labels, D2 = squares.argmin(axis=1), squares.min(axis=1)
        trace.append(float(D2.sum()))
        empty = np.setdiff1d(range(len(C)), labels)[: np.count_nonzero(D2)]
        if len(trace) > max_iterations or (has_settled(trace, tolerance) and not len(empty)):
            return Clustering(C, labels, trace)
        for _ in range(sweeps):
            transfer(X, labels, choices=squares.argsort(axis=1, kind="stable")[:, :4])
        for i in np.unique(labels):
            C[i] = X[labels == i].mean(axis=0, dtype=float)
        C[empty] = X[np.argsort(-D2, kind="stable")[: len(empty)]]


def has_settled(trace: list[float], tolerance: float) -> bool:
    """The last fall in phi is within the tolerance, and so are those to come at the same ratio."""
    *_, before, last = np.inf, np.inf, *-np.diff(trace) / (trace[-1] or 1)
    return bool(last <= 0 or (last <= tolerance and last**2 <= tolerance * (before - last)))


def fit(
    points: ndarray,
    k: int,
    seed: int = 0,
    seeding: str = "greedy",
    max_iterations: int = 120,
    tolerance: float = 1e-3,
    sweeps: int = 3,
    rounds: bool = True,
) -> Clustering:
    X, trials = np.asarray(points, float), 2 + int(math.log(k)) if seeding == "greedy" else 1
    choose = seed_rows_in_rounds if rounds else seed_rows
    seeds = X[choose(X, k, trials, np.random.default_rng(seed))]
    C, labels, trace = refine(X, seeds, sweeps, max_iterations, tolerance)
    return Clustering(np.resize(C, (k, X.shape[1])), labels, trace)


def transfer(X: ndarray, labels: ndarray, choices: ndarray) -> None:
    """Hartigan's sweep: each point in turn joins whichever of its choices leaves phi least."""

    def rise(x: ndarray, members: ndarray) -> float:
        n = len(members)
        return float(((x - members.mean(axis=0, dtype=float)) ** 2).sum() * n / (n + 1))

    for i, x in enumerate(X):
        own, labels[i] = labels[i], -1
        costs = {c: rise(x, X[labels == c]) for c in (own, *choices[i]) if c in labels}
        labels[i] = min(costs, key=costs.__getitem__) if own in costs else own


def seed_rows_in_rounds(X: ndarray, k: int, trials: int, random: Generator) -> list[int]:
    """Up to 128 seeds from one sample S, drawn by D^2 as it stood when the round began.

    A candidate counts with chance D^2 now / D^2 then, which makes it a draw by D^2 now. Trials
    are judged on the sample alone.
    """
    rows = [int(random.integers(len(X)))]
    while len(rows) < k and (D2 := squared_distances(X, X[rows]).min(axis=1)).any():
        size = 128 * math.ceil(min(max(4 * k, 4096), 16_384) / 128)
        S, wanted = random.choice(len(X), size, p=D2 / D2.sum()), min(len(rows) + 128, k)
        then, tried = D2[S], []
        uniforms = random.random(9 * trials * (wanted - len(rows)) // 8)  # one for each candidate
        for row, uniform, old in zip(S, uniforms, then, strict=False):
            if len(rows) < wanted and uniform < D2[row] / old:
                tried.append((row, np.minimum(D2, squared_distances(X, X[[row]])[:, 0])))
            if len(tried) == trials:
                best, D2 = min(tried, key=lambda each: (each[1][S] / then).sum())
                rows, tried = [*rows, best], []
    return rows
