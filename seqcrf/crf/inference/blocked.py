"""A labels x labels matrix, cut into blocks of columns so that forbidden transitions cost nothing.

With many kinds of mention, nearly three in four are forbidden. Columns with as many allowed rows
are put side by side, and each block lists the rows that any of its columns allows.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Bools, Floats, Ints, round_up
from seqcrf.native.simd.accumulators import BLOCK


class BlockedMatrix(NamedTuple):
    values: Floats  # (blocks, labels, BLOCK): [b, i, k] is the matrix at i and columns[b, k]
    columns: Ints  # (blocks, BLOCK); those past the last label are padding
    rows: Ints  # (blocks, labels), of which block b's first counts[b] are allowed
    counts: Ints


def in_blocks(matrix: Floats, allowed: Bools) -> BlockedMatrix:
    columns, rows, counts = _layout(allowed.tobytes(), len(allowed))
    values = matrix.take(columns, axis=1, mode="clip").swapaxes(0, 1).copy()
    return BlockedMatrix(values, columns, rows, counts)


@lru_cache(4)
def _layout(flags: bytes, labels: int) -> tuple[Ints, Ints, Ints]:
    """Training makes a new matrix at every iteration, always with the same cells allowed."""
    allowed = np.zeros((labels, round_up(labels, BLOCK)), bool)
    allowed[:, :labels] = np.frombuffer(flags, bool).reshape(labels, labels)
    columns = np.argsort(-allowed.sum(axis=0), kind="stable").reshape(-1, BLOCK)
    needed = allowed[:, columns].any(axis=2).T
    rows = np.argsort(~needed, axis=1, kind="stable")
    return columns.astype(np.uint32), rows.astype(np.uint32, order="C"), needed.sum(axis=1)
