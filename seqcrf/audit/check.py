"""A check yields pairs of (what a kernel found, what its definition gives), and compares them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

Pairs = Iterator[tuple[ArrayLike, ArrayLike]]


@dataclass(frozen=True)
class Finding:
    check: str
    against: str
    numbers: int  # compared
    difference: float  # the largest; infinite for NaN or a wrong shape
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.numbers > 0 and self.difference <= self.tolerance


@dataclass(frozen=True)
class Check:
    name: str
    against: str
    tolerance: float
    pairs: Callable[[Generator], Pairs]

    def run(self, seed: int) -> Finding:
        pairs = list(self.pairs(np.random.default_rng(seed)))
        numbers = sum(int(np.size(expected)) for _, expected in pairs)
        largest = max((_difference(*pair) for pair in pairs), default=0.0)
        return Finding(self.name, self.against, numbers, largest, self.tolerance)


def _difference(found: ArrayLike, expected: ArrayLike) -> float:
    if np.shape(found) != np.shape(expected):
        return math.inf
    largest = float(abs(np.subtract(found, expected)).max(initial=0))
    return math.inf if math.isnan(largest) else largest
