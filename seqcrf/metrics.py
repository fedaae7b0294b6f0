"""Token scores for sequences of labels, as `sklearn_crfsuite.metrics` gives them.

The arguments are those of scikit-learn's functions, which are not needed. A gold label of None
is unknown, and is not scored. For scores of whole mentions, see `seqcrf.evaluate`.
"""

import warnings
from collections.abc import Iterable
from itertools import chain, compress
from operator import ne
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.base.arrays import Floats
from seqcrf.base.errors import InputError

Labelled = Iterable[Iterable[Any]]

_AVERAGES = (None, "binary", "micro", "macro", "weighted")
_COLUMNS = ("precision", "recall", "f1-score", "support")


def flatten(y: Labelled) -> list[Any]:
    return list(chain.from_iterable(y))


def flat_accuracy_score(
    y_true: Labelled, y_pred: Labelled, sample_weight: ArrayLike | None = None
) -> float:
    matches, _, true = LabelCounts(y_true, y_pred, sample_weight).of(None).sum(axis=1)
    return float(matches / true)


def sequence_accuracy_score(y_true: Labelled, y_pred: Labelled) -> float:
    """The share of sequences with every label right."""
    true, predicted = _aligned(y_true, y_pred)
    differing = compress(zip(true, predicted, strict=True), map(ne, true, predicted))
    wrong = sum(
        None not in one or any(a not in (None, b) for a, b in zip(one, other, strict=True))
        for one, other in differing
    )
    return (len(true) - wrong) / max(len(true), 1)


def flat_precision_score(y_true: Labelled, y_pred: Labelled, **options: Any) -> Any:
    return flat_fbeta_score(y_true, y_pred, 0.0, **options)


def flat_recall_score(y_true: Labelled, y_pred: Labelled, **options: Any) -> Any:
    return flat_fbeta_score(y_true, y_pred, np.inf, **options)


def flat_f1_score(y_true: Labelled, y_pred: Labelled, **options: Any) -> Any:
    return flat_fbeta_score(y_true, y_pred, 1.0, **options)


def flat_fbeta_score(
    y_true: Labelled,
    y_pred: Labelled,
    beta: float,
    *,
    labels: Iterable[Any] | None = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: str | float = "warn",
) -> Any:
    """One number, or with average=None an array with one for each label."""
    if average not in _AVERAGES:
        raise InputError(f"average is {average!r}; use one of {_AVERAGES}")
    counts = LabelCounts(y_true, y_pred, sample_weight)
    if average == "binary":
        if len({*counts.labels, pos_label}) > 2:
            raise InputError(
                "average='binary' needs two labels, with pos_label one of them; give another "
                "average, such as 'weighted'"
            )
        labels = [pos_label]
    return f_beta(counts.of(labels), beta, average, zero_division)


def flat_classification_report(
    y_true: Labelled,
    y_pred: Labelled,
    labels: Iterable[Any] | None = None,
    *,
    target_names: Iterable[str] | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: str | float = "warn",
) -> Any:
    """A table of each label's scores and their averages, as text or as a dict."""
    counts = LabelCounts(y_true, y_pred, sample_weight)
    chosen = counts.labels if labels is None else list(labels)
    names = list(map(str, chosen if target_names is None else target_names))
    if len(names) != len(chosen):
        raise InputError(f"there are {len(chosen)} labels; give as many target_names")
    table = counts.of(chosen)

    def scores(average: str | None) -> list[Any]:
        return [f_beta(table, beta, average, zero_division) for beta in (0.0, np.inf, 1.0)]

    whole = int if sample_weight is None and not output_dict else float
    rows: list[Any] = list(zip(names, *scores(None), map(whole, table[2]), strict=True))
    total, complete = whole(table[2].sum()), set(chosen) >= set(counts.labels)
    means: list[Any] = [
        (f"{each} avg", *scores(each), total) for each in ("micro", "macro", "weighted")
    ]
    accuracy = means[0][3]
    if output_dict:
        report = {n: dict(zip(_COLUMNS, map(float, r), strict=True)) for n, *r in rows + means}
        if complete:
            return {"accuracy" if k == "micro avg" else k: v for k, v in report.items()} | {
                "accuracy": accuracy
            }
        return report
    if complete:
        means[0] = ("accuracy", "", "", accuracy, total)
    width = max(*map(len, names), len("weighted avg"), digits)

    def line(name: str, *cells: Any) -> str:
        rates = (cell if isinstance(cell, str) else f"{cell:.{digits}f}" for cell in cells[:3])
        return f"{name:>{width}} " + "".join(f" {cell:>9}" for cell in (*rates, cells[3])) + "\n"

    parts: list[Any] = [[("", *_COLUMNS)], rows, means]
    return "\n".join("".join(line(*row) for row in part) for part in parts)


