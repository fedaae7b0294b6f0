"""Checks on the arrays that callers give. Kernels check no bounds, so these stand before them."""

from typing import Any

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError


def described(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype} of shape {value.shape}"
    return f"of type {type(value).__name__}"


def check_array(name: str, value: Any, kinds: str, shape: tuple[int, ...]) -> None:
    """`kinds` are NumPy's letters: "b" for flags, "iu" for whole numbers, and "biuf" for any."""
    if not isinstance(value, np.ndarray) or value.dtype.kind not in kinds or value.shape != shape:
        wanted = {"b": "booleans", "iu": "whole numbers"}.get(kinds, "numbers")
        raise InputError(
            f"`{name}` is {described(value)}; give an array of {wanted}, of shape {shape}"
        )


def check_finite(name: str, values: Floats) -> None:
    if values.size and not -np.inf < values.min() <= values.max() < np.inf:
        raise InputError(f"`{name}` holds NaN or an infinity; give finite numbers")


def check_labels(name: str, given: Ints, tokens: int, labels: int, lowest: int = 0) -> None:
    check_array(name, given, "iu", (tokens,))
    if tokens and (given[given.argmin()] < lowest or given[given.argmax()] >= labels):
        raise InputError(f"`{name}` has a label out of range; number them from 0 to {labels - 1}")


def check_weights(weights: Floats, sequences: int) -> None:
    check_array("weights", weights, "biuf", (sequences,))
    if sequences and not 0 <= weights.min() <= weights.max() < np.inf:
        raise InputError("give each sequence one finite weight, 0 or more")


def no_labelling(sequence: int) -> InputError:
    return InputError(
        f"sequence {sequence} has a score that is NaN or plus infinity, or no labelling that is "
        "allowed; mend its scores, or allow more transitions"
    )
