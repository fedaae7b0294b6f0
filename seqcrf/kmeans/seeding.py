"""k-means++ seeding (Arthur and Vassilvitskii, SODA 2007).

D[i] is the squared distance from point i to its nearest centre so far. The first centre is any
point. For each further one, draw `trials` points with chances proportional to D, and keep the one
that lowers sum(D) most. Plain seeding has one trial, and greedy seeding 2 + ln k.

Departure, in the work but not in the distribution: one pass over the points serves many centres.
A pool of candidates is drawn from D as it stands, D_old. When its turn comes, candidate c counts
as a trial with chance D[c] / D_old[c], which makes it a draw from the present D (rejection
sampling). D never rises, so the pass notes only the few points within D_old of each candidate.
"""

from typing import NamedTuple

import numpy as np

from seqcrf.arrays import Floats, Ints, round_up
from seqcrf.kmeans.distances import (
    BLOCK,
    TILE,
    lanes_within,
    measure,
    new_tile,
    panels_of,
    sweep,
)
from seqcrf.native.bits import lowest_bit
from seqcrf.native.jit import inline, kernel
from seqcrf.native.workers import Workers
from seqcrf.progress import Bar

_POOL = 96  # candidates for each pass: whole panels of any width


class _Notes(NamedTuple):
    """For each block of points and each candidate, the points that it would bring closer."""

    counts: Ints  # (blocks, candidates)
    places: Ints  # (blocks, candidates, BLOCK): within the block
    squares: Floats  # the same shape


@kernel
def _note_closer(
    points: Floats,
    panels: Floats,
    D: Floats,
    notes: _Notes,
    rows: Ints,
    out: Floats,
    first: int,
    last: int,
) -> None:
    counts, places, squares = notes
    for base in range(first, last, BLOCK):
        block, count = base // BLOCK, min(BLOCK, last - base)
        for c in range(counts.shape[1]):
            counts[block, c] = 0
        for i in range(count):
            rows[i] = base + i
        for g in range(len(panels)):
            for start in range(0, count, TILE):
                measure(points, rows, start, count, panels[g], out)
                for t in range(min(TILE, count - start)):
                    closer = lanes_within(out, t, D[base + start + t])
                    while closer:
                        lane = lowest_bit(closer)
                        closer &= closer - 1
                        c = g * panels.shape[2] + lane
                        places[block, c, counts[block, c]] = start + t
                        squares[block, c, counts[block, c]] = out[t, lane]
                        counts[block, c] += 1


@inline
def _gain(D: Floats, notes: _Notes, c: int) -> float:
    """How far sum(D) would fall with candidate c as a centre."""
    counts, places, squares = notes
    gain = 0.0
    for block in range(len(counts)):
        for at in range(counts[block, c]):
            gain += max(D[block * BLOCK + places[block, c, at]] - squares[block, c, at], 0.0)
    return gain


@inline
def _adopt(D: Floats, notes: _Notes, c: int) -> None:
    counts, places, squares = notes
    for block in range(len(counts)):
        for at in range(counts[block, c]):
            i = block * BLOCK + places[block, c, at]
            D[i] = min(D[i], squares[block, c, at])


@kernel
def _choose(pool: Ints, bars: Floats, trials: int, D: Floats, notes: _Notes, chosen: Ints) -> int:
    """Fills `chosen` as far as the pool lasts, and returns how far. bars = uniform * D_old."""
    found, tried, best, best_gain = 0, 0, 0, -1.0
    for c in range(len(pool)):
        if found < len(chosen) and bars[c] < D[pool[c]]:
            gain = _gain(D, notes, c)
            if gain > best_gain:
                best, best_gain = c, gain
            tried += 1
            if tried == trials:
                _adopt(D, notes, best)
                chosen[found] = pool[best]
                found, tried, best_gain = found + 1, 0, -1.0
    return found


def _take_notes(points: Floats, pool: Ints, D: Floats, notes: _Notes, workers: Workers) -> None:
    panels = panels_of(points[pool])

    def visit(first: int, last: int) -> None:
        rows, out = np.empty(BLOCK, np.int64), new_tile(panels)
        _note_closer(points, panels, D, notes, rows, out, first, last)

    sweep(workers, visit, len(points), panels)


def seed_rows(
    points: Floats, k: int, trials: int, random: np.random.Generator, workers: Workers
) -> Ints:
    """The rows of the first k centres, or of all distinct points if there are fewer."""
    shape = round_up(len(points), BLOCK) // BLOCK, _POOL, BLOCK
    notes = _Notes(
        np.empty(shape[:2], np.int32), np.empty(shape, np.uint16), np.empty(shape, points.dtype)
    )
    D = np.full(len(points), np.finfo(points.dtype).max, points.dtype)
    chosen = np.empty(k, np.int64)
    pool = random.integers(len(points), size=1)
    _take_notes(points, pool, D, notes, workers)
    found = _choose(pool, np.zeros(1), 1, D, notes, chosen)
    with Bar("Seeding clusters", k) as bar:
        while found < k and (running := D.cumsum(dtype=np.float64))[-1] > 0:
            size = min(_POOL, 2 * trials * min(found, k - found))  # at first D goes stale quickly
            pool = running.searchsorted(random.random(size) * running[-1], side="right")
            _take_notes(points, pool, D, notes, workers)
            found += _choose(pool, random.random(size) * D[pool], trials, D, notes, chosen[found:])
            bar.update(found)
    return chosen[:found]
