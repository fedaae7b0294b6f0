"""k-means++ seeding (Arthur and Vassilvitskii, SODA 2007).

D[i] is the squared distance from point i to its nearest centre so far. The first centre is any
point. For each further one, draw `trials` points with chances proportional to D, and keep the one
that lowers sum(D) most. Plain seeding has one trial, and greedy seeding 2 + ln k.

`seed_rows` does just that, with a pass over the points for each trial.

`seed_rows_in_rounds`, the default, departs from it: one pass over the points serves a round of
many centres, which are chosen within a sample drawn from D as the round finds it, D_old.
- The sample's first points are the candidates. When its turn comes, candidate c counts as a trial
  with chance D[c] / D_old[c], which makes it a draw from the present D (rejection sampling).
- The fall in sum(D) is estimated from the sample, each point weighed by 1 / D_old.
"""

from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints, aligned_zeros, round_up
from seqcrf.base.progress import Bar
from seqcrf.kmeans.distances import squared_distance
from seqcrf.kmeans.lower_bounds import (
    Panels,
    fill_lower_bounds,
    panels_of,
    points_per_call,
    room_to_round,
)
from seqcrf.kmeans.search import search_all
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.bits import bits_not_above, lowest_bit
from seqcrf.native.simd.vector import LANES32, load
from seqcrf.native.workers import Workers

_ROUND = 128  # centres at most: whole panels of any width
_SPARE = 1.125  # candidates for each trial, since some are rejected


def _draw(D: Floats, count: int, random: np.random.Generator) -> Ints:
    """Rows, with chances proportional to D."""
    running = D.cumsum(dtype=np.float64)
    return running.searchsorted(random.random(count) * running[-1], side="right")


def seed_rows(
    points: Floats, size: float, k: int, trials: int, random: np.random.Generator, workers: Workers
) -> Ints:
    """The rows of the first k centres, or of all distinct points if there are fewer.

    `size` is that of the points' largest coordinate.
    """
    near = np.empty((len(points), 1), np.int32)

    def with_centre(row: int, D: Floats) -> tuple[int, Floats]:
        after = D.copy()
        search_all(points, panels_of(points[[row]], size), near, after, workers)
        return row, after

    row, D = with_centre(
        int(random.integers(len(points))), np.full(near.shape, np.inf, points.dtype)
    )
    chosen = [row]
    with Bar("Seeding clusters", k) as bar:
        while len(chosen) < k and D.any():
            tried = [with_centre(row, D) for row in _draw(D, trials, random)]
            row, D = min(tried, key=lambda each: each[1].sum(dtype=np.float64))
            chosen.append(row)
            bar.update(len(chosen))
    return np.array(chosen)


def sample_size(k: int) -> int:
    """Some points of every cluster to come, within bounds of time and memory."""
    return round_up(min(max(4 * k, 4096), 16_384), _ROUND)


class _Sample(NamedTuple):
    """The points among which a round chooses. D is theirs."""

    points: Floats
    D_old: Floats
    D: Floats
    lower: Floats  # [c, i] a lower bound on the squared distance from candidate c to point i
    unit: float  # of the bounds
    limits: Floats  # D in that unit


@inline
def _fall(sample: _Sample, c: int, adopt: bool) -> float:
    """How far sum(D / D_old) falls with c as a centre. If c is adopted, D does fall."""
    points, D_old, D, lower, unit, limits = sample
    fall = 0.0
    for base in range(0, len(D), LANES32):
        unsure = bits_not_above(load(lower, (c, base)), load(limits, base))
        while unsure:
            i = base + lowest_bit(unsure)
            unsure &= unsure - 1
            square = min(squared_distance(points[i], points[c]), D[i])
            fall += (D[i] - square) / D_old[i]
            if adopt:
                D[i], limits[i] = square, square * unit
    return fall


@kernel
def _choose(sample: _Sample, uniforms: Floats, trials: int, chosen: Ints) -> int:
    """Fills `chosen` as far as the candidates last, and returns how far: 1 or more."""
    found, tried, best, best_fall = 0, 0, 0, -1.0
    for c in range(len(uniforms)):
        if found < len(chosen) and uniforms[c] * sample.D_old[c] < sample.D[c]:
            fall = _fall(sample, c, False)
            if fall > best_fall:
                best, best_fall = c, fall
            tried += 1
            if tried == trials:
                _fall(sample, best, True)
                chosen[found] = best
                found, tried, best_fall = found + 1, 0, -1.0
    return found


def _sample_of(panels: Panels, D: Floats, lower: Floats, workers: Workers) -> _Sample:
    """There is a candidate for each row of `lower`, which this fills."""
    points, unit = panels.exact, panels.rounding.unit

    def visit(run: slice) -> None:
        fill_lower_bounds(points[run], panels, *room_to_round(*points[run].shape), lower[run])

    workers.share(visit, len(lower), points_per_call(panels))
    return _Sample(points, D, D.copy(), lower, unit, (D * unit).astype(np.float32))


def seed_rows_in_rounds(
    points: Floats, size: float, k: int, trials: int, random: np.random.Generator, workers: Workers
) -> Ints:
    """As `seed_rows`, with a pass over the points for each round."""
    near = np.empty((len(points), 1), np.int32)
    D = np.full(near.shape, np.inf, points.dtype)
    draws = sample_size(k)
    lower = aligned_zeros((int(_SPARE * trials * min(_ROUND, k)), draws), np.float32)
    new: Ints = random.integers(len(points), size=1)
    chosen = new
    with Bar("Seeding clusters", k) as bar:
        while len(chosen) < k:
            search_all(points, panels_of(points[new], size), near, D, workers)
            if not D.any():
                break
            rows = _draw(D, draws, random)
            places = np.empty(min(_ROUND, k - len(chosen)), np.int64)
            uniforms = random.random(int(_SPARE * trials * len(places)))
            panels = panels_of(points[rows], size)
            sample = _sample_of(panels, D[rows, 0], lower[: len(uniforms)], workers)
            new = rows[places[: _choose(sample, uniforms, trials, places)]]
            chosen = np.append(chosen, new)
            bar.update(len(chosen))
    return chosen
