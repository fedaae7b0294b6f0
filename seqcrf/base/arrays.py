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


def bounds_of(lengths: ArrayLike) -> Ints:
    """[2, 0, 3] -> [0, 2, 2, 5]."""
    sizes = np.asarray(lengths, dtype=np.int64)
    bounds = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=bounds[1:])
    return bounds


def owners_of(bounds: Ints) -> Ints:
    """The part that each element lies in: [0, 2, 2, 5] -> [0, 0, 2, 2, 2]."""
    return np.arange(len(bounds) - 1).repeat(bounds[1:] - bounds[:-1])


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Several ranges end to end: starts [7, 2] and lengths [2, 3] -> [7, 8, 2, 3, 4]."""
    bounds = bounds_of(lengths)
    return np.arange(bounds[-1]) + (starts - bounds[:-1]).repeat(lengths)


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float64) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    raw: NDArray[Any] = np.zeros(math.prod(map(int, shape)) + CACHE_LINE, dtype)
    return np.ndarray(shape, dtype, raw, -addressof(c_char.from_buffer(raw.data)) % CACHE_LINE)
