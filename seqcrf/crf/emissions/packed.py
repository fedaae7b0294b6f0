"""A sparse matrix of weights packed into vectors, and the token scores that it gives.

The online trainers change such weights in place, and the estimator predicts from them.
"""

import numpy as np
from scipy import sparse

from seqcrf.base.arrays import Floats, Ints, aligned_zeros, bounds_of, owners_of
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.vector import LANES64, fma, load, store

Rows = tuple[Ints, Ints, Floats]  # a CSR matrix's bounds, columns and values
Directory = tuple[Ints, Ints]  # a Packing's bounds and first labels


class Packing:
    """Where a matrix's entries go. A block is a run of eight labels that holds any.

    Row a has the blocks bounds[a] to bounds[a + 1], and block b starts at label first[b].
    """

    def __init__(self, matrix: sparse.csr_array) -> None:
        """`matrix` has sorted indices. Its e-th entry goes to weights[places[e]]."""
        owners, labels = owners_of(matrix.indptr), matrix.indices
        run, lane = np.divmod(labels, LANES64)
        opens = (np.diff(owners, prepend=-1) != 0) | (np.diff(run, prepend=-1) != 0)
        bounds = bounds_of(np.bincount(owners[opens], minlength=matrix.shape[0]))
        self.directory = bounds.astype(np.uint32), (run[opens] * LANES64).astype(np.uint32)
        self.places = (opens.cumsum() - 1) * LANES64 + lane

    def spread(self, values: Floats | float) -> Floats:
        """The blocks end to end, with these values for the entries and 0 between them."""
        weights = aligned_zeros((len(self.directory[1]) * LANES64,))
        weights[self.places] = values
        return weights


@inline
def score(
    tokens: Rows, start: int, length: int, directory: Directory, weights: Floats, scale: float,
    scores: Floats,
) -> None:  # fmt: skip
    """scores[t] = scale sum of value weights[column], over the entries of token start + t."""
    (rows, columns, values), (bounds, first) = tokens, directory
    for t in range(length):
        for j in range(0, scores.shape[1], LANES64):
            store(scores, (t, j), 0.0)
        for e in range(np.uint64(rows[start + t]), np.uint64(rows[start + t + 1])):
            if columns[e] >= 0:
                a, value = np.uint32(columns[e]), values[e] * scale
                for b in range(bounds[a], bounds[a + np.uint32(1)]):
                    at = (t, first[b])
                    store(scores, at, fma(value, load(weights, b * LANES64), load(scores, at)))


@kernel
def score_all(
    rows: Ints, columns: Ints, values: Floats, bounds: Ints, first: Ints, weights: Floats,
    scores: Floats,
) -> None:  # fmt: skip
    """Fill scores (tokens, width). A negative column is an attribute with no weights."""
    score((rows, columns, values), 0, len(scores), (bounds, first), weights, 1.0, scores)
