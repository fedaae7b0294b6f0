"""The loss that training minimises, and its gradient. The loss is CRFsuite's:

    sum over sequences of (log Z - score of the gold path)  +  c1 sum |w|  +  c2 sum w^2

With X the tokens x attributes matrix, the emission scores are base + X states, and

    d loss / d scores[t, j]       =  P(y_t = j) - [gold_t = j]               (`LogLoss`)
    d loss / d transitions[i, j]  =  expected count of (i, j) - gold count   (`LogLoss`)
    d loss / d states             =  X^T (d loss / d scores) + 2 c2 states   (`Objective`)

Where some labels are unknown, the expectation over the paths that fit the known ones stands for
the gold path. `emissions/` holds only the two products with X.
"""

from itertools import pairwise

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.base.settings import Penalty
from seqcrf.crf.chain import Chain
from seqcrf.crf.data import UNKNOWN, Data, check_labelling, pair_counts, pin
from seqcrf.crf.emissions.sweep import Emissions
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
    """gradient += 2 l2 x. Returns sum l2 x^2."""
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


class LogLoss:
    """-log p(gold labels), summed over sequences, as a function of the scores and the chain."""

    def __init__(
        self, gold: Ints, sequences: Sequences, labels: int, weights: Floats | None = None
    ) -> None:
        check_labelling(gold, sequences, labels, weights)
        self._sequences, self._labels = sequences, labels
        self._weights = np.ones(len(sequences)) if weights is None else weights.astype(float)
        self._partial = gold if (gold == UNKNOWN).any() else None
        if self._partial is None:
            amounts = self._weights.repeat(sequences.lengths)
            gold = gold.astype(np.int64, copy=False)
            self._gold = gold.astype(np.uint32), amounts
            self._gold_pairs = pair_counts(gold, sequences, labels, amounts)
            ends = sequences.ends()
            self._gold_edges = np.array(
                [np.bincount(gold[t], amounts[t], labels) for t in ends], float
            )

    def __call__(self, scores: Floats, chain: Chain) -> tuple[float, Floats]:
        """The loss, and its derivative by the transitions. Replaces the scores by its derivative
        by them."""
        if chain.labels != self._labels:
            raise InputError(f"the chain has {chain.labels} labels; give one of {self._labels}")
        chain.check(scores, self._sequences)
        given = chain, self._sequences, self._weights
        if self._partial is None:
            gold_score = (
                _gold_score(scores, *self._gold)
                + _summed(self._gold_pairs, chain.transitions)
                + _summed(self._gold_edges, chain.edges)
            )
            log_z, expected_pairs, _ = forward_backward(scores, *given)
            _take_gold(scores, *self._gold)
            return (log_z * self._weights).sum() - gold_score, expected_pairs - self._gold_pairs
        fitting_scores = scores.copy()
        pin(fitting_scores, self._partial)
        free, fitting = forward_backward(scores, *given), forward_backward(fitting_scores, *given)
        scores -= fitting_scores
        losses = (free.log_z - fitting.log_z) * self._weights
        return losses.sum(), free.pair_counts - fitting.pair_counts


def _summed(counts: Floats, scores: Floats) -> float:
    """sum counts * scores, where 0 times minus infinity is 0."""
    taken = counts > 0
    return float((counts[taken] * scores[taken]).sum())


class Objective:
    """Call it with x and a gradient to fill. The L1 penalty, `l1`, is left to the optimiser."""

    def __init__(
        self, data: Data, variables: Variables, penalty: Penalty, workers: Workers
    ) -> None:
        self._variables = variables
        self._emissions = Emissions(data, variables, workers)
        self._l2 = (penalty.c2 + variables.anchors) * variables.copies() * variables.unit**2
        self.l1: Floats = np.zeros(len(variables))  # untouched zeros take no memory
        if penalty.c1:
            self.l1 = penalty.c1 * variables.copies() * variables.unit
        self._blocks = []
        for first, last in pairwise(self._emissions.parts):
            bounds = data.sequences.bounds[first : last + 1]
            gold, sequences = data.gold[bounds[0] : bounds[-1]], Sequences(bounds - bounds[0])
            weights = None if data.weights is None else data.weights[first:last]
            self._blocks.append(LogLoss(gold, sequences, data.rules.labels, weights))

    def __call__(self, x: Floats, gradient: Floats) -> float:
        variables, chain = self._variables, self._variables.chain(x)
        losses = np.empty(len(self._blocks))
        by_transitions = np.empty((len(self._blocks), *chain.transitions.shape))

        def visit(k: int, scores: Floats) -> None:
            losses[k], by_transitions[k] = self._blocks[k](scores, chain)

        self._emissions.sweep(x, visit, gradient)
        gradient[variables.pairs] = variables.by_pairs(by_transitions.sum(axis=0))
        return float(losses.sum() + _add_l2(x, self._l2, gradient))