def _aligned(y_true: Labelled, y_pred: Labelled) -> tuple[list[list[Any]], list[list[Any]]]:
    true, predicted = (
        [each if type(each) is list else list(each) for each in y] for y in (y_true, y_pred)
    )
    if len(true) != len(predicted):
        raise InputError(f"y_true has {len(true)} sequences, and y_pred {len(predicted)}")
    uneven = list(map(ne, map(len, true), map(len, predicted)))
    if any(uneven):
        number = uneven.index(True)
        raise InputError(
            f"sequence {number} has {len(true[number])} labels in y_true, and "
            f"{len(predicted[number])} in y_pred"
        )
    return true, predicted


class LabelCounts:
    """The tally behind every score here, and behind those of the training log."""

    def __init__(self, y_true: Labelled, y_pred: Labelled, sample_weight: ArrayLike | None) -> None:
        true, predicted = map(flatten, _aligned(y_true, y_pred))
        self.labels = sorted({*true, *predicted} - {None})
        self._numbers = {label: number for number, label in enumerate(self.labels)}
        gold, found = (
            np.array([self._numbers.get(label, len(self.labels)) for label in each], np.int64)
            for each in (true, predicted)
        )
        weights = np.ones(len(true)) if sample_weight is None else np.asarray(sample_weight, float)
        if weights.shape != gold.shape:
            raise InputError(f"give sample_weight one number for each of the {len(true)} tokens")
        weights = weights * (gold < len(self.labels))  # a gold label of None is unknown
        if not weights.any():
            raise InputError("there is no labelled token to score; give one or more")
        parts = ((gold, weights * (gold == found)), (found, weights), (gold, weights))
        self._table = np.array([np.bincount(*part, len(self.labels) + 2) for part in parts], float)

    def of(self, labels: Iterable[Any] | None) -> Floats:
        """(3, labels): how often each was rightly predicted, was predicted, and was true."""
        chosen = self.labels if labels is None else labels
        return self._table[:, [self._numbers.get(label, -1) for label in chosen]]


def f_beta(table: Floats, beta: float, average: str | None, zero_division: str | float) -> Any:
    """F-beta, which is precision at 0 and recall at infinity."""
    matches, predicted, true = table.sum(axis=1, keepdims=True) if average == "micro" else table
    if beta == np.inf:
        above, below = matches, true
    else:
        above, below = (1 + beta**2) * matches, beta**2 * true + predicted
    if zero_division == "warn" and not below.all():
        message = "a score is 0 / 0 and counts as 0; set zero_division to choose"
        warnings.warn(message, UserWarning, stacklevel=3)
    undefined = np.full(len(below), 0.0 if zero_division == "warn" else float(zero_division))
    scores = np.divide(above, below, out=undefined, where=below != 0)
    if average is None:
        return scores
    defined = ~np.isnan(scores)
    weights = true[defined] if average == "weighted" and true[defined].any() else None
    return float(np.average(scores[defined], weights=weights)) if defined.any() else np.nan
