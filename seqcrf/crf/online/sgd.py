"""l2sgd: stochastic gradient descent with an L2 penalty, as in Bottou's SGD for CRFs.

    w = (1 - eta lambda) w + eta importance (gold - expected counts)
    eta = first_eta / (1 + first_eta lambda visits),    lambda = `decay_rate` = 2 c2 / sequences

The decay is kept apart as one factor, `scale`, so a step touches only its own sequence's weights.
Where labels are unknown, the expectation over all paths that fit the known ones is the gold.
"""

import math

import numpy as np

from seqcrf.base.arrays import Floats, Ints, aligned_zeros
from seqcrf.crf.data import Data, FirstWeights, Support
from seqcrf.crf.inference.single import exponentiate, marginals
from seqcrf.crf.online.learner import Learner, PackedData, load_chain, score_sequence
from seqcrf.crf.online.settings import Sgd
from seqcrf.native.jit import kernel
from seqcrf.native.simd.vector import LANES64, fma, load, store


@kernel
def _add_expected(
    packed: PackedData, start: int, length: int, table: Floats, M: Floats, pairs: Floats,
    gain: float, w: Floats,
) -> None:  # fmt: skip
    """w[a] += gain value table[t], for each attribute a of each token t; and the transitions'
    weights += gain M pairs."""
    bounds = packed.bounds[len(packed.rules) - 2 :]
    for t in range(length):
        for e in range(np.uint64(packed.rows[start + t]), np.uint64(packed.rows[start + t + 1])):
            a, amount = np.uint32(packed.columns[e]), gain * packed.values[e]
            for b in range(bounds[a], bounds[a + np.uint32(1)]):
                k, step = b * LANES64, load(table, (t, packed.first[b])) * amount
                store(w, k, fma(step, load(packed.mask, k), load(w, k)))
    for i in range(len(M)):
        for j in range(0, M.shape[1], LANES64):
            k, step = i * M.shape[1] + j, load(M, (i, j)) * load(pairs, (i, j)) * gain
            store(w, k, fma(step, load(packed.mask, k), load(w, k)))


@kernel
def _descend(
    packed: PackedData, order: Ints, visits: int, first_eta: float, decay_rate: float, scale: float,
    w: Floats, chain: Floats, squares: Floats, tables: Floats, c: Floats,
) -> tuple[float, float]:  # fmt: skip
    """l2sgd, on the weights scale * w. Returns the summed -log p, and the new scale."""
    M, transposed, pairs, labels, loss = squares[0], squares[1], squares[2], len(chain) - 2, 0.0
    scores, fitting, alpha = tables[0], tables[1], tables[2]
    for s in order:
        eta = first_eta / (1 + first_eta * decay_rate * visits)
        visits, scale = visits + 1, scale * (1 - eta * decay_rate)
        gain = packed.importance[s] * eta / scale
        start, length = packed.sequences[s], packed.sequences[s + 1] - packed.sequences[s]
        load_chain(packed, w, scale, chain)
        shift = exponentiate(chain, 0, labels, M) * (length - 1)
        for i in range(labels):
            for j in range(labels):
                transposed[j, i] = M[i, j]
        partial, gold = (
            score_sequence(packed, start, length, w, scale, scores, fitting),
            packed.gold[start:],
        )
        if partial:
            log_gold = marginals(fitting, length, M, transposed, alpha, c, pairs)[0] + shift
            _add_expected(packed, start, length, alpha, M, pairs, gain, w)
        else:
            log_gold = scores[0, gold[0]]
            for t in range(1, length):
                log_gold += scores[t, gold[t]] + chain[gold[t - 1], gold[t]]
                k = gold[t - 1] * M.shape[1] + gold[t]
                w[k] += gain * packed.mask[k]
        log_z = marginals(scores, length, M, transposed, alpha, c, pairs)[0] + shift
        for t in range(0 if partial else length):
            alpha[t, gold[t]] -= 1.0
        _add_expected(packed, start, length, alpha, M, pairs, -gain, w)
        loss += packed.importance[s] * (log_z - log_gold)
        if not math.isfinite(loss):
            break
    return loss, scale


class Descending(Learner):
    def __init__(
        self, data: Data, support: Support, start: FirstWeights, given: Sgd,
        random: np.random.Generator,
    ) -> None:  # fmt: skip
        super().__init__(data, support, start)
        self._given, self._decay_rate = given, 2 * given.c2 / len(self.usable)
        squares = aligned_zeros((3, data.rules.labels, self.chain.shape[1]))
        self._scratch = (self.chain, squares, self.tables, np.zeros(data.sequences.longest))
        self._eta, self._scale, self._best = 0.0, 1.0, self.w.copy()
        self._calibrate(random.permutation(self.usable)[: given.calibration_samples])
        self._lowest = math.inf

    def visit(self, order: Ints) -> float:
        rates = (self._eta, self._decay_rate, self._scale)
        loss, self._scale = _descend(
            self.packed, order, self.visits, *rates, self.w, *self._scratch
        )
        return float(loss)

    def epoch(self, order: Ints) -> float:
        loss = super().epoch(order)
        self.w *= self._scale
        self._scale = 1.0
        return loss + 0.5 * self._decay_rate * len(order) * float(np.einsum("i,i", self.w, self.w))

    def _calibrate(self, sample: Ints) -> None:
        """Choose the first learning rate: the best for one epoch on a sample. Rates are tried
        upward while they lower the loss, and then downward until enough have."""
        given, losses = self._given, {}

        def loss_at(eta: float) -> float:
            self._eta = eta
            loss = self.epoch(sample)
            self.w[:], self.visits = self._best, 0
            return loss if math.isfinite(loss) else math.inf

        # Beyond this rate, the penalty's step would overshoot zero.
        highest = 0.5 / self._decay_rate if self._decay_rate else math.inf
        # A gradient grows with the values, and its effect on the scores does so again.
        values = self.packed.values
        typical = max(1.0, float(np.einsum("i,i", values, values)) / max(len(values), 1))
        eta = first = min(given.calibration_eta / typical, highest)
        untrained, rising, wanted = loss_at(0.0), True, given.calibration_candidates
        for _ in range(max(given.calibration_max_trials, 1)):
            losses[eta] = loss_at(eta)
            helped = losses[eta] < untrained
            wanted -= helped
            if rising and helped and wanted > 0 and eta * given.calibration_rate <= highest:
                eta *= given.calibration_rate
            elif rising:
                eta, rising = first / given.calibration_rate, False
                wanted = given.calibration_candidates
            elif wanted > 0:
                eta /= given.calibration_rate
            else:
                break
        self._eta = min(losses, key=losses.__getitem__)

    def result(self) -> Floats:
        return self._best

    def end_epoch(self, losses: list[float]) -> bool:
        if losses[-1] < self._lowest:
            self._lowest, self._best[:] = losses[-1], self.w
        period, delta = self._given.period, self._given.delta
        return 0 < period < len(losses) and losses[-1 - period] - losses[-1] < delta * losses[-1]
