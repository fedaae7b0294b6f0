"""The loss that training minimises, and its gradient. The loss is CRFsuite's:

    sum over sequences of (log Z - score of the gold path)  +  c1 sum |w|  +  c2 sum w^2

The gold paths' score is w . observed, so the gradient of the first sum is expected - observed.
Where some labels are unknown, log Z over the paths that fit the known ones takes its place.
"""

import numpy as np

from seqcrf.arrays import Floats, bounds_of, owners_of
from seqcrf.crf.data import UNKNOWN, Data
from seqcrf.crf.design import Design
from seqcrf.crf.forward_backward import forward_backward
from seqcrf.crf.lanes import Sequences
from seqcrf.crf.variables import Variables
from seqcrf.native.jit import kernel
from seqcrf.native.workers import Workers
from seqcrf.settings import Penalty


@kernel
def _start_gradient(x: Floats, l2: Floats, observed: Floats, gradient: Floats) -> float:
    """The parts of loss and gradient that need no inference."""
    loss = 0.0
    for k in range(len(x)):
        pull = l2[k] * x[k]
        gradient[k] = 2 * pull - observed[k]
        loss += (pull - observed[k]) * x[k]
    return loss


class Objective:
    """Call it with x and a gradient to fill. The L1 penalty, `l1`, is left to the optimiser."""

    def __init__(
        self, data: Data, variables: Variables, penalty: Penalty, workers: Workers
    ) -> None:
        self._data, self._variables, self._workers = data, variables, workers
        self.l1 = penalty.c1 * variables.twins * variables.unit
        self._l2 = penalty.c2 * variables.twins * variables.unit**2
        sequences, labels = data.sequences, data.rules.labels
        self._design = Design(data.attributes, variables.owners, variables.spread, workers)
        self._weights = (
            np.ones(len(sequences)) if data.weights is None else data.weights.astype(float)
        )

        partial = np.zeros(len(sequences), bool)
        partial[owners_of(sequences.bounds)[data.gold == UNKNOWN]] = True
        self._partial = Sequences(bounds_of(sequences.lengths[partial]))
        self._partial_weights = self._weights[partial]
        (self._partial_tokens,) = partial.repeat(sequences.lengths).nonzero()
        given = data.gold[self._partial_tokens, None]
        self._ruled_out = np.where((given == UNKNOWN) | (given == np.arange(labels)), 0, -np.inf)

        amounts = data.per_token(self._weights * ~partial)
        self._observed = np.zeros(len(variables))
        self._design.tokens[np.arange(len(amounts)), data.gold] = amounts
        self._add_counts(data.pair_counts(amounts), self._observed)

    def __call__(self, x: Floats, gradient: Floats) -> float:
        self._design.score(x)
        table, chain = self._design.tokens, self._variables.chain(x)
        loss = _start_gradient(x, self._l2, self._observed, gradient)
        fitting = table[self._partial_tokens, : chain.labels] + self._ruled_out
        free = forward_backward(
            table, chain, self._data.sequences, self._weights, None, self._workers
        )
        loss += (free.log_z * self._weights).sum()
        pair_counts = free.pair_counts
        if len(fitting):
            weights = self._partial_weights
            bound = forward_backward(fitting, chain, self._partial, weights, None, self._workers)
            loss -= (bound.log_z * weights).sum()
            table[self._partial_tokens, : chain.labels] -= fitting
            pair_counts -= bound.pair_counts
        self._add_counts(pair_counts, gradient)
        return float(loss)

    def _add_counts(self, pair_counts: Floats, totals: Floats) -> None:
        """Add up, for each variable, the counts in the design's token rows and of label pairs."""
        self._design.add_gradient(totals)
        pairs = self._variables.pairs
        totals[pairs] += pair_counts[self._variables.transitions] * self._variables.unit[pairs]
