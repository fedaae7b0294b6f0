"""`CRF.tagger_`: the part of python-crfsuite's Tagger that asks about one sequence at a time."""

import threading
from numbers import Integral
from typing import Any

import numpy as np

from seqcrf.base.errors import InputError
from seqcrf.crf.data import pin
from seqcrf.crf.inference.forward_backward import forward_backward
from seqcrf.crf.inference.lanes import Sequences
from seqcrf.estimator.rules import checked_labels
from seqcrf.estimator.weights import NamedWeights, Scored


class Tagger(threading.local):
    """Each thread has a current sequence of its own."""

    def __init__(self, weights: NamedWeights) -> None:
        self._weights = weights
        self._current: Scored | None = None
        self._marginals: list[dict[str, float]] = []

    def __reduce__(self) -> tuple[type, tuple[NamedWeights]]:
        return Tagger, (self._weights,)

    def labels(self) -> list[str]:
        return list(self._weights.labels)

    def set(self, xseq: Any) -> None:
        self._current, self._marginals = self._weights.score_one(xseq), []

    def tag(self, xseq: Any = None) -> list[str]:
        if xseq is not None:
            self.set(xseq)
        return self._weights.best_path(self._scored())

    def marginal(self, y: str, pos: int) -> float:
        self._marginals = self._marginals or self._weights.marginals(self._scored())
        if y not in self._weights.labels:
            raise InputError(f"the model has no label {y!r}; use one in classes_")
        if not isinstance(pos, Integral) or not 0 <= pos < len(self._marginals):
            raise InputError(f"pos is {pos!r}; use a token's place, below {len(self._marginals)}")
        return self._marginals[pos][y]

    def probability(self, yseq: Any) -> float:
        """Of these labels for the current sequence. A None among them is summed out."""
        free, fitting, chain = self._scored(), self._scored(), self._weights.chain
        given = checked_labels(yseq, len(free.scores), "the sequence")
        pin(fitting.scores, self._weights.numbers_of(given))
        try:
            self._weights.best_path(fitting.copy())
        except InputError:  # they take a forbidden transition
            return 0.0
        sequences = Sequences(free.bounds)
        part, whole = (forward_backward(s.scores, chain, sequences).log_z for s in (fitting, free))
        return float(np.exp(min(part[0] - whole[0], 0)))

    def _scored(self) -> Scored:
        if self._current is None:
            raise InputError("there is no current sequence; call set or tag first")
        return self._current.copy()
