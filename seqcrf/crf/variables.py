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

STRETCH = (0.25, 300.0, 0)


class Variables:
    """First those of the attributes, and then `pairs`, those of the transitions."""

    def __init__(self, data: Data, support: Support) -> None:
        family = data.attributes.twins()
        sizes = np.bincount(family)
        self._family, self._rules, self.transitions = family, data.rules, support.transitions
        # Families are numbered as first seen, so each one's first attribute sets a new record.
        (self._leaders,) = np.diff(np.maximum.accumulate(family), prepend=-1).nonzero()
        self._states = states = support.states[self._leaders]
        self.labels, self.pairs = states.indices, slice(states.nnz, None)
        self._owner = owner = owners_of(states.indptr)

        pair_counts = data.pair_counts()[support.transitions]
        single = np.ones(len(pair_counts))
        counts = np.concatenate([states.data, pair_counts])
        if STRETCH[2]:
            N = np.concatenate(
                [
                    states.sum(axis=1)[owner],
                    data.pair_counts().sum(axis=1)[support.transitions.nonzero()[0]],
                ]
            )
            counts = counts * (1 - counts / N)
        magnitudes = np.concatenate([data.attributes.magnitudes()[self._leaders[owner]], single])
        self.twins = np.concatenate([sizes[owner], single])
        self.unit = (1 + counts / STRETCH[1]) ** -STRETCH[0] / np.sqrt(self.twins) / magnitudes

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
        return Matrix((weights, states.indices, states.indptr), shape=states.shape)[self._family]

    def nearest(self, states: Matrix, transitions: Floats) -> Floats:
        """The x for these weights, with twins averaged and what has no variable left out."""
        count = len(self._family)
        families = Matrix((np.ones(count), (self._family, np.arange(count))))
        sums = (families @ states)[self._owner, self.labels] if len(self._owner) else []
        weights = np.concatenate([sums, np.nan_to_num(transitions[self.transitions], neginf=0)])
        return weights / self.twins / self.unit  # type: ignore[no-any-return]
