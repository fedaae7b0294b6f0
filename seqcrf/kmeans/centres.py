"""The nearest centre of points that were not clustered (De Vine et al., 3.2.4)."""

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.base.arrays import Ints
from seqcrf.base.errors import InputError
from seqcrf.kmeans.distances import as_table
from seqcrf.kmeans.lower_bounds import panels_of, points_per_call
from seqcrf.kmeans.search import search
from seqcrf.native.inputs import numbers


class Centres:
    """Centres laid out once for many searches. Any number of threads may search at a time."""

    def __init__(self, centres: ArrayLike) -> None:
        table, size = as_table(centres, "centres")
        self._panels = panels_of(table.copy(), size)

    def nearest(self, points: ArrayLike) -> Ints:
        """Each row's nearest centre, as int32; of equally near ones, the lowest number."""
        centres = self._panels.exact
        d = centres.shape[1]
        table = np.ascontiguousarray(numbers(points, "points"), centres.dtype)
        if table.ndim != 2 or table.shape[1] != d:
            raise InputError(f"points have shape {table.shape}; pass rows of {d}, like the centres")
        if not table.flags.writeable:  # a read-only array would be compiled for anew
            table = table.copy()
        near = np.empty((len(table), 1), np.int32)
        squares, step = np.full(near.shape, np.inf, table.dtype), points_per_call(self._panels)
        for first in range(0, len(table), step):
            run = slice(first, first + step)
            search(table[run], self._panels, near[run], squares[run])
        if len(table) and squares[row := squares.argmax(), 0] == np.inf:
            raise InputError(
                f"row {row} of the points holds NaN, infinity or a number too large to square; "
                "mend or drop it"
            )
        return near.ravel()


def nearest(points: ArrayLike, centres: ArrayLike) -> Ints:
    """The number of the nearest centre for each row of `points`."""
    return Centres(centres).nearest(points)
