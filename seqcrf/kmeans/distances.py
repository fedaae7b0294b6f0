"""The squared distance between two rows, and the tables on which it is safe.

It is summed as (x - c)^2, which unlike |x|^2 - 2 x.c + |c|^2 loses no digits far from the origin.
"""

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.base.arrays import Floats
from seqcrf.base.errors import InputError
from seqcrf.native.inputs import numbers
from seqcrf.native.jit import inline
from seqcrf.native.simd.vector import LANES32, fma, lanes_of, load, load_first, splat, total

# Within these sizes of coordinate, a squared distance neither overflows nor vanishes.
_SAFE_SIZES = {np.float32: (1e-9, 1e15), np.float64: (1e-130, 1e140)}


def as_table(values: ArrayLike, name: str) -> tuple[Floats, float]:
    """Checked rows, float32 where that can hold them and else float64, and their largest size."""
    table = numbers(values, name)
    if table.ndim != 2 or not table.size:
        raise InputError(
            f"{name} have shape {table.shape}; "
            "pass a table of numbers with at least one row and one column"
        )
    size = float(np.maximum(abs(float(table.min())), abs(float(table.max()))))
    if not np.isfinite(size):
        row = np.isfinite(table).all(axis=1).argmin()
        raise InputError(f"row {row} of the {name} holds NaN or infinity; mend or drop it")
    for dtype, (least, most) in _SAFE_SIZES.items():
        if np.can_cast(table.dtype, dtype) and (size == 0 or least <= size <= most):
            return np.require(table, dtype, ["C", "ALIGNED", "WRITEABLE"]), size
    raise InputError(f"{name} of type {table.dtype} reach {size:g}; rescale them, as float64")


@inline
def squared_distance(x: Floats, c: Floats) -> float:
    lanes = lanes_of(x)
    last = (len(x) - 1) & -lanes
    sums = others = splat(x.dtype.type(0))
    for j in range(0, last, lanes):
        difference = load(x, j) - load(c, j)
        sums = fma(difference, difference, sums)
        if LANES32 == 8 and x.itemsize == 4:  # two vectors in turn round like one of 16 lanes
            sums, others = others, sums
    difference = load_first(x, last, len(x) - last) - load_first(c, last, len(x) - last)
    return total(fma(difference, difference, sums) + others)
