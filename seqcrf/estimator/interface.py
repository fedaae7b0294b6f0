"""The `CRF` class: sklearn-crfsuite's methods and attributes, and those that it lacks."""

import os
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seqcrf import metrics
from seqcrf.base.arrays import Floats
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, check_writable
from seqcrf.estimator import fitting, storage
from seqcrf.estimator.examples import paired
from seqcrf.estimator.fitted import Fitted
from seqcrf.estimator.log import TrainingLog
from seqcrf.estimator.parameters import Parameters
from seqcrf.estimator.routing import Routing
from seqcrf.estimator.tagger import Tagger
from seqcrf.estimator.weights import NamedWeights, Ranked

Many = Iterable[Any]


class CRF(Parameters, Routing):
    """A linear-chain CRF on feature dicts, with the interface of `sklearn_crfsuite.CRF`.

    Its parameters, and `threads`, `seed`, `warm_start` and `forbidden_transitions`, are described
    in docs/sklearn-crfsuite.md. `pinned` has a label, or None, for each token.
    """

    training_log_: TrainingLog | None = None
    _fitted: Fitted | None = None

    def fit(
        self,
        X: Many,
        y: Many | None = None,
        X_dev: Many | None = None,
        y_dev: Many | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Train. X and y are read once; without y, X holds tuples (xseq, yseq). A label of None is
        unknown. The dev data is scored after each iteration, and changes nothing."""
        if (X_dev is None) != (y_dev is None) and (y is not None or X_dev is None):
            raise InputError("give both X_dev and y_dev, or neither")
        if self.model_filename is not None:
            check_writable(self.model_filename)
        known = self._model() if self.warm_start else None
        dev = None if X_dev is None else paired(X_dev, y_dev)
        weights, self.training_log_ = fitting.fit(
            self, paired(X, y), dev, sample_weight, known.weights if known else None
        )
        self._fitted = Fitted(weights)
        if self.model_filename is not None:
            self.save(self.model_filename)
        return self

    def predict(self, X: Many, pinned: Many | None = None) -> NDArray[Any]:
        """An array with each sequence's list of labels."""
        weights = self._weights()
        each = (scored.parts(weights.best_path(scored)) for scored in weights.score_many(X, pinned))
        return np.array(metrics.flatten(each), object)

    def predict_single(self, xseq: Any, pinned: Many | None = None) -> list[str]:
        weights = self._weights()
        return weights.best_path(weights.score_one(xseq, pinned))

    def predict_marginals(self, X: Many, pinned: Many | None = None) -> NDArray[Any]:
        """An array with each sequence's list of {label: probability}."""
        weights = self._weights()
        each = (scored.parts(weights.marginals(scored)) for scored in weights.score_many(X, pinned))
        return np.array(metrics.flatten(each), object)

    def predict_marginals_single(
        self, xseq: Any, pinned: Many | None = None
    ) -> list[dict[str, float]]:
        weights = self._weights()
        return weights.marginals(weights.score_one(xseq, pinned))

    def predict_nbest(self, X: Many, n: int, pinned: Many | None = None) -> list[Ranked]:
        """For each sequence its n best labellings, as (labels, probability), best first."""
        weights = self._weights()
        return [weights.ranked(scores, n) for scores in weights.score_each(X, pinned)]

    def predict_nbest_single(self, xseq: Any, n: int, pinned: Many | None = None) -> Ranked:
        weights = self._weights()
        return weights.ranked(weights.score_one(xseq, pinned).scores, n)

    def predict_pair_marginals(self, X: Many, pinned: Many | None = None) -> list[Floats]:
        """For each sequence, [t, i, j] = P(classes_[i] at token t and classes_[j] at t + 1)."""
        weights = self._weights()
        return list(map(weights.pair_marginals, weights.score_each(X, pinned)))

    def predict_pair_marginals_single(self, xseq: Any, pinned: Many | None = None) -> Floats:
        weights = self._weights()
        return weights.pair_marginals(weights.score_one(xseq, pinned).scores)

    def score(self, X: Many, y: Many) -> float:
        """The share of tokens labelled rightly, among those whose label is known."""
        return metrics.flat_accuracy_score(y, self.predict(X))

    def save(self, path: PathName) -> None:
        """Write the weights to a file that `CRF(model_filename=path)` reads. It holds no pickle."""
        storage.save(self._weights(), path)

    # As in sklearn-crfsuite, each of these is None until there is a model.

    @property
    def classes_(self) -> list[str] | None:
        return list(model.weights.labels) if (model := self._model()) else None

    @property
    def attributes_(self) -> list[str] | None:
        """Those that have a weight."""
        return model.weights.names.strings() if (model := self._model()) else None

    @property
    def num_attributes_(self) -> int | None:
        return len(model.weights.names) if (model := self._model()) else None

    @property
    def size_(self) -> int | None:
        """The bytes that the weights and their names take."""
        return model.size if (model := self._model()) else None

    @property
    def state_features_(self) -> dict[tuple[str, str], float] | None:
        """{(attribute, label): weight}"""
        return model.state_features if (model := self._model()) else None

    @property
    def transition_features_(self) -> dict[tuple[str, str], float] | None:
        """{(label, next label): weight}"""
        return model.transition_features if (model := self._model()) else None

    @property
    def tagger_(self) -> Tagger | None:
        return model.tagger if (model := self._model()) else None

    def __sklearn_is_fitted__(self) -> bool:
        return self._model() is not None

    def __sklearn_tags__(self) -> Any:
        utils = import_module("sklearn.utils")  # only scikit-learn calls this
        return utils.Tags(estimator_type=None, target_tags=utils.TargetTags(required=False))

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the weights, even if they came from a file."""
        model = None
        with suppress(InputError):  # the file may be a blank that `fit` is yet to fill
            model = self._model()
        return {**vars(self), "_fitted": storage.to_tree(model.weights) if model else None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        tree = state["_fitted"]
        vars(self).update(state, _fitted=Fitted(storage.from_tree(tree)) if tree else None)

    def _model(self) -> Fitted | None:
        path = self.model_filename
        if self._fitted is None and path is not None and os.path.exists(path):
            weights = storage.load(path)
            if self.forbidden_transitions is not None:
                weights = weights.forbidding(self.forbidden_transitions)
            self._fitted = Fitted(weights)
        return self._fitted

    def _weights(self) -> NamedWeights:
        model = self._fitted or self._model()
        if model is None and self.model_filename is not None:
            raise InputError("no such model file; check the name, or call fit", self.model_filename)
        if model is None:
            raise InputError("this CRF is not trained; call fit first, or give model_filename")
        return model.weights
