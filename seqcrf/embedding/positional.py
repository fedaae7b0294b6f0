"""Positional vectors, after Stratos, Collins and Hsu (ACL 2015): words lie close when the same
words stand at the same offsets from them. Skip-gram cannot tell left from right.

    n[w, (o, c)]  how often the common word c stands at offset o from the word w
    s = sqrt(n)
    m[w, j] = s[w, j] / sqrt(sum_j s[w, j] * (sum_w s[w, j]) ** 0.75)

The vectors are m's first left singular vectors, found by subspace iteration from a random start
(Halko, Martinsson and Tropp 2011).
"""

import numpy as np
from scipy import linalg, sparse

from seqcrf.base.arrays import Floats
from seqcrf.skipgram import BREAK
from seqcrf.skipgram.training import Text

DIM = 100
_OFFSETS = (-2, -1, 1, 2)
_CONTEXTS = 20_000
_SMOOTHING = 0.75
_BLOCK = 1 << 21  # tokens counted at a time
_MOST_BLOCKS = 25  # of a longer text, spread evenly, so that the counts fit in memory
_SPARE_DIMENSIONS = 20
_ITERATIONS = 3


def positional_vectors(text: Text, words: int, seed: int) -> Floats:
    """A row for each of the first `words` word numbers, which must go by falling count."""
    matrix = sparse.hstack([pair_counts(text, words, offset) for offset in _OFFSETS], "csr").sqrt()
    rows, columns = matrix.sum(axis=1), matrix.sum(axis=0) ** _SMOOTHING
    matrix.data /= np.sqrt(rows.repeat(np.diff(matrix.indptr)) * columns[matrix.indices])
    return _left_singular_vectors(matrix, seed)


def pair_counts(text: Text, words: int, offset: int) -> sparse.csr_array:
    """words x contexts. No pair reaches across a line break."""
    contexts, reach = min(words, _CONTEXTS), abs(offset)
    counts = sparse.csr_array((words, contexts), dtype=np.float32)
    for start in range(0, len(text), max(_BLOCK, len(text) // _MOST_BLOCKS)):
        block = text[start : start + _BLOCK + reach]
        word, context = (block[:-reach], block[reach:])[:: np.sign(offset)]
        kept = (word != BREAK) & (word < words) & (context != BREAK) & (context < contexts)
        if reach == 2:
            kept &= block[1:-1] != BREAK
        pairs, times = np.unique(word[kept] * contexts + context[kept], return_counts=True)
        places = tuple(each.astype(np.int32) for each in np.divmod(pairs, contexts))
        counts += sparse.csr_array((times.astype(np.float32), places), counts.shape)
    return counts


def _left_singular_vectors(matrix: sparse.csr_array, seed: int) -> Floats:
    size = (matrix.shape[0], min(DIM + _SPARE_DIMENSIONS, matrix.shape[0]))
    basis = np.random.default_rng(seed).standard_normal(size, np.float32)
    for _ in range(_ITERATIONS):
        basis = linalg.qr(matrix @ (matrix.T @ basis), mode="economic", check_finite=False)[0]
    image = matrix.T @ basis
    return basis @ np.linalg.eigh(image.T @ image)[1][:, : -DIM - 1 : -1]
