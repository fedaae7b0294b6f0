"""The loss that training minimises, and its gradient. The loss is CRFsuite's:

    sum over sequences of (log Z - score of the gold path)  +  c1 sum |w|  +  c2 sum w^2

The gold paths' score is w . observed, so the gradient of the first sum is expected - observed.

The optimiser's variable x is not w itself, for two reasons that leave the minimum unchanged.
Attributes with identical columns have equal weights there, so k such twins share one variable.
And a common attribute's variable is stretched a little, which saves iterations.
"""

from dataclasses import dataclass

import numpy as np

from seqcrf.arrays import Bools, Floats, Ints, owners_of
from seqcrf.crf.attributes import Attributes, Matrix
from seqcrf.crf.chain import Chain
from seqcrf.crf.design import Design
from seqcrf.crf.forward_backward import forward_backward
from seqcrf.crf.lanes import Sequences
from seqcrf.native.jit import kernel
from seqcrf.native.workers import Workers
from seqcrf.settings import Penalty

STRETCH = (0.25, 30.0)


@dataclass(frozen=True)
class Data:
    """Labelled sequences."""

    attributes: Attributes
    sequences: Sequences
    gold: Ints  # (tokens,) label numbers
    rules: Chain  # 0 for what is allowed, minus infinity for what is forbidden

    def pair_counts(self) -> Floats:
        labels = self.rules.labels
        follows = np.diff(owners_of(self.sequences.bounds)) == 0
        pairs = (self.gold[:-1] * labels + self.gold[1:])[follows]
        return np.bincount(pairs, minlength=labels**2).reshape(labels, labels).astype(float)


@dataclass(frozen=True)
class Support:
    """Which weights exist. The rest are 0."""

    states: Matrix  # attributes x labels; its stored entries are counts of tokens
    transitions: Bools  # labels x labels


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
    """Call it with x and a gradient to fill. x holds the state variables, then the transitions."""

    def __init__(self, data: Data, support: Support, penalty: Penalty, workers: Workers) -> None:
        self._data, self._support, self._workers = data, support, workers
        self._twin = data.attributes.twins()
        copies = np.bincount(self._twin)
        leaders = np.zeros(len(copies), np.int64)
        leaders[self._twin] = np.arange(len(self._twin))
        leaders.sort()
        self._leader_of = np.empty_like(self._twin)
        self._leader_of[self._twin[leaders]] = np.arange(len(leaders))
        self._leader_of = self._leader_of[self._twin]
        self._states = states = support.states[leaders]
        self._split = states.nnz
        attribute = leaders[owners_of(states.indptr)]

        pair_counts = data.pair_counts()[support.transitions]
        counts = np.concatenate([states.data, pair_counts])
        twins = np.concatenate([copies[self._twin[attribute]], np.ones(len(pair_counts))])
        # Each twin's weight is unit * x.
        self._unit = (1 + counts / STRETCH[1]) ** -STRETCH[0] / np.sqrt(twins)
        self._unit[: self._split] /= data.attributes.magnitudes()[attribute]
        self.l1 = penalty.c1 * twins * self._unit
        self._l2 = penalty.c2 * twins * self._unit**2

        factors = (twins * self._unit)[: self._split]
        shape = (data.attributes.count, self._split)
        owners = Matrix((factors, (attribute, np.arange(self._split))), shape=shape)
        self._design = Design(data.attributes, owners, states.indices, data.rules.labels, workers)
        self._observed = np.zeros(len(self.l1))
        self._design.tokens[np.arange(len(data.gold)), data.gold] = 1
        self._design.add_gradient(self._observed)
        self._observed[self._split :] = pair_counts * self._unit[self._split :]

    def __call__(self, x: Floats, gradient: Floats) -> float:
        design, split = self._design, self._split
        design.score(x)
        posterior = forward_backward(
            design.tokens, self.chain(x), self._data.sequences, workers=self._workers
        )
        loss = posterior.log_z.sum() + _start_gradient(x, self._l2, self._observed, gradient)
        design.add_gradient(gradient)
        gradient[split:] += posterior.pair_counts[self._support.transitions] * self._unit[split:]
        return float(loss)

    def chain(self, x: Floats) -> Chain:
        transitions = self._data.rules.transitions.copy()
        transitions[self._support.transitions] += x[self._split :] * self._unit[self._split :]
        return Chain(transitions, self._data.rules.edges)

    def state_weights(self, x: Floats) -> Matrix:
        """attributes x labels"""
        states, weights = self._states, (x * self._unit)[: self._split]
        return Matrix((weights, states.indices, states.indptr), shape=states.shape)[self._leader_of]
