"""Each online trainer's settings."""

import math
from dataclasses import dataclass, fields

from seqcrf.base.errors import InputError

_ABOVE_ZERO = {"c", "variance", "gamma", "calibration_eta", "calibration_samples"}


@dataclass(frozen=True)
class _Settings:
    max_iterations: int = 100

    def __post_init__(self) -> None:
        for each in fields(self):
            value, strict = getattr(self, each.name), each.name in _ABOVE_ZERO
            if not 0 <= value < math.inf or (strict and value == 0):
                least = "above 0" if strict else "0 or more"
                raise InputError(f"{each.name} is {value}; use a finite number, {least}")


@dataclass(frozen=True)
class Perceptron(_Settings):
    epsilon: float = 0.0  # stops when an epoch's loss per sequence is less


@dataclass(frozen=True)
class PassiveAggressive(Perceptron):
    pa_type: int = 1  # 0 has no slack; 1 and 2 are PA-I and PA-II
    c: float = 1.0
    error_sensitive: bool = True
    averaging: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pa_type not in (0, 1, 2):
            raise InputError(f"pa_type is {self.pa_type}; use 0, 1 or 2")


@dataclass(frozen=True)
class Arow(Perceptron):
    variance: float = 1.0
    gamma: float = 1.0


@dataclass(frozen=True)
class Sgd(_Settings):
    max_iterations: int = 1000
    c2: float = 1.0
    period: int = 10  # stops when the loss fell, over this many epochs ...
    delta: float = 1e-6  # ... by less than this share
    calibration_eta: float = 0.1
    calibration_rate: float = 2.0
    calibration_samples: int = 1000
    calibration_candidates: int = 10
    calibration_max_trials: int = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.calibration_rate <= 1:
            raise InputError(f"calibration_rate is {self.calibration_rate}; use more than 1")
