"""k-means++ from end to end: check the input, seed, and refine."""

import math
from dataclasses import replace
from numbers import Real
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.base.errors import InputError
from seqcrf.kmeans.distances import as_table
from seqcrf.kmeans.refining import SWEEPS, Clustering, refine
from seqcrf.kmeans.seeding import seed_rows, seed_rows_in_rounds
from seqcrf.native.inputs import whole_number
from seqcrf.native.workers import Workers

MAX_ITERATIONS = 120  # as in De Vine et al.
TOLERANCE = 1e-3
MOST_CLUSTERS = 10**7


def fit(
    points: ArrayLike,
    k: int,
    seed: int = 0,
    threads: int | None = None,
    seeding: Literal["greedy", "plain"] = "greedy",
    max_iterations: int = MAX_ITERATIONS,
    tolerance: float = TOLERANCE,
    sweeps: int = SWEEPS,
    rounds: bool = True,
) -> Clustering:
    """Cluster the rows of `points` around k centres. The result does not depend on `threads`.

    It stops when the inertia has about the share `tolerance` left to fall. With no `sweeps`
    of Hartigan's transfers, an iteration is Lloyd's alone. Without `rounds`, each seed is drawn
    and judged on all the points, as in the paper.

    With fewer than k distinct points each is a centre, and the spare centres are unused repeats.
    """
    counts = {"k": k, "seed": seed, "max_iterations": max_iterations, "sweeps": sweeps}
    for name, value in counts.items():
        whole_number(value, name, least=int(name == "k"))
    if k > MOST_CLUSTERS:
        raise InputError(f"k is {k:,}; use at most {MOST_CLUSTERS:,} clusters")
    if rounds not in (True, False):
        raise InputError(f"rounds is {rounds!r}; use True or False")
    if seeding not in ("greedy", "plain"):
        raise InputError(f"seeding is {seeding!r}; use 'greedy' or 'plain'")
    if not isinstance(tolerance, Real) or not 0 <= tolerance < 1:
        raise InputError(f"tolerance is {tolerance!r}; use a share from 0 to below 1")
    table, size = as_table(points, "points")
    trials = 2 + int(math.log(k)) if seeding == "greedy" else 1
    choose = seed_rows_in_rounds if rounds else seed_rows
    with Workers(threads) as workers:
        seeds = table[choose(table, size, k, trials, np.random.default_rng(seed), workers)]
        result = refine(table, size, seeds, sweeps, max_iterations, tolerance, workers)
    return replace(result, centres=np.resize(result.centres, (k, table.shape[1])))
