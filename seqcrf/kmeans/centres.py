"""The nearest centre of each point, by measuring them all (De Vine et al., 3.2.4)."""

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.arrays import Floats, Ints
from seqcrf.errors import InputError
from seqcrf.kmeans.distances import (
    TILE,
    as_table,
    lanes_within,
    least_of,
    measure,
    new_tile,
    panels_of,
    points_per_call,
)
from seqcrf.native.bits import lowest_bit
from seqcrf.native.jit import kernel

_BATCH = 32 * TILE


@kernel
def _search(
    points: Floats, panels: Floats, rows: Ints, best: Floats, out: Floats, labels: Ints
) -> int:
    """Returns the first point that is at no finite distance from any centre, or -1."""
    for first in range(0, len(points), _BATCH):
        count = min(_BATCH, len(points) - first)
        for i in range(count):
            rows[i], best[i] = first + i, np.inf
        for g in range(len(panels)):
            for start in range(0, count, TILE):
                measure(points, rows, start, count, panels[g], out)
                for t in range(min(TILE, count - start)):
                    least = least_of(out, t)
                    if least < best[start + t]:
                        best[start + t] = least
                        lane = lowest_bit(lanes_within(out, t, least))
                        labels[first + start + t] = g * panels.shape[2] + lane
        for i in range(count):
            if best[i] == np.inf:
                return first + i
    return -1


class Centres:
    """Centres laid out once for many searches. Any number of threads may search at a time."""

    def __init__(self, centres: ArrayLike) -> None:
        self._panels = panels_of(as_table(centres, "centres"))

    def nearest(self, points: ArrayLike) -> Ints:
        """Each row's nearest centre, as int32; of equally near ones, the lowest number."""
        panels = self._panels
        d = panels.shape[1]
        table = np.ascontiguousarray(points, panels.dtype)
        if table.ndim != 2 or table.shape[1] != d:
            raise InputError(f"points have shape {table.shape}; pass rows of {d}, like the centres")
        if not table.flags.writeable:  # a read-only array would be compiled for anew
            table = table.copy()
        labels = np.empty(len(table), np.int32)
        rows, best = np.empty(_BATCH, np.int64), np.empty(_BATCH, panels.dtype)
        out, step = new_tile(panels), points_per_call(panels)
        for first in range(0, len(table), step):
            part = slice(first, first + step)
            bad = _search(table[part], panels, rows, best, out, labels[part])
            if bad >= 0:
                raise InputError(
                    f"row {first + bad} of the points holds NaN, infinity or a number too large "
                    "to square; mend or drop it"
                )
        return labels


def nearest(points: ArrayLike, centres: ArrayLike) -> Ints:
    """The number of the nearest centre for each row of `points`."""
    return Centres(centres).nearest(points)
