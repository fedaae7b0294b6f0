"""Finding bundles in a flat matrix: runs of entries that many tokens have together.

Feature code tends to write related attributes side by side: a word, its suffix, its case. So each
row is cut after any attribute that says little about the next one, having been followed by a great
many. A run that recurs often enough becomes a bundle. The product of the factors is the matrix
exactly, wherever the cuts fall; only speed depends on them.

An entry's symbol is 2 column, plus 1 if its value is 1. Entries with values other than 0 and 1,
such as a word's vector, make runs of their own, which are cut only at their ends.
"""

import numpy as np

from seqcrf.base.arrays import Bools, Ints, bounds_of, ranges
from seqcrf.crf.attributes import Attributes, Matrix
from seqcrf.native.jit import kernel
from seqcrf.native.tables import GOLDEN, KeyTable, StringTable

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
def _cut(
    rows: Ints, symbols: Ints, real: Bools, ends_run: Bools, cuts: Ints, token_runs: Ints
) -> None:
    """Run r is the entries cuts[r] to cuts[r + 1], and token t's runs start at token_runs[t]."""
    runs = 0
    for t in range(len(rows) - 1):
        for e in range(rows[t], rows[t + 1]):
            at = np.uint64(e)
            cuts[np.uint64(runs + 1)] = e + 1
            ends = ends_run[symbols[at]] and not real[at]
            runs += e + 1 == rows[t + 1] or ends or real[at] != real[e + 1]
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
    rows = matrix.indptr.astype(np.int64)
    symbols = matrix.indices.astype(np.uint32)
    symbols <<= 1
    symbols += matrix.data == 1
    real = matrix.data != matrix.data.astype(bool, copy=False)
    followers = np.zeros(2 * matrix.shape[1], np.uint64)
    _sketch(rows, symbols, followers)
    ends_run = np.unpackbits(followers.view(np.uint8)).reshape(-1, 64).sum(axis=1) >= _MANY
    cuts, token_runs = (
        np.zeros(len(symbols) + 1, matrix.indptr.dtype),
        np.zeros(len(rows), np.int64),
    )
    _cut(rows, symbols, real, ends_run, cuts, token_runs)
    cuts = cuts[: token_runs[-1] + 1]
    numbers = _numbered(symbols, cuts[:-1], cuts[1:])
    if len(own := real[cuts[:-1]].nonzero()[0]):  # these are alike only if their values are too
        halves = np.ascontiguousarray(matrix.data, np.float64).view(np.uint32)
        starts, ends = (2 * cuts[own + step].astype(np.int64) for step in (0, 1))
        both = numbers[own].astype(np.int64) << 32 | _numbered(halves, starts, ends)
        numbers[own] = numbers.max() + 1 + KeyTable(both).numbers
    return numbers, cuts, token_runs


def _numbered(symbols: Ints, starts: Ints, ends: Ints) -> Ints:
    table, numbers = StringTable(), np.empty(len(starts), np.int32)
    for first in range(0, len(numbers), _RUNS_AT_ONCE):
        part = slice(first, first + _RUNS_AT_ONCE)
        numbers[part] = table.add(symbols, starts[part], ends[part])
    return numbers
