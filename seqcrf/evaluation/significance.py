"""Whether a difference in F1 between two systems is more than chance.

The paired bootstrap asks if it would hold on other test documents, for the models as trained. The
5x2 test (Dietterich 1998) also varies the training documents.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr

from seqcrf.base.arrays import Ints
from seqcrf.evaluation.bootstrap import RESAMPLES, Interval, percentiles, resampled

REPEATS = 5


class Bootstrap(NamedTuple):
    interval: Interval  # of the difference
    p: float


class TTest(NamedTuple):
    difference: float  # the mean of the ten
    t: float | None  # None if the differences have no variance
    p: float | None


def paired_bootstrap(
    system: Ints, baseline: Ints, resamples: int = RESAMPLES, seed: int = 0
) -> Bootstrap:
    """From each side's `counts_by_document`. p is twice the share of resamples in which the
    difference falls on its rarer side of zero, so it agrees with the interval."""
    ours, theirs = (resampled(counts, resamples, seed)["f1"] for counts in (system, baseline))
    rarer = int(min((ours <= theirs).sum(), (ours >= theirs).sum()))
    return Bootstrap(percentiles(ours - theirs), min(1.0, 2 * (rarer + 1) / (resamples + 1)))


def five_by_two(system: ArrayLike, baseline: ArrayLike) -> TTest:
    """From each side's scores (5 repeats, 2 halves). With d their differences,

    s_i^2 = sum_j (d_ij - mean_j d_ij)^2,    t = d_11 / sqrt(mean_i s_i^2)

    and p is two-sided, with 5 degrees of freedom.
    """
    d = np.subtract(system, baseline).reshape(REPEATS, 2)
    spread = math.sqrt(((d - d.mean(axis=1, keepdims=True)) ** 2).sum(axis=1).mean())
    if spread < 1e-12:
        return TTest(float(d.mean()), None, None if d.any() else 1.0)
    t = float(d[0, 0] / spread)
    return TTest(float(d.mean()), t, float(2 * stdtr(REPEATS, -abs(t))))
