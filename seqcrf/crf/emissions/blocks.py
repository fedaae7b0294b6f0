"""A block of rows of label scores, each the sum of rows of a table (`links`) and of single
weights in single cells (`cells`). The way back, for the gradient, reverses the same two sums.

On the way back every addend is first rounded to a multiple of one tiny power of two. Sums of such
numbers are exact, so their order, and with it the number of threads, changes nothing.
"""

import math

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.crf.attributes import Matrix
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.prefetch import prefetch
from seqcrf.native.simd.vector import LANES64, Vector, fma, load, splat, store

Links = tuple[Ints, Ints, Floats]  # bounds, rows of the table, and values or none for all 1
Cells = tuple[Ints, Ints, Floats]  # places in the flattened block, weights, and values

_AHEAD = np.uint64(24)  # links


def rounder_for(largest_sum: float) -> float:
    """The r for which (x + r) - r rounds x just enough to make sums up to this size exact."""
    return 3.0 * 2.0 ** math.frexp(largest_sum)[1]


@inline
def _row(table: Floats, rows: Ints, e: int, j: int) -> Vector:
    """Link e's row, from column j on. Rows lie all over memory, so a later one is prefetched."""
    prefetch(table, rows[e + _AHEAD] * table.shape[1] + j)
    return load(table, (rows[e], j))


@kernel
def _fill(
    block: Floats, flat: Floats, table: Floats, links: Links, weights: Floats, cells: Cells
) -> None:
    bounds, rows, values = links
    for i in range(len(block)):
        entries = range(np.uint64(bounds[i]), np.uint64(bounds[i + 1]))
        for j in range(0, block.shape[1], LANES64):
            row = splat(0.0)
            if len(values):
                for e in entries:
                    row = fma(values[e], _row(table, rows, e, j), row)
            else:
                for e in entries:
                    row += _row(table, rows, e, j)
            store(block, (i, j), row)
    places, which, values = cells
    for e in range(len(places)):
        flat[places[e]] += values[e] * weights[which[e]]


@kernel
def _pass_back(
    block: Floats, flat: Floats, table: Floats, links: Links, gradient: Floats, cells: Cells,
    rounder: float,
) -> None:  # fmt: skip
    bounds, rows, values = links
    for i in range(len(block)):
        entries = range(np.uint64(bounds[i]), np.uint64(bounds[i + 1]))
        for j in range(0, block.shape[1], LANES64):
            row = load(block, (i, j))
            if len(values):
                for e in entries:
                    part = fma(values[e], row, rounder) - rounder
                    store(table, (rows[e], j), _row(table, rows, e, j) + part)
            else:
                part = (row + rounder) - rounder
                for e in entries:
                    store(table, (rows[e], j), _row(table, rows, e, j) + part)
    places, which, values = cells
    for e in range(len(places)):
        gradient[which[e]] += (values[e] * flat[places[e]] + rounder) - rounder


class Block:
    """`links` is rows x the table's rows."""

    def __init__(self, links: Matrix, cells: Cells) -> None:
        self.rows = int(links.shape[0])
        values = np.zeros(0) if (links.data == 1).all() else links.data
        rows = np.pad(links.indices.astype(np.uint32), (0, int(_AHEAD)))
        self._links = (links.indptr.astype(np.uint32), rows, values)
        self._cells = (cells[0].astype(np.uint32), cells[1].astype(np.uint32), cells[2])

    def fill(self, block: Floats, table: Floats, weights: Floats) -> None:
        _fill(block, block.reshape(-1), table, self._links, weights, self._cells)

    def pass_back(self, block: Floats, table: Floats, gradient: Floats, rounder: float) -> None:
        """Given d loss / d block, add to d loss / d table and to d loss / d weights."""
        _pass_back(block, block.reshape(-1), table, self._links, gradient, self._cells, rounder)
