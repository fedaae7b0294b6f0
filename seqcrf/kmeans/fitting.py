"""k-means++ from end to end: check the input, seed, and refine."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.errors import InputError
from seqcrf.kmeans.bounds import neighbours_together
from seqcrf.kmeans.distances import as_table
from seqcrf.kmeans.lloyd import Clustering, refine
from seqcrf.kmeans.seeding import seed_rows
from seqcrf.native.workers import Workers

MAX_ITERATIONS = 120  # as in De Vine et al.


def fit(
    points: ArrayLike,
    k: int,
    seed: int = 0,
    threads: int | None = None,
    seeding: Literal["greedy", "plain"] = "greedy",
    max_iterations: int = MAX_ITERATIONS,
) -> Clustering:
    """Cluster the rows of `points` around k centres. The result does not depend on `threads`.

    With fewer than k distinct points each is a centre, and the spare centres are unused repeats.
    """
    limits = ("k", k, 1), ("seed", seed, 0), ("max_iterations", max_iterations, 0)
    for name, value, least in limits:
        if not isinstance(value, int | np.integer) or value < least:
            raise InputError(f"{name} is {value!r}; use a whole number, {least} or more")
    if seeding not in ("greedy", "plain"):
        raise InputError(f"seeding is {seeding!r}; use 'greedy' or 'plain'")
    table = as_table(points, "points")
    trials = 2 + int(math.log(k)) if seeding == "greedy" else 1
    with Workers(threads) as workers:
        rows = seed_rows(table, k, trials, np.random.default_rng(seed), workers)
        result = refine(table, neighbours_together(table[rows]), max_iterations, workers)
    return replace(result, centres=np.resize(result.centres, (k, table.shape[1])))
