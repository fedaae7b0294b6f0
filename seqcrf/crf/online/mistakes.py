"""The trainers that learn from mistakes. One loop serves all three.

With d the gold path's feature counts less those of the best path, and `wrong` its wrong labels:

    ap     Collins 2002                   w += d; the result is the mean of w over all visits
    pa     Crammer and others 2006        w += tau d, tau from cost = -w.d + sqrt(wrong) and |d|^2
    arow   Crammer, Kulesza, Dredze 2009  w += S d (-w.d + wrong) / (gamma + d.S d), S diagonal

A sequence's importance multiplies the step of ap, and the price of slack in pa and arow, where a
longer step would overshoot. Where labels are unknown, the best path that fits the known is gold.
"""

import math

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.crf.data import Data, FirstWeights, Support
from seqcrf.crf.inference.single import best_path
from seqcrf.crf.online.learner import Learner, PackedData, load_chain, score_sequence
from seqcrf.crf.online.settings import Arow, PassiveAggressive, Perceptron
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.vector import LANES64

PERCEPTRON, PASSIVE_AGGRESSIVE, AROW = range(3)


@inline
def _count(
    packed: PackedData, row: int, label: int, amount: float, d: Floats, touched: Ints
) -> None:
    """d[row, label] += amount. touched[0] counts the places listed after it, repeats and all."""
    lane = label % LANES64
    for b in range(packed.bounds[row], packed.bounds[row + 1]):
        k = b * LANES64 + lane
        if packed.first[b] == label - lane and packed.mask[k]:
            d[k] += amount
            touched[0] += 1
            touched[touched[0]] = k


@inline
def _difference(
    packed: PackedData, start: int, length: int, paths: Ints, d: Floats, touched: Ints
) -> int:
    """Add the counts of paths[0] less those of paths[1] to d. Returns how many labels differ."""
    labels, wrong, touched[0] = len(packed.rules) - 2, 0, 0
    for t in range(length):
        differs = paths[0, t] != paths[1, t]
        wrong += differs
        if not differs and (t == 0 or paths[0, t - 1] == paths[1, t - 1]):
            continue
        for side in range(2):
            label, sign = paths[side, t], 1.0 - 2 * side
            if t:
                _count(packed, paths[side, t - 1], label, sign, d, touched)
            for e in range(packed.rows[start + t], packed.rows[start + t + 1] if differs else 0):
                _count(
                    packed, labels + packed.columns[e], label, sign * packed.values[e], d, touched
                )
    return wrong


@inline
def _take_nonzeros(d: Floats, touched: Ints, amounts: Floats) -> int:
    """Move d's non-zeros to amounts[1:], with their places in touched[1:]. Returns their end."""
    end = 1
    for n in range(1, touched[0] + 1):
        k = touched[n]
        if d[k] != 0:
            touched[end], amounts[end], d[k] = k, d[k], 0.0
            end += 1
    return end


@kernel
def _correct(
    packed: PackedData, order: Ints, visits: int, rule: int, cap: float, slack: float,
    exponent: float, w: Floats, extra: Floats, d: Floats, chain: Floats, tables: Floats,
    paths: Ints, touched: Ints, amounts: Floats,
) -> float:  # fmt: skip
    """ap, pa and arow: tau = min(cap, (-w.d + wrong^exponent) / (slack + d.S d)). Returns the loss.

    `extra` is S for arow; otherwise it sums each change times its visit's number, for the mean.
    """
    loss = 0.0
    load_chain(packed, w, 1.0, chain)
    for s in order:
        visits += 1
        start, length = packed.sequences[s], packed.sequences[s + 1] - packed.sequences[s]
        for t in range(length):
            paths[0, t] = packed.gold[start + t]
        partial = score_sequence(packed, start, length, w, 1.0, tables[1], tables[0])
        for side in range(0 if partial else 1, 2):
            best_path(tables[side], length, chain, paths[side])
        wrong = _difference(packed, start, length, paths, d, touched)
        if wrong == 0:
            continue
        end, cost, norm = _take_nonzeros(d, touched, amounts), float(wrong) ** exponent, 0.0
        importance = packed.importance[s]
        for n in range(1, end):
            cost -= w[touched[n]] * amounts[n]
            norm += amounts[n] ** 2 * (extra[touched[n]] if rule == AROW else 1.0)
        tau = importance
        if rule != PERCEPTRON:
            tau = min(cap * importance, cost / (norm + slack / importance))
        for n in range(1, end):
            k, change = touched[n], tau * amounts[n]
            if rule == AROW:
                w[k] += change * extra[k]
                extra[k] = 1 / (1 / extra[k] + importance * amounts[n] ** 2 / slack)
            else:
                w[k] += change
                extra[k] += change * visits
        loss += importance * (wrong / length if rule == PERCEPTRON else cost)
        load_chain(packed, w, 1.0, chain)
    return loss


class MistakeDriven(Learner):
    def __init__(
        self, data: Data, support: Support, start: FirstWeights, given: Perceptron
    ) -> None:
        super().__init__(data, support, start)
        self._epsilon, self._averaged, self._extra = given.epsilon, True, np.zeros_like(self.w)
        self._rule = (PERCEPTRON, math.inf, 0.0, 0.0)  # with cap, slack and exponent
        if isinstance(given, PassiveAggressive):
            cap = float(given.c) if given.pa_type == 1 else math.inf
            slack = 0.5 / given.c if given.pa_type == 2 else 0.0
            self._rule = (PASSIVE_AGGRESSIVE, cap, slack, 0.5 * given.error_sensitive)
            self._averaged = given.averaging
        elif isinstance(given, Arow):
            self._rule, self._averaged = (AROW, math.inf, float(given.gamma), 1.0), False
            self._extra[:] = given.variance
        longest, packed = data.sequences.longest, self.packed
        most = 2 * (int(np.diff(packed.rows[packed.sequences]).max()) + longest) + 1
        d, paths = np.zeros_like(self.w), np.zeros((2, longest), np.int64)
        touched, amounts = np.zeros(most, np.int64), np.zeros(most)
        self._scratch = (d, self.chain, self.tables, paths, touched, amounts)

    def visit(self, order: Ints) -> float:
        state = (self.w, self._extra, *self._scratch)
        return float(_correct(self.packed, order, self.visits, *self._rule, *state))

    def result(self) -> Floats:
        return self.w - self._extra / (self.visits + 1) if self._averaged else self.w

    def end_epoch(self, losses: list[float]) -> bool:
        return losses[-1] / len(self.usable) < self._epsilon
