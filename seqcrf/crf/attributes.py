"""The tokens x attributes matrix, kept in factors so that shared work is done once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from seqcrf.base.arrays import Floats, Ints
from seqcrf.native.tables import KeyTable

Matrix: TypeAlias = sparse.csr_array

_ORDINARY = 10  # values up to this size need no scaling


@dataclass(frozen=True)
class Attributes:
    """X = direct + uses @ bundles.

    A bundle is a set of attributes that many tokens have together, such as all that follows from
    "the previous word is cystic". It is scored once, however many tokens use it.
    """

    direct: Matrix  # tokens x attributes
    uses: Matrix  # tokens x bundles
    bundles: Matrix  # bundles x attributes

    @classmethod
    def plain(cls, matrix: Matrix) -> "Attributes":
        direct = Matrix(matrix, dtype=np.float64)
        return cls(direct, Matrix((direct.shape[0], 0)), Matrix((0, direct.shape[1])))

    @property
    def count(self) -> int:
        return int(self.direct.shape[1])

    def flattened(self) -> Matrix:
        return self.direct + self.uses @ self.bundles

    def mapped(self, change: Callable[[Floats], Floats]) -> "Attributes":
        """The same entries, with change(values) for their values."""
        parts = (self.direct, self.uses, self.bundles)
        return Attributes(*(Matrix((change(m.data), m.indices, m.indptr), m.shape) for m in parts))

    def magnitudes(self) -> Floats:
        """Each attribute's mean absolute value, or 1 if that is less or all values are small."""
        parts = (self.direct, self.uses, self.bundles)
        if all(abs(part.data).max(initial=0) <= _ORDINARY for part in parts):
            return np.broadcast_to(1.0, self.count)
        everywhere = np.ones(self.direct.shape[0])
        sums, counts = (self.mapped(each).summed_by(everywhere) for each in (np.abs, np.ones_like))
        return np.maximum(sums / np.maximum(counts, 1), 1)

    def summed_by(self, weights: Matrix | Floats) -> Matrix | Floats:
        """weights @ X, for weights (anything x tokens)."""
        return weights @ self.direct + (weights @ self.uses) @ self.bundles

    def twins(self) -> Ints:
        """A number for each attribute, shared by those whose columns of X are the same.

        Columns are compared by two random projections; a false match has a chance of 2^-64.
        """
        probes = np.random.default_rng(0).integers(1, 2**32, (2, self.direct.shape[0]))
        first, second = (self.summed_by(probe.astype(float)).view(np.int64) for probe in probes)
        return KeyTable(first ^ second.byteswap()).numbers
