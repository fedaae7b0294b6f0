"""The online trainers of a linear-chain CRF, with CRFsuite's margins and learning rates.

    ap      Collins 2002                       pa      Crammer and others 2006
    arow    Crammer, Kulesza and Dredze 2009   l2sgd   Bottou's SGD for CRFs

w stacks the transitions' weights T on the attributes' weights W. Phi(y) counts how often a path y
uses each weight, so that its score is w . Phi(y). `settings` are the fast code's.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from seqcrf.reference import crf


class Example(NamedTuple):
    X: ndarray
    gold: ndarray
    importance: float
    rules: Any
    exists: ndarray  # flags, shaped as w

    def scored(self, w: ndarray) -> tuple[ndarray, crf.Chain]:
        T, W = np.split(w, [w.shape[1]])
        return self.X @ W, crf.Chain(self.rules.transitions + T, self.rules.edges)

    def counts(self, marginals: ndarray, pairs: ndarray) -> ndarray:
        return np.vstack([pairs, self.X.T @ marginals]) * self.exists

    def mistake(self, w: ndarray) -> tuple[ndarray, int]:
        """d = Phi(gold) - Phi(best path), and how many of that path's labels are wrong."""
        S, chain = self.scored(w)
        gold, best = crf.best_path(crf.only_fitting(S, self.gold), chain), crf.best_path(S, chain)
        y, z = np.eye(w.shape[1])[[gold, best]]
        return self.counts(y - z, y[:-1].T @ y[1:] - z[:-1].T @ z[1:]), (gold != best).sum()

    def log_loss(self, w: ndarray) -> tuple[float, ndarray]:
        """-log p(gold), and its gradient."""
        S, chain = self.scored(w)
        log_z, free, pairs = crf.posterior(S, chain)
        log_gold, fitting, gold_pairs = crf.posterior(crf.only_fitting(S, self.gold), chain)
        return log_z - log_gold, self.counts(free - fitting, (pairs - gold_pairs).sum(axis=0))


def perceptron(w: ndarray, example: Example, _: Any, __: ndarray) -> tuple[ndarray, float]:
    d, wrong = example.mistake(w)
    return w + example.importance * d, wrong / len(example.gold)


def passive_aggressive(
    w: ndarray, example: Example, given: Any, _: ndarray
) -> tuple[ndarray, float]:
    d, wrong = example.mistake(w)
    loss = (np.sqrt(wrong) if given.error_sensitive else min(wrong, 1)) - np.vdot(w, d)
    if not d.any():
        return w, loss
    C, square = given.c * example.importance, np.vdot(d, d)
    tau = (loss / square, min(C, loss / square), loss / (square + 1 / (2 * C)))[given.pa_type]
    return w + tau * d, loss


def arow(w: ndarray, example: Example, given: Any, Sigma: ndarray) -> tuple[ndarray, float]:
    """Sigma is the diagonal of the covariance, and is updated in place."""
    d, wrong = example.mistake(w)
    loss, r = wrong - np.vdot(w, d), given.gamma / example.importance
    w = w + Sigma * d * loss / (np.vdot(d, Sigma * d) + r)
    Sigma[:] = 1 / (1 / Sigma + d**2 / r)
    return w, loss


def from_mistakes(
    w: ndarray, examples: list[Example], given: Any, random: np.random.Generator
) -> tuple[ndarray, list[float]]:
    update = {"Perceptron": perceptron, "PassiveAggressive": passive_aggressive, "Arow": arow}[
        type(given).__name__
    ]
    Sigma = np.full(w.shape, getattr(given, "variance", 1.0))
    summed, visits, losses = w.copy(), 0, []
    for _ in range(given.max_iterations):
        losses.append(0.0)
        for n in random.permutation(len(examples)):
            w, loss = update(w, examples[n], given, Sigma)
            losses[-1] += examples[n].importance * loss
            summed, visits = summed + w, visits + 1
        if losses[-1] / len(examples) < given.epsilon:
            break
    averaged = getattr(given, "averaging", update is perceptron)
    return summed / (visits + 1) if averaged else w, losses


def sgd_epoch(
    w: ndarray, examples: list[Example], eta_0: float, lambda_: float, t: int
) -> tuple[ndarray, float]:
    """t steps have gone before."""
    total = 0.0
    for step, example in enumerate(examples, t):
        eta = eta_0 / (1 + eta_0 * lambda_ * step)
        w = (1 - eta * lambda_) * w
        loss, gradient = example.log_loss(w)
        w, total = w - eta * example.importance * gradient, total + example.importance * loss
    return w, total + lambda_ / 2 * len(examples) * np.vdot(w, w)


def calibrate(w: ndarray, sample: list[Example], first: float, lambda_: float, given: Any) -> float:
    """The eta_0 that does best on the sample. Rates are tried upward from `first` while they beat
    no training, and then downward until enough have."""
    highest = 1 / (2 * lambda_) if lambda_ else np.inf
    first, rate = min(first, highest), given.calibration_rate
    untrained = sgd_epoch(w, sample, 0, lambda_, 0)[1]
    losses: dict[float, float] = {}
    for eta, factor in (first, rate), (first / rate, 1 / rate):
        helped = 0
        while len(losses) < given.calibration_max_trials and eta <= highest:
            losses[eta] = sgd_epoch(w, sample, eta, lambda_, 0)[1]
            helped += losses[eta] < untrained
            if helped == given.calibration_candidates or (factor > 1 and losses[eta] >= untrained):
                break
            eta *= factor
    return min(losses, key=losses.__getitem__)


def sgd(
    w: ndarray, examples: list[Example], given: Any, random: np.random.Generator
) -> tuple[ndarray, list[float]]:
    def shuffled() -> list[Example]:
        return [examples[n] for n in random.permutation(len(examples))]

    lambda_, values = 2 * given.c2 / len(examples), np.hstack([e.X[e.X != 0] for e in examples])
    first = given.calibration_eta / max(1, np.mean(values**2))
    eta_0 = calibrate(w, shuffled()[: given.calibration_samples], first, lambda_, given)
    best, losses, period = w, [], given.period
    for epoch in range(given.max_iterations):
        w, loss = sgd_epoch(w, shuffled(), eta_0, lambda_, epoch * len(examples))
        losses.append(loss)
        best = w if loss == min(losses) else best
        if 0 < period <= epoch and losses[-1 - period] - loss < given.delta * loss:
            break
    return best, losses


def train_online(
    data: Any, settings: Any, support: crf.Support | None = None, seed: int = 0, start: Any = None
) -> crf.Fit:
    """`start` is (W, T). There is one loss for each epoch."""
    states, transitions, _ = support or crf.seen_support(data)
    exists, labels = np.vstack([transitions, states]), len(transitions)
    X, examples = crf.sparse_part(data.attributes), []
    for n, own in crf.parts(data.sequences):
        rows = X[own] if isinstance(X, ndarray) else X[own].toarray()
        if (importance := 1.0 if data.weights is None else data.weights[n]) > 0:
            examples.append(Example(rows, data.gold[own], importance, data.rules, exists))
    w = np.zeros(exists.shape)
    if start:
        w[:labels], w[labels:] = np.nan_to_num(start[1], neginf=0), start[0] @ np.eye(labels)
    learn = sgd if type(settings).__name__ == "Sgd" else from_mistakes
    w, losses = learn(w * exists, examples, settings, np.random.default_rng(seed))
    chain = crf.Chain(data.rules.transitions + w[:labels], data.rules.edges)
    return crf.Fit(w[labels:], chain, losses)
