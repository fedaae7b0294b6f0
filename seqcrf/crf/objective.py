"""The loss that training minimises, and its gradient. The loss is CRFsuite's:

    sum over sequences of (log Z - score of the gold path)  +  c1 sum |w|  +  c2 sum w^2

The derivative of a term by a token's score for a label is that label's marginal, less 1 if it is
the gold one. Where some labels are unknown, the paths that fit the known ones stand for the gold.
"""

from itertools import pairwise

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.settings import Penalty
from seqcrf.crf.chain import Chain
from seqcrf.crf.data import UNKNOWN, Data
from seqcrf.crf.emissions.design import Design
from seqcrf.crf.inference.forward_backward import forward_backward
from seqcrf.crf.inference.lanes import Sequences
from seqcrf.crf.variables import Variables
from seqcrf.native.jit import kernel
from seqcrf.native.simd.vector import LANES64, fma, load, splat, store, total
from seqcrf.native.workers import Workers


@kernel
def _gold_score(scores: Floats, gold: Ints, weights: Floats) -> float:
    score = 0.0
    for t in range(len(gold)):
        score += weights[t] * scores[t, gold[t]]
    return score


@kernel
def _take_gold(marginals: Floats, gold: Ints, weights: Floats) -> None:
    for t in range(len(gold)):
        marginals[t, gold[t]] -= weights[t]


@kernel
def _add_l2(x: Floats, l2: Floats, gradient: Floats) -> float:
    whole, sums = len(x) - len(x) % LANES64, splat(0.0)
    for k in range(0, whole, LANES64):
        pull = load(l2, k) * load(x, k)
        store(gradient, k, fma(2.0, pull, load(gradient, k)))
        sums = fma(pull, load(x, k), sums)
    penalty = total(sums)
    for k in range(whole, len(x)):
        gradient[k] += 2 * l2[k] * x[k]
        penalty += l2[k] * x[k] * x[k]
    return penalty


class _Part:
    """The sequences of one block of tokens."""

    def __init__(self, data: Data, first: int, last: int) -> None:
        bounds = data.sequences.bounds[first : last + 1]
        self._sequences = Sequences(bounds - bounds[0])
        weights = np.ones(last - first) if data.weights is None else data.weights[first:last]
        self._weights = weights.astype(float)
        gold = data.gold[bounds[0] : bounds[-1]]
        self._given = gold[:, None] if (gold == UNKNOWN).any() else None
        self._gold = (gold.astype(np.uint32), self._weights.repeat(self._sequences.lengths))

    @property
    def is_partial(self) -> bool:
        return self._given is not None

    def loss(self, scores: Floats, chain: Chain) -> tuple[float, Floats]:
        """The loss and its derivative by the transitions, but for the gold path's own steps.
        Replaces the scores by the derivative by them."""
        if self._given is None:
            gold_score = _gold_score(scores, *self._gold)
            log_z, pairs, _ = forward_backward(scores, chain, self._sequences, self._weights)
            _take_gold(scores, *self._gold)
            return (log_z * self._weights).sum() - gold_score, pairs
        fits = (self._given == UNKNOWN) | (self._given == np.arange(scores.shape[1]))
        fitting = np.where(fits, scores, -np.inf)
        free, bound = (
            forward_backward(each, chain, self._sequences, self._weights)
            for each in (scores, fitting)
        )
        scores -= fitting
        surprises = (free.log_z - bound.log_z) * self._weights
        return surprises.sum(), free.pair_counts - bound.pair_counts


class Objective:
    """Call it with x and a gradient to fill. The L1 penalty, `l1`, is left to the optimiser."""

    def __init__(
        self, data: Data, variables: Variables, penalty: Penalty, workers: Workers
    ) -> None:
        self._variables = variables
        self._design = Design(data, variables, workers)
        self._l2 = penalty.c2 * variables.twins() * variables.unit**2
        self.l1: Floats = np.zeros(len(variables))  # untouched zeros take no memory
        if penalty.c1:
            self.l1 = penalty.c1 * variables.twins() * variables.unit
        self._parts = [_Part(data, *part) for part in pairwise(self._design.parts)]
        whole = np.repeat(
            [not part.is_partial for part in self._parts], np.diff(self._design.parts)
        )
        weights = whole * (1.0 if data.weights is None else data.weights)
        self._gold_pairs = data.pair_counts(data.per_token(weights))[variables.transitions]

    def __call__(self, x: Floats, gradient: Floats) -> float:
        variables, chain = self._variables, self._variables.chain(x)
        losses = np.empty(len(self._parts))
        counts = np.empty((len(self._parts), *chain.transitions.shape))

        def visit(k: int, scores: Floats) -> None:
            losses[k], counts[k] = self._parts[k].loss(scores, chain)

        self._design.sweep(x, visit, gradient)
        pairs, unit = variables.pairs, variables.unit[variables.pairs]
        gradient[pairs] = (counts.sum(axis=0)[variables.transitions] - self._gold_pairs) * unit
        gold_steps = (self._gold_pairs * unit * x[pairs]).sum()
        return float(losses.sum() - gold_steps + _add_l2(x, self._l2, gradient))
