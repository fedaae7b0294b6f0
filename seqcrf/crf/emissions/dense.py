"""The two matrix products of dense attributes X (tokens, d), whose weights are W (d, labels):

    scores += X W                        d loss / d W = X^T (d loss / d scores)

BLAS is not used: it would sum float32 in float32, in an order that its own threads can change.
"""

import numpy as np

from seqcrf.base.arrays import Floats, aligned_zeros, round_up
from seqcrf.native.jit import kernel
from seqcrf.native.simd.accumulators import BLOCK, add_numbers, add_vectors, block_of
from seqcrf.native.simd.prefetch import prefetch
from seqcrf.native.simd.vector import LANES64, load, load_widened, store, total

_RUN = 16  # tokens at a time; their gradient is summed in registers


@kernel
def _add_scores(X: Floats, tiles: Floats, scores: Floats) -> None:
    """tiles[b, k, j, lane] is W[k LANES64 + lane, b BLOCK + j]."""
    for first in range(0, len(X), _RUN):
        for b in range(len(tiles)):  # one block of weights stays in the cache for the whole run
            for t in range(first, min(first + _RUN, len(X))):
                sums = block_of(0.0)
                for k in range(tiles.shape[1]):
                    prefetch(X, (t + 2) * X.shape[1] + k * LANES64)
                    values = load_widened(X, (t, k * LANES64))
                    sums = add_vectors(sums, values, tiles, (b, k, 0, 0))
                for j in range(BLOCK):
                    scores[t, b * BLOCK + j] += total(sums[j])


@kernel
def _add_gradient(X: Floats, slopes: Floats, tiles: Floats) -> None:
    """tiles += X^T slopes, laid out as above."""
    for first in range(0, len(X), _RUN):
        for b in range(len(tiles)):
            for k in range(tiles.shape[1]):
                sums = block_of(0.0)
                for t in range(first, min(first + _RUN, len(X))):
                    prefetch(X, (t + _RUN) * X.shape[1] + k * LANES64)
                    values = load_widened(X, (t, k * LANES64))
                    sums = add_numbers(sums, values, slopes, (t, b * BLOCK))
                for j in range(BLOCK):
                    store(tiles, (b, k, j, 0), load(tiles, (b, k, j, 0)) + sums[j])


class DenseProducts:
    """Scores, and slopes by them, have rows of whole vectors."""

    def __init__(self, X: Floats, labels: int) -> None:
        self._shape = d, _ = X.shape[1], labels
        self._X = np.pad(X, ((0, 0), (0, -d % LANES64))) if d % LANES64 else X
        self._X = np.ascontiguousarray(self._X)
        self._padded = round_up(d, LANES64), round_up(labels, BLOCK)
        self._tiles = self._blank()

    def _blank(self) -> Floats:
        d, labels = self._padded
        return aligned_zeros((labels // BLOCK, d // LANES64, BLOCK, LANES64))

    def set_weights(self, W: Floats) -> None:
        padded = np.zeros(self._padded)
        padded[: len(W), : W.shape[1]] = W
        self._tiles[:] = padded.reshape(-1, LANES64, len(self._tiles), BLOCK).transpose(2, 0, 3, 1)

    def add_scores(self, tokens: slice, scores: Floats) -> None:
        _add_scores(self._X[tokens], self._tiles, scores)

    def gradient(self, tokens: slice, slopes: Floats) -> Floats:
        tiles, (d, labels) = self._blank(), self._shape
        _add_gradient(self._X[tokens], slopes, tiles)
        return tiles.transpose(1, 3, 0, 2).reshape(self._padded)[:d, :labels]
