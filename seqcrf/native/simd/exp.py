"""The exponential of a float64 vector, which LLVM would take one lane at a time."""

import math
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from seqcrf.native.jit import inline
from seqcrf.native.simd.vector import Vector, fma, splat, where_less

_LOG2_E = 1 / math.log(2)
_LN2_HIGH = 0.693359375  # few bits, so that its multiples are exact
_LN2_LOW = -2.121944400546905827679e-4
_ROUNDER = 1.5 * 2**52 + 1023  # adding it leaves round(x) + the exponent bias in the low bits
_TAYLOR = tuple(1 / math.factorial(n) for n in range(12, -1, -1))
_UNDERFLOW = -700.0


@intrinsic
def _low_bits_as_exponent(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        integers = ir.VectorType(ir.IntType(64), vector.lanes)
        shift = ir.Constant(integers, [52] * vector.lanes)
        return builder.bitcast(builder.shl(builder.bitcast(args[0], integers), shift), args[0].type)

    return vector(vector), emit


@inline
def exp(x: Vector) -> Vector:
    """e^x = 2^k e^r, where r = x - k ln 2 is small. For x <= 700; below -700 it gives 0."""
    rounded = fma(x, _LOG2_E, _ROUNDER)
    k = rounded - _ROUNDER
    r = fma(k, -_LN2_LOW, fma(k, -_LN2_HIGH, x))
    series = splat(0.0)
    for coefficient in _TAYLOR:
        series = fma(series, r, coefficient)
    return where_less(x, _UNDERFLOW, 0.0, series * _low_bits_as_exponent(rounded))
