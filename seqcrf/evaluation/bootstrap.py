"""Percentile bootstrap intervals for exact-span scores.

Whole documents are drawn, since the mentions of one document are far from independent.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.text.document import Document
from seqcrf.text.scores import mentions, pair

RESAMPLES = 2000
LEVEL = 0.95
MEASURES = ("precision", "recall", "f1")
_DRAWS_AT_ONCE = 1 << 15


class Interval(NamedTuple):
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:.4f} to {self.high:.4f}"


def counts_by_document(gold: Iterable[Document], predicted: Iterable[Document]) -> Ints:
    """(documents, 3): the gold, the predicted and the correct mentions of each."""
    sides = (map(mentions, documents) for documents in pair(gold, predicted))
    counts = [(len(truth), len(guess), len(truth.keys() & guess)) for truth, guess in sides]
    return np.array(counts, np.int64).reshape(-1, 3)


def resampled(counts: Ints, resamples: int, seed: int) -> dict[str, Floats]:
    """Each measure in each resample. One seed draws the same documents for any system."""
    if len(counts) < 2:
        raise InputError("a bootstrap by document needs two documents or more; give more")
    if resamples < 1:
        raise InputError(f"resamples is {resamples}; use 1 or more")
    random, size = np.random.default_rng(seed), len(counts)
    step, columns, sums = max(_DRAWS_AT_ONCE // size, 1), counts.T.copy(), []
    for done in range(0, resamples, step):
        drawn = random.integers(size, size=(min(step, resamples - done), size))
        sums.append([column[drawn].sum(axis=1) for column in columns])
    gold, predicted, correct = np.hstack(sums)
    wholes = predicted, gold, (gold + predicted) / 2
    return {m: correct / np.maximum(whole, 0.5) for m, whole in zip(MEASURES, wholes, strict=True)}


def percentiles(values: Floats) -> Interval:
    return Interval(*np.quantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist())


def intervals(
    gold: Iterable[Document],
    predicted: Iterable[Document],
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> dict[str, Interval]:
    """The 95% intervals of "precision", "recall" and "f1"."""
    measures = resampled(counts_by_document(gold, predicted), resamples, seed)
    return {name: percentiles(values) for name, values in measures.items()}
