"""Checks on what a caller passes, made before a kernel, which checks nothing, can see it."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.base.errors import InputError

_INT64 = np.dtype(np.int64)


def whole_number(value: Any, name: str, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {value!r:.40}; use a whole number, {least} or more")
    return int(value)


def numbers(values: Any, name: str) -> np.ndarray:
    """An array of real numbers, of any shape."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length; make them equal") from None
    if array.dtype.kind not in "fiub":
        raise InputError(f"{name} must be real numbers, not {array.dtype.name}; convert them")
    return array


def whole_numbers(values: Any, name: str) -> Ints:
    """A contiguous row of int64, copied only if it must be. No fraction is rounded away."""
    if type(values) is np.ndarray and values.dtype is _INT64 and values.strides == (8,):
        return values
    array = numbers(values, name)
    if array.ndim != 1:
        raise InputError(f"{name} has shape {array.shape}; pass one row of whole numbers")
    if array.dtype.kind == "f" and not ((abs(array) < 2.0**63) & (array == array.round())).all():
        raise InputError(f"{name} must be whole numbers, but some are not; round or drop them")
    return np.ascontiguousarray(array, np.int64)


def all_below(values: Ints, limit: int) -> bool:
    """Whether each of some int64 is from 0 to limit - 1. On a few, argmax is faster than max."""
    unsigned = values.view(np.uint64)
    return not len(values) or int(unsigned[unsigned.argmax()]) < limit


def joined(strings: Any, name: str, separator: str = "") -> str:
    """A collection of strings, end to end."""
    if isinstance(strings, str):
        raise InputError(f"{name} is a single string; pass a list of strings")
    if not isinstance(strings, (list, Collection)):
        raise InputError(f"{name} is {strings!r:.40}; pass a list of strings")
    try:
        return separator.join(strings)
    except TypeError:
        at, wrong = next(each for each in enumerate(strings) if not isinstance(each[1], str))
        raise InputError(f"item {at} of {name} is {wrong!r:.40}; pass only strings") from None
