"""What can be chosen about the language model."""

from dataclasses import dataclass
from numbers import Integral

from seqcrf.base.errors import InputError

STRIDE = 32  # every width is a multiple of it, as native/product.py needs
MOST_UNITS = 2048
_MOST_EPOCHS = 1000


@dataclass(frozen=True)
class Settings:
    units: int = 384  # of each direction's state
    epochs: float = 1.0  # passes over the text, or the share of it to read
    seed: int = 0

    def __post_init__(self) -> None:
        units = self.units
        if not isinstance(units, Integral) or units % STRIDE or not 0 < units <= MOST_UNITS:
            raise InputError(f"units is {units!r}; use a multiple of {STRIDE}, up to {MOST_UNITS}")
        if not 0 < self.epochs <= _MOST_EPOCHS:
            raise InputError(f"epochs is {self.epochs}; use a number above 0, up to {_MOST_EPOCHS}")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"seed is {self.seed!r}; use a whole number, 0 or more")

    @property
    def feedback(self) -> int:
        """How many numbers a state is projected to, for the next step."""
        return max(round(self.units / 6 / STRIDE), 1) * STRIDE

    @property
    def width(self) -> int:
        """Of a word's input."""
        return min(self.units, 128)
