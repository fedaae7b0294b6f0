"""The tokens x attributes matrix, kept in factors so that shared work is done once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.crf.checks import check_finite, described
from seqcrf.native.inputs import numbers

Matrix: TypeAlias = sparse.csr_array  # noqa: UP040  (it is called too)

_ORDINARY = 10  # values up to this size need no scaling


def check_matrix(name: str, matrix: Matrix, shape: tuple[int, ...]) -> None:
    """SciPy takes a matrix's three arrays on trust, and so do kernels."""
    if (
        not isinstance(matrix, sparse.csr_array)
        or matrix.shape != shape
        or matrix.dtype.kind not in "biuf"
    ):
        raise InputError(f"`{name}` must be a csr_array of real numbers, of shape {shape}")
    columns = matrix.indices
    outside = len(columns) and not 0 <= columns.min() <= columns.max() < shape[1]
    if outside or (np.diff(matrix.indptr) < 0).any():
        raise InputError(f"`{name}` has an entry outside its shape {shape}; mend its indices")
    check_finite(name, matrix.data)


@dataclass(frozen=True)
class Attributes:
    """X = direct + uses @ bundles, and then the columns of `dense`, if any.

    A bundle is a set of attributes that many tokens have together, such as all that follows from
    "the previous word is cystic". It is scored once, however many tokens use it.
    """

    direct: Matrix  # tokens x attributes
    uses: Matrix  # tokens x bundles
    bundles: Matrix  # bundles x attributes
    dense: Floats | None = None  # float32 (tokens, d); unless said, methods leave these out

    def __post_init__(self) -> None:
        for name in "direct", "uses", "bundles":
            if not isinstance(part := getattr(self, name), sparse.csr_array) or part.ndim != 2:
                raise InputError(
                    f"`{name}` is {described(part)}; give a 2-D csr_array, or use Attributes.plain"
                )
        (tokens, count), dense = self.direct.shape, self.dense
        if (*self.uses.shape, count) != (tokens, *self.bundles.shape):
            raise InputError(
                "direct must be tokens x attributes, uses tokens x bundles, and bundles bundles x "
                "attributes"
            )
        if dense is not None and not (
            isinstance(dense, np.ndarray) and dense.dtype == np.float32 and dense.ndim == 2
            and len(dense) == tokens and dense.shape[1]
        ):  # fmt: skip
            raise InputError(f"`dense` is {described(dense)}; give float32, a row for each token")

    def check_entries(self) -> None:
        for name in "direct", "uses", "bundles":
            check_matrix(name, getattr(self, name), getattr(self, name).shape)
        if self.dense is not None:
            check_finite("dense", self.dense)

    @classmethod
    def plain(cls, matrix: Matrix) -> Attributes:
        given = matrix if sparse.issparse(matrix) else numbers(matrix, "the matrix")
        if given.ndim != 2 or given.dtype.kind not in "biuf":
            raise InputError(f"the matrix has shape {given.shape}; give real tokens x attributes")
        direct = Matrix(given, dtype=np.float64)
        return cls(direct, Matrix((direct.shape[0], 0)), Matrix((0, direct.shape[1])))

    @property
    def sparse_count(self) -> int:
        return int(self.direct.shape[1])

    @property
    def count(self) -> int:
        """Of all the attributes, sparse and dense."""
        return self.sparse_count + (0 if self.dense is None else self.dense.shape[1])

    def flattened(self) -> Matrix:
        """The whole of X."""
        held = self.direct + self.uses @ self.bundles
        return held if self.dense is None else sparse.hstack([held, Matrix(self.dense)], "csr")

    def mapped(self, change: Callable[[Floats], Floats]) -> Attributes:
        """The same entries, with change(values) for their values."""
        parts = (self.direct, self.uses, self.bundles)
        return Attributes(*(Matrix((change(m.data), m.indices, m.indptr), m.shape) for m in parts))

    def magnitudes(self) -> Floats:
        """Each attribute's mean absolute value, or 1 if that is less or all values are small."""
        parts = (self.direct, self.uses, self.bundles)
        if all(abs(part.data).max(initial=0) <= _ORDINARY for part in parts):
            return np.broadcast_to(1.0, self.sparse_count)
        everywhere = np.ones(self.direct.shape[0])
        sums, counts = (self.mapped(each).summed_by(everywhere) for each in (np.abs, np.ones_like))
        return np.maximum(sums / np.maximum(counts, 1), 1)

    def summed_by(self, weights: Matrix | Floats) -> Matrix | Floats:
        """weights @ X, for weights (anything x tokens)."""
        return weights @ self.direct + (weights @ self.uses) @ self.bundles

    def fingerprints(self) -> Ints:
        """Two random projections of each column. Unlike columns match with a chance of 2^-64."""
        probes = np.random.default_rng(0).integers(1, 2**32, (2, self.direct.shape[0]))
        first, second = (self.summed_by(probe.astype(float)).view(np.int64) for probe in probes)
        return first ^ second.byteswap()
