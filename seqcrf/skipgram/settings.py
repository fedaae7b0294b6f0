"""What can be chosen about skip-gram training."""

import math
from dataclasses import dataclass
from numbers import Integral, Real

from seqcrf.base.errors import InputError

BREAK = -1  # among word numbers, the end of a line: no window reaches across it

_LIMITS = {"dim": 100_000, "window": 10**9, "epochs": 10**9, "min_count": 10**18}


@dataclass(frozen=True)
class Settings:
    dim: int = 100
    window: int = 5  # the farthest that a context word may be from its centre
    epochs: int = 5
    min_count: int = 5  # a rarer word gets no vector
    sample: float = 1e-3  # words with a larger share of the text are thinned; 0 keeps all
    rate: float = 0.025  # the first learning rate, which falls linearly to zero
    seed: int = 0
    # Departures from word2vec, which False turns off.
    grouped: bool = True  # a window's words take one step together
    shuffled: bool = True  # each epoch takes the text's batches in a new random order

    def __post_init__(self) -> None:
        for name, limit in _LIMITS.items():
            value = getattr(self, name)
            if not isinstance(value, Integral) or not 1 <= int(value) <= limit:
                raise InputError(f"{name} is {value!r}; use a whole number from 1 to {limit:,}")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"seed is {self.seed!r}; use a whole number, 0 or more")
        if not isinstance(self.sample, Real) or not 0 <= self.sample < 1:
            raise InputError(f"sample is {self.sample!r}; use a share below 1, or 0 to keep all")
        if not isinstance(self.rate, Real) or not 0 < self.rate < math.inf:
            raise InputError(f"rate is {self.rate!r}; use a number above 0")
        for name in "grouped", "shuffled":
            if getattr(self, name) not in (True, False):
                raise InputError(f"{name} is {getattr(self, name)!r}; use True or False")
