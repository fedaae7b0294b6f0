"""Whether confidences mean what they say: of mentions given 0.8, are 80% exactly right?"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from seqcrf.base.errors import InputError
from seqcrf.text.document import Document
from seqcrf.text.scores import mentions, pair

BINS = 10


@dataclass(frozen=True)
class Bin:
    low: float
    high: float
    mentions: int
    confidence: float  # the mean
    precision: float


@dataclass(frozen=True)
class Calibration:
    bins: list[Bin]  # those that hold a mention
    expected_error: float  # |confidence - precision| of its bin, averaged over mentions
    brier: float  # the mean of (confidence - 1 if right, else 0)^2


def calibration(gold: Iterable[Document], predicted: Iterable[Document]) -> Calibration | None:
    """Over the predicted mentions that have a confidence; None if there are none."""
    outcomes = []
    for truth, guess in pair(gold, predicted):
        wanted = mentions(truth)
        for key, span in mentions(guess).items():
            if span.confidence is None:
                continue
            if not 0 <= span.confidence <= 1:
                raise InputError(
                    f"document {guess.id!r} has a confidence of {span.confidence}; give 0 to 1"
                )
            outcomes.append((span.confidence, key in wanted))
    if not outcomes:
        return None
    confidences, right = np.array(outcomes, float).T
    places = np.minimum((confidences * BINS).astype(int), BINS - 1)
    bins = []
    for place in np.unique(places).tolist():
        own = places == place
        means = float(confidences[own].mean()), float(right[own].mean())
        bins.append(Bin(place / BINS, (place + 1) / BINS, int(own.sum()), *means))
    gaps = sum(each.mentions * abs(each.confidence - each.precision) for each in bins)
    return Calibration(bins, gaps / len(outcomes), float(((confidences - right) ** 2).mean()))
