"""The online trainers: their settings, and the epochs that they share. steps.py has the updates.

Names and defaults are CRFsuite's. The order of sequences follows a seed, and one thread runs.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial

import numpy as np
from scipy import sparse

from seqcrf.arrays import Floats, Ints, aligned_zeros, owners_of
from seqcrf.crf import steps
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.chain import Chain
from seqcrf.crf.data import Data, Support, seen_support
from seqcrf.crf.single import Blocks, padded
from seqcrf.crf.training import Fit
from seqcrf.errors import InputError
from seqcrf.progress import Bar

_TOKENS_PER_CALL = 20_000  # Ctrl-C waits for a kernel
_ABOVE_ZERO = {"c", "variance", "gamma", "calibration_eta", "calibration_samples"}


@dataclass(frozen=True)
class _Settings:
    max_iterations: int = 100

    def __post_init__(self) -> None:
        for each in fields(self):
            value, strict = getattr(self, each.name), each.name in _ABOVE_ZERO
            if not 0 <= value < math.inf or (strict and value == 0):
                least = "above 0" if strict else "0 or more"
                raise InputError(f"{each.name} is {value}; use a finite number, {least}")


@dataclass(frozen=True)
class Perceptron(_Settings):
    epsilon: float = 0.0  # stops when an epoch's loss per sequence is less


@dataclass(frozen=True)
class PassiveAggressive(Perceptron):
    pa_type: int = 1  # 0 has no slack; 1 and 2 are PA-I and PA-II
    c: float = 1.0
    error_sensitive: bool = True
    averaging: bool = True


@dataclass(frozen=True)
class Arow(Perceptron):
    variance: float = 1.0
    gamma: float = 1.0


@dataclass(frozen=True)
class Sgd(_Settings):
    max_iterations: int = 1000
    c2: float = 1.0
    period: int = 10  # stops when the loss fell, over this many epochs ...
    delta: float = 1e-6  # ... by less than this share
    calibration_eta: float = 0.1
    calibration_rate: float = 2.0
    calibration_samples: int = 1000
    calibration_candidates: int = 10
    calibration_max_trials: int = 20


class _Learner:
    """The data as the kernels want it, and the weights `w`."""

    def __init__(self, data: Data, support: Support, start: tuple[Matrix, Floats] | None) -> None:
        self._rules, labels = data.rules, data.rules.labels
        self._pattern = sparse.vstack([Matrix(np.ones((labels, labels))), support.states], "csr")
        self._pattern.sort_indices()
        self._blocks = blocks = Blocks(self._pattern)
        mask = blocks.spread(1.0)
        mask[blocks.places[: labels**2]] = support.transitions.ravel()
        self.w = blocks.spread(0.0)
        if start:
            given = sparse.vstack([Matrix(np.nan_to_num(start[1], neginf=0)), start[0]], "csr")
            self.w[blocks.places] = given[owners_of(self._pattern.indptr), self._pattern.indices]
            self.w *= mask

        attributes, sequences = data.attributes, data.sequences
        matrix = attributes.flattened() if attributes.uses.nnz else attributes.direct
        importance = np.ones(len(sequences)) if data.weights is None else data.weights.astype(float)
        self.usable = ((sequences.lengths > 0) & (importance > 0)).nonzero()[0]
        if not len(self.usable):
            raise InputError("every sequence has weight 0; give some a weight above that")
        self._calls = 1 + sequences.tokens // _TOKENS_PER_CALL
        self.chain, self.visits = padded(data.rules), 0
        self.examples = steps.Examples(
            matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False),
            matrix.data, sequences.bounds, data.gold.astype(np.int64), importance,
            padded(data.rules), blocks.layout[0], blocks.layout[1], mask,
        )  # fmt: skip
        self.tables = aligned_zeros((3, sequences.longest, self.chain.shape[1]))

    def fit(self, losses: list[float], reason: str = "interrupted") -> Fit:
        pattern, labels = self._pattern, self._rules.labels
        values = self.result()[self._blocks.places]
        states = Matrix((values, pattern.indices, pattern.indptr), pattern.shape)[labels:]
        transitions = self._rules.transitions + values[: labels**2].reshape(labels, labels)
        return Fit(states, Chain(transitions, self._rules.edges), list(losses), reason)

    def epoch(self, order: Ints) -> float:
        """Visit these sequences, and return the sum of the losses met."""
        loss = 0.0
        for part in np.array_split(order, min(self._calls, len(order))):
            loss += self.visit(part)
            self.visits += len(part)
        return loss

    def visit(self, order: Ints) -> float:
        raise NotImplementedError

    def result(self) -> Floats:
        raise NotImplementedError

    def converged(self, losses: list[float]) -> bool:
        raise NotImplementedError


class _MistakeDriven(_Learner):
    def __init__(
        self, data: Data, support: Support, start: tuple[Matrix, Floats] | None, given: Perceptron
    ) -> None:
        super().__init__(data, support, start)
        self._epsilon, self._averaged, self._extra = given.epsilon, True, np.zeros_like(self.w)
        self._rule = (steps.PERCEPTRON, math.inf, 0.0, 0.0)
        if isinstance(given, PassiveAggressive):
            if given.pa_type not in (0, 1, 2):
                raise InputError(f"pa_type is {given.pa_type}; use 0, 1 or 2")
            cap = float(given.c) if given.pa_type == 1 else math.inf
            slack = 0.5 / given.c if given.pa_type == 2 else 0.0
            self._rule = (steps.PASSIVE_AGGRESSIVE, cap, slack, 0.5 * given.error_sensitive)
            self._averaged = given.averaging
        elif isinstance(given, Arow):
            self._rule, self._averaged = (steps.AROW, math.inf, float(given.gamma), 1.0), False
            self._extra[:] = given.variance
        longest, ex = data.sequences.longest, self.examples
        most = 2 * (int(np.diff(ex.rows[ex.sequences]).max()) + longest) + 1
        self._scratch = (
            *(np.zeros_like(self.w), self.chain, self.tables, np.zeros((2, longest), np.int64)),
            *(np.zeros(most, np.int64), np.zeros(most)),
        )

    def visit(self, order: Ints) -> float:
        state = (self.w, self._extra, *self._scratch)
        return float(steps.correct_mistakes(self.examples, order, self.visits, *self._rule, *state))

    def result(self) -> Floats:
        return self.w - self._extra / (self.visits + 1) if self._averaged else self.w

    def converged(self, losses: list[float]) -> bool:
        return losses[-1] / len(self.usable) < self._epsilon


class _Descending(_Learner):
    def __init__(
        self, data: Data, support: Support, start: tuple[Matrix, Floats] | None, given: Sgd,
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
        loss, self._scale = steps.descend(
            self.examples, order, self.visits, *rates, self.w, *self._scratch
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

        if given.calibration_rate <= 1:
            raise InputError(f"calibration_rate is {given.calibration_rate}; use more than 1")
        # Beyond this rate, the penalty's step would overshoot zero.
        highest = 0.5 / self._decay_rate if self._decay_rate else math.inf
        # A gradient grows with the values, and its effect on the scores does so again.
        values = self.examples.values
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

    def converged(self, losses: list[float]) -> bool:
        if losses[-1] < self._lowest:
            self._lowest, self._best[:] = losses[-1], self.w
        period, delta = self._given.period, self._given.delta
        return 0 < period < len(losses) and losses[-1 - period] - losses[-1] < delta * losses[-1]


def train_online(
    data: Data,
    settings: Perceptron | Sgd,
    support: Support | None = None,
    seed: int = 0,
    start: tuple[Matrix, Floats] | None = None,
    callback: Callable[[list[float], Callable[[], Fit]], None] | None = None,
) -> Fit:
    """As `train`, but that there is one loss for each epoch: the sum of those met during it."""
    random, support = np.random.default_rng(seed), support or seen_support(data)
    learner = (
        _Descending(data, support, start, settings, random)
        if isinstance(settings, Sgd)
        else _MistakeDriven(data, support, start, settings)
    )
    losses: list[float] = []
    with Bar("Training", settings.max_iterations) as bar:
        while len(losses) < settings.max_iterations:
            losses.append(learner.epoch(random.permutation(learner.usable)))
            if not math.isfinite(losses[-1]):
                raise InputError("the loss overflowed; scale the feature values down, or use lbfgs")
            done = learner.converged(losses)
            bar.update(len(losses), f"loss {losses[-1]:,.2f}")
            if callback:
                callback(losses, partial(learner.fit, losses))
            if done:
                return learner.fit(losses, "converged: the loss is low, or stopped falling")
    return learner.fit(losses, "reached the iteration limit")
