"""`training_log_`, with the names that python-crfsuite's log parser has."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from seqcrf import metrics
from seqcrf.base.errors import InputError
from seqcrf.crf.training import Fit
from seqcrf.estimator.examples import Examples, with_labels
from seqcrf.estimator.weights import Scored, Weights


class LabelScore(NamedTuple):
    match: int
    model: int
    ref: int
    precision: float | None
    recall: float | None
    f1: float | None


class TrainingLog:
    def __init__(self, features: int) -> None:
        self.featgen_num_features = features  # how many weights were allowed
        self.iterations: list[dict[str, Any]] = []
        self.training_seconds = 0.0
        self.stop_reason = ""

    @property
    def last_iteration(self) -> dict[str, Any] | None:
        return self.iterations[-1] if self.iterations else None


class Holdout:
    """Dev sequences, kept as rows over the training attributes."""

    def __init__(self, pairs: Iterable[tuple[Any, Any]], examples: Examples) -> None:
        self._labels, self._names, self._parts = examples.labels, examples.names, []
        try:
            for batch, gold in with_labels(pairs):
                rows, names, values = batch.entries()
                matrix = rows.copy(), self._names.find(*names), values.copy()
                self._parts.append((matrix, batch.bounds, batch.first, gold))
        except InputError as error:
            raise InputError(f"in the dev data, {error}") from None

    def scores(self, fit: Fit) -> dict[str, Any]:
        weights, gold, predicted = Weights(self._labels, self._names, fit.states, fit.chain), [], []
        for matrix, bounds, first, labels in self._parts:
            scored = Scored(weights.score_rows(*matrix), bounds, first)
            gold += scored.parts(labels)
            predicted += scored.parts(weights.best_path(scored))
        gold, predicted = _known_only(gold, predicted)
        true, found = metrics.flatten(gold), metrics.flatten(predicted)
        refs, models = Counter(true), Counter(found)
        matches = Counter(a for a, b in zip(true, found, strict=True) if a == b)
        scores = {k: _label_score(matches[k], models[k], refs[k]) for k in self._labels}
        means = np.mean([[rate or 0.0 for rate in each[3:]] for each in scores.values()], axis=0)
        items = Fraction(matches.total(), max(len(true), 1))
        whole = Fraction(sum(map(list.__eq__, gold, predicted)), max(len(gold), 1))
        return {
            "scores": scores,
            **dict(zip(("avg_precision", "avg_recall", "avg_f1"), means.tolist(), strict=True)),
            "item_accuracy": items,
            "item_accuracy_float": float(items),
            "instance_accuracy": whole,
            "instance_accuracy_float": float(whole),
        }


def _known_only(gold: list[Any], predicted: list[Any]) -> tuple[list[Any], list[Any]]:
    """Both, without the tokens whose gold label is unknown."""
    kept = [
        [label for label, given in zip(found, true, strict=True) if given is not None]
        for true, found in zip(gold, predicted, strict=True)
    ]
    return [[label for label in true if label is not None] for true in gold], kept


def _label_score(match: int, model: int, ref: int) -> LabelScore:
    if not ref:
        return LabelScore(match, model, ref, None, None, None)
    rates = match / max(model, 1), match / ref, 2 * match / (model + ref)
    return LabelScore(match, model, ref, *rates)


class Recorder:
    """A trainer's callback. It looks at each iteration's weights only if someone is watching."""

    def __init__(self, features: int, holdout: Holdout | None, verbose: bool) -> None:
        self._log, self._holdout, self._verbose = TrainingLog(features), holdout, verbose
        self._started = self._latest = time.perf_counter()

    def __call__(self, losses: list[float], fit_so_far: Callable[[], Fit]) -> None:
        iterations, now = self._log.iterations, time.perf_counter()
        record: dict[str, Any] = {
            "num": len(iterations) + 1,
            "loss": losses[-1],
            "time": now - self._latest,
            "scores": {},
        }
        if self._verbose or self._holdout:
            fit = fit_so_far()
            record |= _sizes(fit) | (self._holdout.scores(fit) if self._holdout else {})
        if self._verbose:
            line = "Iter {num:<3} time={time:<5.2f} loss={loss:<8.2f} active={active_features:<5} "
            if self._holdout:
                line += "F1={avg_f1:.3f}  Acc(item/seq)={item_accuracy_float:.3f} "
                line += "{instance_accuracy_float:.3f}  "
            print((line + "feature_norm={feature_norm:.2f}").format(**record), flush=True)
        iterations.append(record)
        self._latest = time.perf_counter()

    def finish(self, fit: Fit) -> TrainingLog:
        log = self._log
        log.stop_reason, log.training_seconds = fit.reason, time.perf_counter() - self._started
        if log.iterations:
            log.iterations[-1] |= _sizes(fit)
        if self._verbose:
            print(f"After {len(log.iterations)} iterations, {fit.reason}.")
        return log


def _sizes(fit: Fit) -> dict[str, Any]:
    transitions = fit.chain.transitions
    weights = np.concatenate([fit.states.data, transitions[np.isfinite(transitions)]])
    norm = float(np.sqrt(np.square(weights).sum()))
    return {"active_features": int(np.count_nonzero(weights)), "feature_norm": norm}
