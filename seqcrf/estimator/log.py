"""`training_log_`, with the names that python-crfsuite's log parser has."""

import time
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from seqcrf import metrics
from seqcrf.base.errors import InputError
from seqcrf.crf.training import Fit
from seqcrf.estimator.examples import Examples, with_labels
from seqcrf.estimator.weights import NamedWeights, Scored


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
        self.has_labels = any(label is not None for *_, gold in self._parts for label in gold)

    def scores(self, fit: Fit) -> dict[str, Any]:
        weights = NamedWeights(self._labels, self._names, fit.states, fit.chain)
        gold = []
        predicted = []
        for matrix, bounds, first, labels in self._parts:
            scored = Scored(weights.score_rows(*matrix), bounds, first)
            gold += scored.parts(labels)
            predicted += scored.parts(weights.best_path(scored))
        counts = metrics.LabelCounts(gold, predicted, None)
        table = counts.of(self._labels)
        rates = np.array([metrics.f_beta(table, beta, None, 0) for beta in (0.0, np.inf, 1.0)])
        scores = {
            label: LabelScore(*tally, *(own if tally[2] else [None] * 3))
            for label, tally, own in zip(
                self._labels, table.T.astype(int).tolist(), rates.T.tolist(), strict=True
            )
        }
        means, (right, _, known) = rates.mean(axis=1), counts.of(None).sum(axis=1)
        items = Fraction(int(right), int(known))
        share = metrics.sequence_accuracy_score(gold, predicted)
        whole = Fraction(round(share * len(gold)), len(gold))
        return {
            "scores": scores,
            **dict(zip(("avg_precision", "avg_recall", "avg_f1"), means.tolist(), strict=True)),
            "item_accuracy": items,
            "item_accuracy_float": float(items),
            "instance_accuracy": whole,
            "instance_accuracy_float": float(whole),
        }


class Recorder:
    """A trainer's callback. It looks at each iteration's weights only if someone is watching."""

    def __init__(self, features: int, holdout: Holdout | None, verbose: bool) -> None:
        self._log, self._verbose = TrainingLog(features), verbose
        self._holdout = holdout if holdout and holdout.has_labels else None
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
