"""From a mention's probability under the CRF to the chance that it is right (Platt 1999):

    confidence = sigmoid(slope * logit(p) + intercept + sum_c doubts[c] * (p - p_c))

A nested model has two chains: p_c is the probability under chain c, and p is the greater. With one
chain the sum is 0. The slope is positive, so mentions then keep their order.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from seqcrf.base.archive import Damage, Tree, checked_value
from seqcrf.base.arrays import Bools, Floats

_WIDEST = 18.0  # logit
_LEAST_SLOPE, _LARGEST = 0.05, 100.0
_SPREADS = np.array([0.15, 0.25, 1, 1])  # of the coefficients, from one corpus to another
_NEWTON_STEPS = 25


def _sigmoid(x: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -x))


def _terms(probabilities: Floats) -> Floats:
    """(mentions, 4): what each coefficient multiplies, given (chains, mentions)."""
    greatest = probabilities.max(axis=0)
    p = greatest.clip(*_sigmoid(np.array([-_WIDEST, _WIDEST])))
    doubts = greatest - probabilities[[0, -1]]
    return np.column_stack([np.log(p / (1 - p)), np.ones(len(p)), *doubts])


@dataclass(frozen=True)
class Calibrator:
    """The defaults are usual among corpora, and are the prior of a fit."""

    slope: float = 0.55
    intercept: float = -0.2
    outer_doubt: float = -0.5
    inner_doubt: float = -0.5
    mentions: int = 0  # held out, that it was fitted on

    @property
    def _coefficients(self) -> Floats:
        return np.array([self.slope, self.intercept, self.outer_doubt, self.inner_doubt])

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        probabilities = _sigmoid(np.linspace(-_WIDEST, _WIDEST, 1441))
        return probabilities, self.of_chains(probabilities[None])

    def __call__(self, probabilities: Floats) -> Floats:
        """For one chain. A table takes one NumPy call, which counts on a short text."""
        return np.interp(probabilities, *self._curve)

    def of_chains(self, probabilities: Floats) -> Floats:
        """Given (chains, mentions)."""
        return _sigmoid((_terms(probabilities) * self._coefficients).sum(axis=1))

    @classmethod
    def fit(cls, probabilities: Floats, right: Bools, trust: float = 1.0) -> Self:
        """Logistic regression by Newton's method, with a Gaussian prior. The result moves from the
        prior by the share `trust`."""
        X, prior, precision = _terms(probabilities), cls()._coefficients, np.diag(_SPREADS**-2)
        w = np.zeros(len(prior))  # the curvature is greatest here, so no step overshoots far
        for _ in range(_NEWTON_STEPS):
            q = _sigmoid(X @ w)
            gradient = X.T @ (q - right) + precision @ (w - prior)
            w -= np.linalg.solve(X.T * (q * (1 - q)) @ X + precision, gradient)
        slope, intercept, outer, inner = (prior + trust * (w - prior)).round(4).tolist()
        return cls(max(slope, _LEAST_SLOPE), intercept, outer, inner, len(X))

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        names = "slope", "intercept", "outer_doubt", "inner_doubt"
        slope, intercept, outer, inner = numbers = [checked_value(tree[n], float) for n in names]
        if not (slope > 0 and all(abs(each) < _LARGEST for each in numbers)):
            raise Damage("its calibration is out of range")
        return cls(slope, intercept, outer, inner, checked_value(tree["mentions"], int))
