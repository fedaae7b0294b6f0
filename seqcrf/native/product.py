"""The matrix product C = A B in float32, a register tile of 4 rows and 2 vectors at a time.

It is as fast as BLAS on small matrices. Unlike BLAS it starts no threads to compete with ours, and
sums each cell in one order, so a row of C has the same bits whatever rows are multiplied with it.
"""

import numpy as np

from seqcrf.base.arrays import Floats, aligned_zeros
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.prefetch import prefetch
from seqcrf.native.simd.vector import LANES32, Vector, fma, load, splat, store

STRIDE = 32  # B's width must be a multiple of it: two vectors, on any processor
_WIDTH = 2 * LANES32
_DEPTH, _HEIGHT = 256, 192  # of the block of A that stays in the cache


def zeros(*shape: int) -> Floats:
    return aligned_zeros(shape, np.float32)


@inline
def _get(matrix: Floats, row: int, column: int) -> tuple[Vector, Vector]:
    return load(matrix, (row, column)), load(matrix, (row, column + LANES32))


@inline
def _put(matrix: Floats, row: int, column: int, pair: tuple[Vector, Vector]) -> None:
    store(matrix, (row, column), pair[0])
    store(matrix, (row, column + LANES32), pair[1])


@inline
def _added(a: float, b: tuple[Vector, Vector], c: tuple[Vector, Vector]) -> tuple[Vector, Vector]:
    return fma(a, b[0], c[0]), fma(a, b[1], c[1])


@kernel
def _multiply(A: Floats, B: Floats, C: Floats, panel: Floats) -> None:
    """`panel` holds the strip of B that is in use. A tile that would pass A's end repeats a row."""
    end, zero = len(A) - 1, splat(np.float32(0))
    for k0 in range(0, len(B), _DEPTH):
        depth = min(_DEPTH, len(B) - k0)
        for i0 in range(0, len(A), _HEIGHT):
            for j in range(0, B.shape[1], _WIDTH):
                for k in range(depth):
                    prefetch(B, (k0 + k) * B.shape[1] + j + _WIDTH)
                    _put(panel, k, 0, _get(B, k0 + k, j))
                for i in range(i0, min(i0 + _HEIGHT, len(A)), 4):
                    p, q = np.uint64(i), np.uint64(min(i + 1, end))
                    r, s = np.uint64(min(i + 2, end)), np.uint64(min(i + 3, end))
                    for row in range(4):
                        prefetch(C, (i + row) * C.shape[1] + j + _WIDTH)
                    cp = cq = cr = cs = zero, zero
                    if k0:
                        cp, cq, cr, cs = _get(C, p, j), _get(C, q, j), _get(C, r, j), _get(C, s, j)
                    for k in range(depth):
                        b, at = _get(panel, k, 0), np.uint64(k0 + k)
                        cp, cq = _added(A[p, at], b, cp), _added(A[q, at], b, cq)
                        cr, cs = _added(A[r, at], b, cr), _added(A[s, at], b, cs)
                    _put(C, p, j, cp)
                    _put(C, q, j, cq)
                    _put(C, r, j, cr)
                    _put(C, s, j, cs)


class Multiplier:
    """Call it with A, which may be a transposed view, and B. Each thread needs its own."""

    def __init__(self) -> None:
        self._panel = zeros(_DEPTH, _WIDTH)

    def __call__(self, A: Floats, B: Floats, out: Floats | None = None) -> Floats:
        out = zeros(len(A), B.shape[1]) if out is None else out
        assert (*A.shape, B.shape[1]) == (len(out), len(B), out.shape[1])
        assert not B.shape[1] % STRIDE
        _multiply(A, B, out, self._panel)
        return out
