"""From weights to token scores, and from token marginals back to the gradient.

Both are sparse products with one table, which has a column per label and three levels of rows:

    common attributes | bundles | tokens

A row is the sum of some earlier rows (`links`), plus single weights in single cells (`cells`).
A common attribute is added as a whole row, in vectors; a rare one, with its one or two labels,
goes straight into cells. The way back runs the same two kernels on the transposes. Each number
is summed by one thread in a fixed order, so the thread count changes nothing.
"""

from itertools import pairwise

import numpy as np
from scipy import sparse

from seqcrf.arrays import Floats, Ints, aligned_zeros, owners_of, round_up
from seqcrf.crf.attributes import Attributes, Matrix, one_hot
from seqcrf.native.jit import kernel
from seqcrf.native.simd import LANES64, fma, load, splat, store
from seqcrf.native.workers import Workers

# In units of adding one cell: adding a vector, and writing a row out.
_VECTOR_COST, _ROW_COST = 1.0, 8.0
_THREADED_WORK = 30_000


@kernel
def add_rows(
    target: Floats, source: Floats, bounds: Ints, rows: Ints, values: Floats, first: int, last: int
) -> None:
    """target[i] = sum of values[e] source[rows[e]] over row i's entries. No values means all 1."""
    for i in range(first, last):
        start, end = bounds[i], bounds[i + 1]
        for column in range(0, target.shape[1], LANES64):
            row = splat(0.0)
            if len(values):
                for e in range(start, end):
                    row = fma(values[np.uint64(e)], load(source, (rows[np.uint64(e)], column)), row)
            else:
                for e in range(start, end):
                    row += load(source, (rows[np.uint64(e)], column))
            store(target, (i, column), row)


@kernel
def _add_cells(target: Floats, to: Ints, source: Floats, origin: Ints, values: Floats) -> None:
    for e in range(len(values)):
        target[to[e]] += values[e] * source[origin[e]]


class _Links:
    def __init__(self, matrix: Matrix) -> None:
        self.bounds = matrix.indptr.astype(np.int64)
        values = np.zeros(0) if (matrix.data == 1).all() else matrix.data
        self._entries = (self.bounds, matrix.indices.astype(np.uint32), values)

    def add(self, table: Floats, first: int, last: int) -> None:
        add_rows(table, table, *self._entries, first, last)


class _Cells:
    """Single additions, sorted so that those of item i are bounds[i] to bounds[i + 1]."""

    def __init__(self, bounds: Ints, to: Ints, origin: Ints, values: Floats) -> None:
        self.bounds, self._values = bounds, values
        self._to, self._origin = to.astype(np.uint32), origin.astype(np.uint32)

    def add(self, target: Floats, source: Floats, first: int, last: int) -> None:
        part = slice(self.bounds[first], self.bounds[last])
        _add_cells(target, self._to[part], source, self._origin[part], self._values[part])


def _shares(work: Ints, first: int, last: int, threads: int) -> list[int]:
    """Cuts of first..last into ranges of like cost, where work[i] is the cost of all before i."""
    work = work[first : last + 1] + 2 * np.arange(last - first + 1)
    count = int(np.clip((work[-1] - work[0]) // _THREADED_WORK, 1, threads))
    inner = work.searchsorted(np.linspace(work[0], work[-1], count + 1)[1:-1])
    return [first, *(first + inner).tolist(), last]


class Design:
    """`owners` (attributes x weights) says what each weight multiplies, and `spread` (weights x
    labels) which scores the product goes to."""

    def __init__(
        self, attributes: Attributes, owners: Matrix, spread: Matrix, workers: Workers
    ) -> None:
        width = round_up(spread.shape[1], LANES64)
        # An effect is one weight's addition to one label.
        weight_of, label_of = owners_of(spread.indptr), spread.indices
        effects = Matrix(
            (spread.data, np.arange(spread.nnz), spread.indptr),
            (len(spread.indptr) - 1, spread.nnz),
        )
        links, cells, levels = _lay_out(attributes, owners @ effects, width // LANES64)
        self._workers = workers
        self._table = aligned_zeros((links.shape[0], width))
        self._flat = self._table.reshape(-1)
        self.tokens = self._table[levels[2] :]

        self._links, self._back_links = _Links(links), _Links(links.T.tocsr())
        places = owners_of(cells.indptr) * width + label_of[cells.indices]
        self._cells = _Cells(cells.indptr, places, weight_of[cells.indices], cells.data)
        back = cells.T.tocsr()
        effect, by_weight = owners_of(back.indptr), back.indptr[spread.indptr]
        places = back.indices.astype(np.int64) * width + label_of[effect]
        self._back_cells = _Cells(by_weight, weight_of[effect], places, back.data)

        threads, work = workers.threads, self._links.bounds * (width // LANES64) + cells.indptr
        self._up = [_shares(work, *level, threads) for level in pairwise(levels)]
        work = self._back_links.bounds * (width // LANES64)
        self._down = [_shares(work, *level, threads) for level in pairwise(levels[:3])][::-1]
        self._out = _shares(by_weight, 0, spread.shape[0], threads)

    def score(self, weights: Floats) -> None:
        """Fill `tokens` with each label's score at each token."""

        def fill(cuts: list[int], first: int, last: int) -> None:
            self._links.add(self._table, cuts[first], cuts[last])
            self._cells.add(self._flat, weights, cuts[first], cuts[last])

        for cuts in self._up:
            self._workers.split(fill, len(cuts) - 1, cuts)

    def add_gradient(self, gradient: Floats) -> None:
        """Given d loss / d score in `tokens`, add d loss / d weight to `gradient`."""

        def collect(cuts: list[int], first: int, last: int) -> None:
            self._back_links.add(self._table, cuts[first], cuts[last])

        def finish(first: int, last: int) -> None:
            self._back_cells.add(gradient, self._flat, self._out[first], self._out[last])

        for cuts in self._down:
            self._workers.split(collect, len(cuts) - 1, cuts)
        self._workers.split(finish, len(self._out) - 1)


def _lay_out(
    attributes: Attributes, owners: Matrix, vectors: int
) -> tuple[Matrix, Matrix, list[int]]:
    """The links (rows x rows), the cells (rows x effects) and the first row of each level."""
    holders = sparse.vstack([attributes.bundles, attributes.direct], format="csr")
    uses = np.bincount(holders.indices, minlength=attributes.count)
    as_cells = uses * np.diff(owners.indptr)
    common = as_cells > (uses * _VECTOR_COST + _ROW_COST) * vectors
    bundles, tokens = attributes.bundles.shape[0], attributes.direct.shape[0]
    levels = np.cumsum([0, common.sum(), bundles, tokens]).tolist()

    uses_rows = sparse.vstack([Matrix((bundles, bundles)), attributes.uses], format="csr")
    links = sparse.hstack([holders[:, common.nonzero()[0]], uses_rows], format="csr")
    links = sparse.vstack([Matrix((levels[1], levels[2])), links], format="csr")
    links.resize(levels[3], levels[3])
    rare = sparse.diags_array((~common).astype(float), format="csr") @ owners
    own_rows = one_hot(common.nonzero()[0], attributes.count) @ owners
    return links, sparse.vstack([own_rows, holders @ rare], format="csr"), levels
