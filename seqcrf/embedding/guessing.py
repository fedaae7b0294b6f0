"""Vectors for unknown words, guessed from their spelling by ridge regression.

    X[w, g] = 1 / sqrt(n_w)  for each of the n_w character n-grams g of the word w
    G = argmin |X G - V|^2 + |G|^2,  for the known words' vectors V

A guess is the sum of the word's rows of G, at length 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
lazy from scipy.sparse import csr_array  # slow to import, and tagging does without it

from seqcrf.base.arrays import Floats, Ints, ranges
from seqcrf.native.tables import Slices, StringTable, packed
from seqcrf.text.normalise import normalise

_SIZES = np.array([3, 4, 5])
_LONGEST_WORD = 40  # characters that are looked at
LEAST_WORDS = 10  # that must hold an n-gram, so that none can stand for one word
_ITERATIONS = 12
_AT_ONCE = 2048  # words


def _ngrams(words: Sequence[str]) -> tuple[Slices, Ints]:
    """Those of each "<word>", and the word that each is of."""
    characters, starts, ends = packed([f"<{normalise(word)[:_LONGEST_WORD]}>" for word in words])
    counts = np.maximum((ends - starts)[:, None] + 1 - _SIZES, 0)
    firsts = ranges(starts.repeat(len(_SIZES)), counts.ravel())
    sizes = np.tile(_SIZES, len(words)).repeat(counts.ravel())
    return Slices(characters, firsts, firsts + sizes), np.arange(len(words)).repeat(counts.sum(1))


@dataclass(eq=False)
class Guesser:
    ngrams: list[str] = field(repr=False)
    matrix: Floats  # G, in float16

    @cached_property
    def _table(self) -> StringTable:
        return StringTable(self.ngrams)

    def __call__(self, words: Sequence[str]) -> Floats:
        """A row of zeros for a word with no known n-gram."""
        guesses = np.zeros((len(words), self.matrix.shape[1]), np.float32)
        for at in range(0, len(words), _AT_ONCE):
            ngrams, owners = _ngrams(words[at : at + _AT_ONCE])
            rows = self._table.find(*ngrams)
            known, firsts = np.unique(owners[rows >= 0], return_index=True)
            guesses[at + known] = np.add.reduceat(self.matrix[rows[rows >= 0]], firsts, 0, "f")
        return guesses / np.maximum(np.linalg.norm(guesses, axis=1, keepdims=True), 1e-30)

    def within(self, words: Sequence[str]) -> Guesser:
        """With no n-grams but those of these words."""
        rows = np.setdiff1d(self._table.find(*_ngrams(words)[0]), [-1])
        return Guesser([self.ngrams[row] for row in rows.tolist()], self.matrix[rows])


def fit_guesser(words: Sequence[str], vectors: Floats) -> Guesser:

    (ngrams, owners), table = _ngrams(words), StringTable()
    numbers = table.add(*ngrams)
    X = csr_array((np.ones(len(owners), np.float32), (owners, numbers)), (len(words), len(table)))
    strings = table.strings()
    common = np.flatnonzero(np.bincount(X.indices) >= LEAST_WORDS).tolist()
    common.sort(key=strings.__getitem__)
    X = X[:, common]
    X.data /= np.sqrt(X.sum(axis=1).repeat(np.diff(X.indptr)))
    targets = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    return Guesser([strings[each] for each in common], _ridge(X, targets).astype(np.float16))


def _ridge(X: csr_array, Y: Floats) -> Floats:
    """Conjugate gradients on (X'X + I) G = X'Y, for all columns at once, scaled by the diagonal."""
    diagonal, residual = (X * X).sum(axis=0)[:, None] + 1, X.T @ Y
    G, direction = np.zeros_like(residual), residual / diagonal
    size = (residual * direction).sum(axis=0)
    for _ in range(_ITERATIONS):
        image = X.T @ (X @ direction) + direction
        step = size / np.maximum((direction * image).sum(axis=0), 1e-30)
        G += step * direction
        residual -= step * image
        scaled, before = residual / diagonal, np.maximum(size, 1e-30)
        size = (residual * scaled).sum(axis=0)
        direction = scaled + size / before * direction
    return G
