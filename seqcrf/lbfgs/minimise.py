"""The iteration of L-BFGS and OWL-QN, and when it stops."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.base.arrays import Floats
from seqcrf.base.errors import InputError
from seqcrf.base.settings import Stopping
from seqcrf.lbfgs.line_search import search
from seqcrf.lbfgs.state import Function, State
from seqcrf.native.inputs import numbers, whole_number
from seqcrf.native.workers import Workers

MEMORIES, MOST_MEMORIES = 6, 1000
# OWL-QN's paper moves no weight against its own slope, which is quick at first and slow at the
# end. Here the share of such a move that is taken rises from 0 to 1 over this many iterations.
_EASING = 120


@dataclass(frozen=True)
class Result:
    x: Floats
    losses: list[float]  # at the start, and after each iteration
    reason: str  # why it stopped


def minimise(
    objective: Function,
    start: ArrayLike,
    stopping: Stopping = Stopping(),
    l1: ArrayLike = 0.0,
    memories: int = MEMORIES,
    workers: Workers | None = None,
    callback: Callable[[Floats, list[float]], None] | None = None,
    *,
    easing: bool = True,
) -> Result:
    """Minimise objective(x) + sum(l1 * |x|).

    `objective(x, gradient)` returns the loss and fills `gradient`. `callback(x, losses)` runs
    after each iteration; its x is overwritten later. `easing=False` gives the paper's OWL-QN.
    """
    start, l1 = _checked(start, l1, memories)
    state = State(objective, start, l1, memories, workers or Workers(1))
    smooth = not l1.any()
    trial = state.try_step(0.0)
    if not math.isfinite(trial.loss + state.slope_norm):
        raise InputError(
            "the loss or its gradient is not finite at the start; scale the inputs down, and fill "
            "the whole gradient in place"
        )
    state.accept()
    losses = [trial.loss]
    while not (reason := _reason_to_stop(losses, state.slope_norm / max(1, trial.norm), stopping)):
        steepest = not state.knows_curvature
        step = 1 / state.slope_norm if steepest else 1.0
        state.set_direction()
        found = search(state.try_step, trial.loss, step, smooth, stopping.max_linesearch)
        if found is None and steepest:
            reason = "the line search found no lower loss"
            break
        if found is None:  # the remembered curvature misled: start again from this point
            state.forget()
            continue
        trial = found
        state.accept()
        losses.append(trial.loss)
        if easing:
            state.uphill = min(len(losses) / _EASING, 1.0)
        if callback:
            callback(state.point, losses)
    return Result(state.point.copy(), losses, reason)


def _checked(start: ArrayLike, l1: ArrayLike, memories: int) -> tuple[Floats, Floats]:
    start, l1 = numbers(start, "start"), numbers(l1, "l1")
    if start.ndim != 1 or not np.isfinite(start).all():
        raise InputError("the start must be a flat array of finite numbers")
    if l1.shape not in ((), (1,), start.shape) or not ((l1 >= 0) & (l1 < np.inf)).all():
        raise InputError("l1 must be finite and 0 or more: one number, or one for each variable")
    if whole_number(memories, "memories", 1) > MOST_MEMORIES:
        raise InputError(f"memories is {memories:,}; use {MOST_MEMORIES:,} at most")
    return start, np.broadcast_to(l1.astype(np.float64, copy=False), start.shape)


def _reason_to_stop(losses: list[float], relative_slope: float, stopping: Stopping) -> str:
    iterations = len(losses) - 1
    if relative_slope <= stopping.epsilon:
        return "converged: the gradient vanished"
    if 0 < stopping.period <= iterations:
        fall = losses[-1 - stopping.period] - losses[-1]
        if fall <= stopping.delta * abs(losses[-1]):
            return "converged: the loss stopped falling"
    if stopping.max_iterations is not None and iterations >= stopping.max_iterations:
        return "reached the iteration limit"
    return ""
