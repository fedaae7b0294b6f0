"""Names for array types, and index arithmetic on ragged arrays.

A ragged array is flat data with `bounds`: part i is data[bounds[i]:bounds[i + 1]].
"""

import math
from ctypes import addressof, c_char
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

CACHE_LINE = 64
_FEW_CELLS = 8192


def bounds_of(lengths: ArrayLike) -> Ints:
    """[2, 0, 3] -> [0, 2, 2, 5]."""
    sizes = np.asarray(lengths, dtype=np.int64)
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, out=bounds[1:])
    return bounds


def owners_of(bounds: Ints) -> Ints:
    """The part that each element lies in: [0, 2, 2, 5] -> [0, 0, 2, 2, 2]."""
    return np.arange(len(bounds) - 1).repeat(bounds[1:] - bounds[:-1])


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Several ranges end to end: starts [7, 2] and lengths [2, 3] -> [7, 8, 2, 3, 4]."""
    shifts = (starts + lengths - np.add.accumulate(lengths, dtype=np.int64)).repeat(lengths)
    return shifts + np.arange(len(shifts))


def filled(count: int, value: int, dtype: type = np.int64) -> NDArray[Any]:
    """np.full, in a third of the time, which tells when the text is one sentence."""
    array: NDArray[Any] = np.empty(count, dtype)
    array.fill(value)
    return array


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float64) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector load straddles two, unless they are too
    few to repay the aligning."""
    if (size := math.prod(map(int, shape))) < _FEW_CELLS:
        return np.zeros(shape, dtype)
    raw: NDArray[Any] = np.zeros(size + CACHE_LINE, dtype)
    return np.ndarray(shape, dtype, raw, -addressof(c_char.from_buffer(raw.data)) % CACHE_LINE)
