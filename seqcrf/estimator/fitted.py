"""What a trained estimator shows of its weights. Each view is made when first asked for."""

from functools import cached_property

import numpy as np

from seqcrf.base.arrays import owners_of
from seqcrf.crf.attributes import Matrix
from seqcrf.estimator import storage
from seqcrf.estimator.tagger import Tagger
from seqcrf.estimator.weights import NamedWeights


class Fitted:
    def __init__(self, weights: NamedWeights) -> None:
        self.weights, self.tagger = weights, Tagger(weights)

    @property
    def size(self) -> int:
        parts = [part for part in storage.to_tree(self.weights).values() if isinstance(part, dict)]
        return sum(array.nbytes for part in parts for array in part.values())

    @cached_property
    def state_features(self) -> dict[tuple[str, str], float]:
        return self._named(self.weights.names.strings(), self.weights.states)

    @cached_property
    def transition_features(self) -> dict[tuple[str, str], float]:
        transitions = np.nan_to_num(self.weights.chain.transitions, neginf=0)
        return self._named(self.weights.labels, Matrix(transitions))

    def _named(self, sources: list[str], matrix: Matrix) -> dict[tuple[str, str], float]:
        rows = map(sources.__getitem__, owners_of(matrix.indptr).tolist())
        labels = map(self.weights.labels.__getitem__, matrix.indices.tolist())
        return dict(zip(zip(rows, labels, strict=True), matrix.data.tolist(), strict=True))
