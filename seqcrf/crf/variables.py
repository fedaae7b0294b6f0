"""The optimiser's variables x, and the weights that they stand for: w = unit * x.

They differ in two ways, and neither moves the minimum. Attributes with identical columns have
equal weights there, so such twins share one variable. And the unit of a common attribute, or of
one with large values, is smaller, which evens out the curvature and saves iterations.
"""

import numpy as np

from seqcrf.arrays import Floats, owners_of
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.chain import Chain
from seqcrf.crf.data import Data, Support
from seqcrf.native.tables import KeyTable

# A unit is (1 + count / _USUAL_COUNT) ** -_STRETCH. A stronger stretch costs iterations.
_STRETCH, _USUAL_COUNT = 0.15, 100


class Variables:
    """First those of the attributes, and then `pairs`, those of the transitions."""

    def __init__(self, data: Data, support: Support) -> None:
        family = data.attributes.twins()
        sizes = np.bincount(family)
        self._family, self._rules, self.transitions = family, data.rules, support.transitions
        # Families are numbered as first seen, so each one's first attribute sets a new record.
        (self._leaders,) = np.diff(np.maximum.accumulate(family), prepend=-1).nonzero()
        self._states = states = support.states[self._leaders]
        self.pairs, self._owner = slice(states.nnz, None), owners_of(states.indptr)
        columns = [np.eye(data.rules.labels), *([] if support.shared is None else [support.shared])]
        self._columns, owner = Matrix(np.vstack(columns)), self._owner
        self.spread = self._columns[states.indices]  # variables x the labels that each adds to

        pair_counts = data.pair_counts()[support.transitions]
        single = np.ones(len(pair_counts))
        counts = np.concatenate([states.data, pair_counts])
        self.magnitudes = data.attributes.magnitudes()
        magnitudes = np.concatenate([self.magnitudes[self._leaders[owner]], single])
        self.twins = np.concatenate([sizes[owner], single])
        self.unit = (1 + counts / _USUAL_COUNT) ** -_STRETCH / np.sqrt(self.twins) / magnitudes

        # attributes x variables: the first twin adds to the scores for them all.
        factors = (self.twins * self.unit)[: states.nnz]
        places = (self._leaders[owner], np.arange(states.nnz))
        self.owners = Matrix((factors, places), shape=(data.attributes.count, states.nnz))

    def __len__(self) -> int:
        return len(self.unit)

    def chain(self, x: Floats) -> Chain:
        transitions = self._rules.transitions.copy()
        transitions[self.transitions] += x[self.pairs] * self.unit[self.pairs]
        return Chain(transitions, self._rules.edges)

    def states(self, x: Floats) -> Matrix:
        """attributes x labels"""
        states, weights = self._states, (x * self.unit)[: self._states.nnz]
        own = Matrix((weights, states.indices, states.indptr), shape=states.shape)
        if self._columns.shape[0] > self._rules.labels:
            own = own @ self._columns
            own.sort_indices()
        return own[self._family]

    def nearest(self, states: Matrix, transitions: Floats) -> Floats:
        """The x of least penalty that comes closest to these weights, with twins averaged."""
        from scipy.sparse.linalg import lsqr

        labels, spread, count = self._rules.labels, self.spread, len(self._family)
        variable = owners_of(spread.indptr)
        cells = KeyTable(self._owner[variable] * labels + spread.indices)
        sums = Matrix((np.ones(count), (self._family, np.arange(count)))) @ states
        weights = np.zeros(0)
        if spread.nnz:
            effects = Matrix((spread.data, (cells.numbers, variable)))
            weights = lsqr(effects, sums[np.divmod(cells.keys, labels)], atol=1e-12, btol=1e-12)[0]
        steps = np.nan_to_num(transitions[self.transitions], neginf=0)
        return np.concatenate([weights, steps]) / self.twins / self.unit
