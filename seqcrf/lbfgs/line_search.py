"""The length of a step along the search direction (Nocedal and Wright 2006, chapter 3)."""

import math
from collections.abc import Callable

from seqcrf.lbfgs.state import Trial

SUFFICIENT_DECREASE = 1e-4
CURVATURE = 0.9
_GROWTH = 4.0


def search(
    try_step: Callable[[float], Trial], loss: float, step: float, smooth: bool, trials: int
) -> Trial | None:
    """The first trial that meets the strong Wolfe conditions, or None.

    An L1 penalty bends the path at zero, so unless `smooth` only sufficient decrease is asked.
    """
    low, high = 0.0, math.inf  # an acceptable step lies between them
    for _ in range(trials):
        trial = try_step(step)
        if smooth and trial.predicted >= 0:
            return None
        fell = trial.predicted < 0 and trial.loss <= loss + SUFFICIENT_DECREASE * trial.predicted
        if fell and math.isfinite(trial.slope):
            if not smooth or abs(trial.slope) <= -CURVATURE * trial.predicted:
                return trial
            low, high = (step, high) if trial.slope < 0 else (low, step)
        else:
            high = step
        if high == math.inf:
            step *= _GROWTH
        elif low > 0:
            step = (low + high) / 2
        else:
            step *= _parabola_minimum(trial.loss - loss, trial.predicted)
    return None


def _parabola_minimum(change: float, predicted: float) -> float:
    """Where, as a share of the step, a parabola through both ends is lowest; kept off the ends."""
    bend = change - predicted
    return min(max(-predicted / (2 * bend), 0.1), 0.6) if bend > 0 else 0.1
