"""L-BFGS and OWL-QN, step by step, on a function that makes the line search work."""

from functools import partial

import numpy as np
from numpy.random import Generator

from seqcrf import lbfgs
from seqcrf.audit.check import Check, Pairs
from seqcrf.base.arrays import Floats
from seqcrf.native.workers import Workers
from seqcrf.reference import lbfgs as plain_lbfgs


def _steps(l1: float, easing: bool, random: Generator) -> Pairs:
    """The larger size is split among the threads."""
    for size, iterations in (21, 14), (25_003, 3):
        a, b = random.uniform(0.2, 5, size), random.normal(0, 3, size)
        given = np.zeros(size), lbfgs.Stopping(iterations), l1 * random.random(size)
        objective = partial(_coupled, a, b)
        with Workers(3) as workers:
            found = lbfgs.minimise(objective, *given, workers=workers, easing=easing)
        expected = plain_lbfgs.minimise(objective, *given, easing=easing)
        yield found.x, expected.x
        yield np.divide(found.losses, size), np.divide(expected.losses, size)


def _coupled(a: Floats, b: Floats, x: Floats, gradient: Floats) -> float:
    """sum a sqrt(1 + (x - b)^2), plus the squared differences of neighbours."""
    root, rise = np.sqrt(1 + (x - b) ** 2), x - np.roll(x, 1)
    gradient[:] = a * (x - b) / root + 0.2 * (rise - np.roll(rise, -1))
    return float((a * root + 0.1 * rise**2).sum())


_STEPS = "the reference's losses and last point"
CHECKS = [
    Check("L-BFGS", _STEPS, 1e-8, partial(_steps, 0.0, False)),
    Check("OWL-QN", _STEPS, 1e-8, partial(_steps, 2.0, False)),
    Check("OWL-QN, with easing", _STEPS, 1e-8, partial(_steps, 2.0, True)),
]
