"""From a mention's probability under the CRF to the chance that it is right (Platt 1999):

    confidence = sigmoid(slope * logit(probability) + intercept)

The slope is positive, so mentions keep their order.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from seqcrf.base.archive import Damage, Tree, checked_value
from seqcrf.base.arrays import Bools, Floats

_WIDEST = 18.0  # logit
_LEAST_SLOPE, _LARGEST = 0.05, 100.0
_SPREADS = np.array([0.15, 0.25])  # of slopes and intercepts, from one corpus to another
_NEWTON_STEPS = 25


def _sigmoid(x: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -x))


@dataclass(frozen=True)
class Calibrator:
    """The defaults are usual among corpora, and are the prior of a fit."""

    slope: float = 0.6
    intercept: float = -0.2
    mentions: int = 0  # held out, that it was fitted on

    @cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        """Probabilities and their confidences, as a table, which takes one NumPy call."""
        logits = np.linspace(-_WIDEST, _WIDEST, 721)
        return _sigmoid(logits), _sigmoid(self.slope * logits + self.intercept)

    def __call__(self, probabilities: Floats) -> Floats:
        return np.interp(probabilities, *self._curve)

    @classmethod
    def fit(cls, probabilities: Floats, right: Bools) -> Self:
        """Logistic regression by Newton's method, with a Gaussian prior."""
        p = probabilities.clip(*_sigmoid(np.array([-_WIDEST, _WIDEST])))
        X = np.column_stack([np.log(p / (1 - p)), np.ones(len(p))])
        prior, precision = np.array([cls.slope, cls.intercept]), np.diag(_SPREADS**-2)
        w = np.zeros(2)  # the curvature is greatest here, so no step overshoots far
        for _ in range(_NEWTON_STEPS):
            q = _sigmoid(X @ w)
            gradient = X.T @ (q - right) + precision @ (w - prior)
            w -= np.linalg.solve(X.T * (q * (1 - q)) @ X + precision, gradient)
        slope, intercept = w.round(4).tolist()
        return cls(max(slope, _LEAST_SLOPE), intercept, len(p))

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        slope, intercept = (checked_value(tree[name], float) for name in ("slope", "intercept"))
        if not (0 < slope < _LARGEST and abs(intercept) < _LARGEST):
            raise Damage("its calibration is out of range")
        return cls(slope, intercept, checked_value(tree["mentions"], int))
