"""The long vectors of L-BFGS, and the three passes over them that make an iteration.

    x, g    the point, and the gradient of the smooth part of the loss there
    p       the steepest slope: g, or OWL-QN's pseudo-gradient
    s, y    a step in x, and the change in g that it brought
    d       the search direction

The rows of `basis` are the remembered s, then the remembered y, then p. The direction is a
combination of those rows, so the two-loop recursion can run on its few coefficients and the rows'
dot products (Chen, Wang and Zhou 2014), and long vectors are read twice an iteration.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, aligned_zeros, round_up
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.vector import (
    LANES64,
    Vector,
    fma,
    load,
    maximum,
    minimum,
    splat,
    store,
    total,
    where_less,
)
from seqcrf.native.workers import Workers

Function = Callable[[Floats, Floats], float]

_BLOCK = 1024  # elements summed at a time: fits the cache, and does not depend on threads
_THREADED_BLOCKS = 24  # below this, waking a thread costs more than it saves


@inline
def _pseudo_gradient(x: Vector, g: Vector, c: Vector) -> Vector:
    """The slope of f(x) + c |x|. At 0 it is the one-sided slope that leads downhill, or else 0."""
    right, left = g + c, g - c
    at_zero = minimum(right, 0.0) + maximum(left, 0.0)
    return where_less(0.0, x, right, where_less(x, 0.0, left, at_zero))


@inline
def _in_orthant(new: Vector, old: Vector, p: Vector) -> Vector:
    """`new`, or 0 where it has left the orthant: a weight keeps its sign, and one at 0 may only go
    downhill."""
    side = where_less(0.0, old * old, old, 0.0 - p)
    return where_less(0.0, new * side, new, 0.0)


@kernel
def _combine(
    basis: Floats, coefficients: Floats, d: Floats, p: Floats, first: int, last: int
) -> None:
    """d = coefficients @ basis. Also copies p out of the basis, which trials overwrite."""
    for i in range(first * _BLOCK, min(last * _BLOCK, len(d)), LANES64):
        combined = splat(0.0)
        for row in range(len(basis)):
            combined = fma(coefficients[row], load(basis, (row, i)), combined)
        store(d, i, combined)
        store(p, i, load(basis, (len(basis) - 1, i)))


@kernel
def _move(
    origin: Floats, d: Floats, step: float, p: Floats, l1: Floats, x: Floats, sums: Floats,
    uphill: float, first: int, last: int,
) -> None:  # fmt: skip
    """x = origin + step d, and sums l1 |x|, x.x and p.s. Under L1, x stays in the origin's
    orthant, and a weight that d takes against its slope goes only the share `uphill` of the way."""
    for block in range(first, last):
        penalty = square = fall = splat(0.0)
        for i in range(block * _BLOCK, min((block + 1) * _BLOCK, len(x)), LANES64):
            old, slope, ahead = load(origin, i), load(p, i), load(d, i)
            new = fma(step, ahead, old)
            if len(l1):
                new = where_less(ahead * slope, 0.0, new, fma(uphill * step, ahead, old))
                new = _in_orthant(new, old, slope)
                penalty = fma(load(l1, i), maximum(new, 0.0 - new), penalty)
            store(x, i, new)
            square, fall = fma(new, new, square), fma(slope, new - old, fall)
        sums[block, 0], sums[block, 1], sums[block, 2] = total(penalty), total(square), total(fall)


@kernel
def _update_history(
    origin: Floats, x: Floats, old_g: Floats, g: Floats, l1: Floats, basis: Floats, slot: int,
    dots: Floats, first: int, last: int,
) -> None:  # fmt: skip
    """Write s, y and p into the basis, and take their dot products with all of its rows."""
    s, y, p = basis[slot], basis[len(basis) // 2 + slot], basis[-1]
    for block in range(first, last):
        start, end = block * _BLOCK, min((block + 1) * _BLOCK, len(x))
        for i in range(start, end, LANES64):
            new, slope = load(x, i), load(g, i)
            store(s, i, new - load(origin, i))
            store(y, i, slope - load(old_g, i))
            if len(l1):
                slope = _pseudo_gradient(new, slope, load(l1, i))
            store(p, i, slope)
        for row in range(len(basis)):
            with_s = with_y = with_p = splat(0.0)
            for i in range(start, end, LANES64):
                other = load(basis, (row, i))
                with_s = fma(other, load(s, i), with_s)
                with_y = fma(other, load(y, i), with_y)
                with_p = fma(other, load(p, i), with_p)
            dots[block, 0, row] = total(with_s)
            dots[block, 1, row] = total(with_y)
            dots[block, 2, row] = total(with_p)


class Trial(NamedTuple):
    loss: float
    predicted: float  # p.s at the origin: the change in loss that its slope predicts
    slope: float  # p.s at the trial point
    norm: float  # |x|


class State:
    """An accepted point, a trial point beyond it, and the curvature met on the way."""

    def __init__(
        self, objective: Function, start: Floats, l1: Floats, memories: int, workers: Workers
    ) -> None:
        self._objective, self._size, self._memories = objective, len(start), memories
        padded = round_up(len(start), LANES64)
        self._origin, self._x, self._old_g, self._g = aligned_zeros((4, padded))
        self._d, self._p = aligned_zeros((2, padded))  # p at the accepted point
        self._origin[: len(start)] = start
        self._g[: len(start)] = np.nan  # so that a gradient left unfilled is noticed
        self._l1 = np.pad(l1, (0, padded - len(l1))) if l1.any() else np.zeros(0)
        self._basis = aligned_zeros((2 * memories + 1, padded))
        self._gram = np.zeros((len(self._basis), len(self._basis)))
        self._blocks = -(-padded // _BLOCK)
        self._sums = np.zeros((self._blocks, 3))
        self._dots = np.zeros((self._blocks, 3, len(self._basis)))
        self._workers = workers if self._blocks >= _THREADED_BLOCKS else Workers(1)
        self._slots: list[int] = []  # the pairs in use, oldest first
        self.uphill = 0.0  # under L1, the share of its step that a weight takes against its slope
        self._free = 0  # the slot that trials write to

    @property
    def point(self) -> Floats:
        return self._origin[: self._size]

    @property
    def slope_norm(self) -> float:
        return float(np.sqrt(self._gram[-1, -1]))

    @property
    def knows_curvature(self) -> bool:
        return bool(self._slots)

    def forget(self) -> None:
        """Drop the remembered pairs, and measure the accepted point again."""
        self._slots.clear()
        for stale in (self._basis, self._gram, self._d):
            stale[:] = 0
        self.try_step(0.0)
        self.accept()

    def set_direction(self) -> None:
        """d = -H p, by the two-loop recursion. Pair k is the rows k and m + k."""
        gram, m = self._gram, self._memories
        q = np.zeros(len(gram))
        q[-1] = -1.0
        alpha = {}
        for k in reversed(self._slots):
            alpha[k] = gram[k].dot(q) / gram[k, m + k]
            q[m + k] -= alpha[k]
        if self._slots:
            k = self._slots[-1]
            q *= gram[k, m + k] / gram[m + k, m + k]
        for k in self._slots:
            q[k] += alpha[k] - gram[m + k].dot(q) / gram[k, m + k]
        self._workers.split(_combine, self._blocks, self._basis, q, self._d, self._p)
        if len(self._slots) == m:
            self._slots.pop(0)
        self._free = min(set(range(m)) - set(self._slots))

    def try_step(self, step: float) -> Trial:
        origin, x, l1, split = self._origin, self._x, self._l1, self._workers.split
        split(_move, self._blocks, origin, self._d, step, self._p, l1, x, self._sums, self.uphill)
        penalty, square, predicted = self._sums.sum(axis=0).tolist()
        loss = self._objective(x[: self._size], self._g[: self._size]) + penalty
        history = (self._basis, self._free, self._dots)
        split(_update_history, self._blocks, origin, x, self._old_g, self._g, l1, *history)
        rows = [self._free, self._memories + self._free, -1]
        self._gram[rows] = dots = self._dots.sum(axis=0)
        self._gram[:, rows] = dots.T
        return Trial(float(loss), predicted, float(dots[0, -1]), square**0.5)

    def accept(self) -> None:
        """Make the last trial the accepted point."""
        self._origin, self._x = self._x, self._origin
        self._old_g, self._g = self._g, self._old_g
        if self._gram[self._free, self._memories + self._free] > 0:  # s.y > 0 keeps H positive
            self._slots.append(self._free)
