"""The optimiser's variables x, and the weights that they stand for: w = unit * x.

They differ in two ways, and neither moves the minimum. Attributes with identical columns have
equal weights there, so such twins share one variable. And the unit of a common attribute, or of
one with large values, is smaller, which evens out the curvature and saves iterations.
"""

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.chain import Chain
from seqcrf.crf.data import Data, Support
from seqcrf.native.tables import KeyTable

# A unit is (1 + count / _USUAL_COUNT) ** -_STRETCH. A stronger stretch costs iterations.
_STRETCH, _USUAL_COUNT = 0.15, 100


class Variables:
    """First those of the attributes, and then `pairs`, those of the transitions."""

    def __init__(self, data: Data, support: Support) -> None:
        self._family = family = data.attributes.twins().astype(np.int32)
        self._rules, self.transitions = data.rules, support.transitions
        # Families are numbered as first seen, so each one's first attribute sets a new record.
        self._leads = np.diff(np.maximum.accumulate(family), prepend=-1) > 0
        states = support.states[self._leads]
        self._bounds, self._column = states.indptr.astype(np.int32), states.indices.astype(np.int32)
        self.pairs = slice(states.nnz, None)
        columns = [np.eye(data.rules.labels), *([] if support.shared is None else [support.shared])]
        self._columns = Matrix(np.vstack(columns))  # the labels that each column adds to

        self.magnitudes = data.attributes.magnitudes()
        counts = np.concatenate([states.data, data.pair_counts()[support.transitions]])
        self.unit = (1 + counts / _USUAL_COUNT) ** -_STRETCH
        self.unit /= np.sqrt(self.twins())
        self.unit[: states.nnz] /= self.magnitudes[self._leads].repeat(np.diff(self._bounds))

    def __len__(self) -> int:
        return len(self.unit)

    def twins(self) -> Floats:
        """How many weights each variable stands for."""
        sizes = np.bincount(self._family).repeat(np.diff(self._bounds))
        return np.concatenate([sizes, np.ones(self.transitions.sum())])

    def effects(self) -> tuple[Matrix, Ints, Ints]:
        """An effect is one variable's addition to one label. Returns attributes x effects, in which
        the first twin adds for them all, and each effect's variable and label."""
        spread = self._columns[self._column]
        variable = np.arange(len(self._column), dtype=np.int32).repeat(np.diff(spread.indptr))
        spread.data *= (self.twins() * self.unit)[variable]
        bounds = spread.indptr[self._bounds[np.append(0, self._leads.cumsum())]]
        entries = (spread.data, np.arange(spread.nnz, dtype=bounds.dtype), bounds)
        return Matrix(entries, (len(self._leads), spread.nnz)), variable, spread.indices

    def chain(self, x: Floats) -> Chain:
        transitions = self._rules.transitions.copy()
        transitions[self.transitions] += x[self.pairs] * self.unit[self.pairs]
        return Chain(transitions, self._rules.edges)

    def states(self, x: Floats) -> Matrix:
        """attributes x labels"""
        entries = ((x * self.unit)[: len(self._column)], self._column, self._bounds)
        own = Matrix(entries, (len(self._bounds) - 1, self._columns.shape[0]))
        if self._columns.shape[0] > self._rules.labels:
            own = own @ self._columns
            own.sort_indices()
        return own[self._family]

    def nearest(self, states: Matrix, transitions: Floats) -> Floats:
        """The x of least penalty that comes closest to these weights, with twins averaged."""
        from scipy.sparse.linalg import lsqr

        labels, count = self._rules.labels, len(self._family)
        spread = self._columns[self._column].tocoo()
        family = self._bounds.searchsorted(spread.row, "right") - 1
        cells = KeyTable(family * labels + spread.col)
        sums = Matrix((np.ones(count), (self._family, np.arange(count)))) @ states
        weights = np.zeros(0)
        if spread.nnz:
            effects = Matrix((spread.data, (cells.numbers, spread.row)))
            weights = lsqr(effects, sums[np.divmod(cells.keys, labels)], atol=1e-12, btol=1e-12)[0]
        steps = np.nan_to_num(transitions[self.transitions], neginf=0)
        return np.concatenate([weights, steps]) / self.twins() / self.unit
