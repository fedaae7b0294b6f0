"""L-BFGS (Nocedal and Wright 2006, algorithms 7.4 and 7.5), and OWL-QN (Andrew and Gao 2007).

    f(x) + sum C |x|   what is minimised       g   the gradient of f
    s, y               a step in x, and the    p   the pseudo-gradient, which is g if C is 0
                       change in g it brought  d   the search direction

`easing=False` is the paper's OWL-QN. Neither paper fixes how a line search picks its trials.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray


class Stopping(NamedTuple):
    max_iterations: int | None = None
    epsilon: float = 1e-5
    delta: float = 1e-5
    period: int = 10
    max_linesearch: int = 20


STOPPING = Stopping()


class Point(NamedTuple):
    x: ndarray
    loss: float
    g: ndarray
    p: ndarray


class Result(NamedTuple):
    x: ndarray
    losses: list[float]  # at the start, and after each iteration


def pseudo_gradient(x: ndarray, g: ndarray, C: ndarray) -> ndarray:
    """Of the left and right derivatives, the one that leads downhill; 0 if neither does."""
    left = g + C * np.where(x == 0, -1, np.sign(x))
    right = g + C * np.where(x == 0, 1, np.sign(x))
    return np.where(left > 0, left, np.where(right < 0, right, 0.0))


def direction(pairs: Sequence[tuple[ndarray, ndarray]], p: ndarray) -> ndarray:
    """-H p by the two-loop recursion, for the remembered (s, y), oldest first."""
    q, alphas = p, []
    for s, y in reversed(pairs):
        alphas.append(s @ q / (s @ y))
        q = q - alphas[-1] * y
    r = q
    if pairs:
        s, y = pairs[-1]
        r = q * (s @ y) / (y @ y)
    for (s, y), alpha in zip(pairs, reversed(alphas), strict=True):
        beta = y @ r / (s @ y)
        r = r + (alpha - beta) * s
    return -r


def line_search(
    evaluate: Callable[[ndarray], Point], here: Point, d: ndarray, a: float, l1: bool, trials: int
) -> Point | None:
    """The first x + a d that meets the strong Wolfe conditions (Nocedal and Wright, 3.7). Under
    L1 it is projected on the orthant xi, and only sufficient decrease is asked."""
    xi = np.where(here.x == 0, np.sign(-here.p), np.sign(here.x))
    low, high = 0.0, np.inf
    for _ in range(trials):
        x = here.x + a * d
        there = evaluate(np.where(np.sign(x) == xi, x, 0.0) if l1 else x)
        s = there.x - here.x
        predicted, slope = here.p @ s, there.p @ s
        decreased = predicted < 0 and there.loss <= here.loss + 1e-4 * predicted
        if decreased and (l1 or abs(slope) <= 0.9 * abs(predicted)):
            return there
        low, high = (a, high) if decreased and slope < 0 else (low, a)
        if high == np.inf:
            a *= 4
        elif low > 0:
            a = (low + high) / 2
        else:  # to the lowest point of the parabola through both ends, kept off the ends
            bend = there.loss - here.loss - predicted
            a *= np.clip(-predicted / (2 * bend), 0.1, 0.6) if bend > 0 else 0.1
    return None


def finished(here: Point, losses: list[float], stopping: Any) -> bool:
    iterations, period = len(losses) - 1, stopping.period
    flat = np.linalg.norm(here.p) <= stopping.epsilon * max(1, np.linalg.norm(here.x))
    fall = losses[-1 - period] - here.loss if 0 < period <= iterations else np.inf
    return flat or fall <= stopping.delta * abs(here.loss) or iterations == stopping.max_iterations


def minimise(
    objective: Callable[[ndarray, ndarray], float], start: Any, stopping: Any = STOPPING,
    l1: Any = 0.0, memories: int = 6, *, easing: bool = True,
) -> Result:  # fmt: skip
    """`objective(x, g)` returns f(x) and fills g."""
    C = np.broadcast_to(l1, np.shape(start))

    def evaluate(x: ndarray) -> Point:
        g = np.empty_like(x)
        loss = objective(x, g) + C @ abs(x)
        return Point(x, float(loss), g, pseudo_gradient(x, g, C))

    here = evaluate(np.array(start, float))
    losses, uphill = [here.loss], 0.0
    pairs: list[tuple[ndarray, ndarray]] = []
    while not finished(here, losses, stopping):
        d = direction(pairs, here.p)
        if C.any():  # the paper zeroes each part of d that leads uphill
            d = np.where(d * here.p < 0, d, uphill * d)
        a = 1.0 if pairs else 1 / float(np.linalg.norm(here.p))
        there = line_search(evaluate, here, d, a, bool(C.any()), stopping.max_linesearch)
        if there is None and not pairs:
            break
        if there is None:
            pairs = []
            continue
        s, y = there.x - here.x, there.g - here.g
        if len(pairs) == memories:
            del pairs[0]
        if s @ y > 0:  # which keeps H positive definite
            pairs.append((s, y))
        here = there
        losses.append(here.loss)
        if easing:
            uphill = min(len(losses) / 120, 1)
    return Result(here.x, losses)
