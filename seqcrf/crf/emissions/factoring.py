"""Finding bundles in a flat matrix: runs of entries that many tokens have together.

Feature code tends to write related attributes side by side: a word, its suffix, its case. So each
row is cut after any attribute that says little about the next one, having been followed by a great
many. A run that recurs often enough becomes a bundle. The product of the factors is the matrix
exactly, wherever the cuts fall; only speed depends on them.

An entry's symbol is 2 column + value, for a value of 0 or 1. Any other entry stays by itself.
"""

import numpy as np

from seqcrf.base.arrays import Bools, Ints, bounds_of, ranges
from seqcrf.crf.attributes import Attributes, Matrix
from seqcrf.native.jit import kernel
from seqcrf.native.tables import GOLDEN, StringTable

_MANY = 50  # of a sketch's 64 bits, which about 100 different followers set
_ROW_COST = 4  # of keeping a bundle's scores, in entries
_RUNS_AT_ONCE = 1 << 15  # keeps temporary arrays small


@kernel
def _sketch(rows: Ints, symbols: Ints, followers: Ints) -> None:
    """Set a bit in followers[a] for each symbol that follows a, except at the head of a row: the
    first entry, often a bias, joins what comes next."""
    for t in range(len(rows) - 1):
        for e in range(np.uint64(rows[t] + 1), np.uint64(max(rows[t + 1] - 1, 0))):
            bit = (np.uint64(symbols[e + np.uint64(1)]) * GOLDEN) >> np.uint64(58)
            followers[symbols[e]] |= np.uint64(1) << bit


@kernel
def _cut(rows: Ints, symbols: Ints, ends_run: Bools, cuts: Ints, token_runs: Ints) -> None:
    """Run r is the entries cuts[r] to cuts[r + 1], and token t's runs start at token_runs[t]."""
    runs, other = 0, len(ends_run) - 1
    for t in range(len(rows) - 1):
        for e in range(rows[t], rows[t + 1]):
            at = np.uint64(e)
            cuts[np.uint64(runs + 1)] = e + 1
            runs += e + 1 == rows[t + 1] or ends_run[symbols[at]] or symbols[e + 1] == other
        token_runs[t + 1] = runs


def factored(matrix: Matrix) -> Attributes:
    """The same entries, stored zeros among them. The matrix may have any numeric type."""
    numbers, cuts, token_runs = _runs(matrix)
    counts = np.zeros(numbers.max(initial=-1) + 1, np.int64)
    np.add.at(counts, numbers, 1)
    example = np.zeros(len(counts), np.int32)
    example[numbers] = np.arange(len(numbers), dtype=np.int32)
    sizes = cuts[example + 1] - cuts[example]
    worthwhile = counts * (sizes - 1) > sizes + _ROW_COST
    bundled = worthwhile[numbers]

    def rows_of(runs: Ints, bounds: Ints) -> Matrix:
        """Row i has the entries of runs[bounds[i]:bounds[i + 1]]."""
        lengths = cuts[runs + 1] - cuts[runs]
        entries = ranges(cuts[runs], lengths)
        starts = bounds_of(lengths)[bounds].astype(matrix.indptr.dtype)
        parts = (matrix.data[entries].astype(np.float64), matrix.indices[entries], starts)
        return Matrix(parts, (len(bounds) - 1, matrix.shape[1]))

    count, used = (
        int(worthwhile.sum()),
        np.cumsum(np.append(False, bundled), dtype=cuts.dtype)[token_runs],
    )
    bundle_of = worthwhile.cumsum(dtype=np.int32) - 1
    uses = (
        np.ones(used[-1], np.int8),
        bundle_of[numbers[bundled]],
        used.astype(matrix.indptr.dtype),
    )
    return Attributes(
        rows_of((~bundled).nonzero()[0], token_runs - used),
        Matrix(uses, (matrix.shape[0], count)),
        rows_of(example[worthwhile], np.arange(count + 1)),
    )


def _runs(matrix: Matrix) -> tuple[Ints, Ints, Ints]:
    """A number for each run, shared by those alike; then the bounds of runs, and of tokens."""
    rows, other = matrix.indptr.astype(np.int64), 2 * matrix.shape[1]
    symbols = matrix.indices.astype(np.uint32)
    symbols <<= 1
    symbols += matrix.data == 1
    symbols[matrix.data != matrix.data.astype(bool, copy=False)] = other
    followers = np.zeros(other + 1, np.uint64)
    _sketch(rows, symbols, followers)
    ends_run = np.unpackbits(followers.view(np.uint8)).reshape(-1, 64).sum(axis=1) >= _MANY
    ends_run[other] = True
    cuts, token_runs = (
        np.zeros(len(symbols) + 1, matrix.indptr.dtype),
        np.zeros(len(rows), np.int64),
    )
    _cut(rows, symbols, ends_run, cuts, token_runs)
    cuts = cuts[: token_runs[-1] + 1]

    table, numbers = StringTable(), np.empty(len(cuts) - 1, np.int32)
    for first in range(0, len(numbers), _RUNS_AT_ONCE):
        part = cuts[first : first + _RUNS_AT_ONCE + 1]
        numbers[first : first + _RUNS_AT_ONCE] = table.add(symbols, part[:-1], part[1:])
    return numbers, cuts, token_runs
