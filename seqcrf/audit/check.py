"""A check yields pairs of (what the fast code found, what the reference gives), and compares them.

Both sides start from the same raw input, drawn from the generator that the check is given.
Neither is handed anything that the other worked out.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

# Each side is a number, a string, or a rectangular array or nested list of them.
Pairs = Iterator[tuple[Any, Any]]

EXACT = 0.0  # the tolerance for whole numbers and strings


@dataclass(frozen=True)
class Finding:
    check: str
    against: str
    numbers: int  # compared
    difference: float  # the largest; infinite for NaN, a wrong shape, other strings or an error
    tolerance: float
    error: str = ""  # what the check raised, if it did

    @property
    def passed(self) -> bool:
        return self.numbers > 0 and self.difference <= self.tolerance


@dataclass(frozen=True)
class Check:
    name: str
    against: str  # the definition, in a few words
    tolerance: float  # on the absolute difference
    pairs: Callable[[Generator], Pairs]

    def run(self, seed: int) -> Finding:
        numbers, largest = 0, 0.0
        try:
            for found, expected in self.pairs(np.random.default_rng(seed)):
                numbers += int(np.size(expected))
                largest = max(largest, _difference(np.asarray(found), np.asarray(expected)))
        except Exception as error:  # wrong code can raise anything, and the other checks go on
            reason = f"{type(error).__name__}: {error}"
            return Finding(self.name, self.against, numbers, math.inf, self.tolerance, reason)
        return Finding(self.name, self.against, numbers, largest, self.tolerance)


def _difference(found: np.ndarray, expected: np.ndarray) -> float:
    if found.shape != expected.shape:
        return math.inf
    unequal = found != expected  # so equal infinities agree, and NaN agrees with nothing
    if not unequal.any():
        return 0.0
    if not {found.dtype.kind, expected.dtype.kind} <= set("fiub"):
        return math.inf
    largest = float(abs(found[unequal].astype(float) - expected[unequal]).max())
    return largest if largest > 0 else math.inf  # NaN, or integers too large for a float
