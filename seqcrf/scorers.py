"""Values for `scoring=` in scikit-learn's searches, as `sklearn_crfsuite.scorers` has them."""

from typing import Any

from seqcrf import metrics


def flat_accuracy(estimator: Any, X: Any, y_true: metrics.Labelled) -> float:
    return metrics.flat_accuracy_score(y_true, estimator.predict(X))


def sequence_accuracy(estimator: Any, X: Any, y_true: metrics.Labelled) -> float:
    return metrics.sequence_accuracy_score(y_true, estimator.predict(X))
