"""The settings of the optimiser and of the CRF. Light to import, so that --help can quote them."""

import math
from dataclasses import dataclass, fields

from seqcrf.base.errors import InputError


def _check_not_negative(settings: Stopping | Penalty) -> None:
    for each in fields(settings):
        value = getattr(settings, each.name)
        if value is not None and not 0 <= value < math.inf:
            raise InputError(f"{each.name} is {value}; use a finite number, 0 or more")


@dataclass(frozen=True)
class Stopping:
    """When L-BFGS stops. The names and defaults are CRFsuite's."""

    max_iterations: int | None = None
    epsilon: float = 1e-5  # on |gradient| / max(1, |x|)
    delta: float = 1e-5  # on the share by which the loss fell ...
    period: int = 10  # ... over this many iterations; 0 turns the test off
    max_linesearch: int = 20

    def __post_init__(self) -> None:
        _check_not_negative(self)


@dataclass(frozen=True)
class Penalty:
    """c1 * sum |w| + c2 * sum w^2 is added to the loss."""

    c1: float = 0.0
    c2: float = 1.0

    def __post_init__(self) -> None:
        _check_not_negative(self)


# The tagger's own defaults, chosen by cross-validation (docs/accuracy.md).
TAGGER_PENALTY = Penalty(c1=0.0, c2=1.0)
NESTED_PENALTY = Penalty(c1=0.0, c2=3.0)  # for two chains, whose false mentions add up
STATES_PENALTY = Penalty(c1=0.0, c2=3.0)  # with a language model, so that its states count for more
UPDATE_PENALTY = Penalty(c1=0.0, c2=0.3)  # on the distance from the old weights
TAGGER_STOPPING = Stopping(max_iterations=500, delta=0.02)

# The rule on rare strings (docs/privacy.md).
MIN_DOCUMENTS = 3  # that must hold a string for it to be kept
FEW_DOCUMENTS = 10  # with fewer than this in all, smaller parts are counted in their place
