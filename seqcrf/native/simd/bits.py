"""A comparison of a vector's lanes as the bits of an integer, to visit the few that pass."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from seqcrf.native.simd.emit import as_vector


@intrinsic
def bits_not_above(_: Any, vector: Any, limit: Any) -> Any:
    """An integer whose bit i is set unless lane i of the vector exceeds `limit`. NaN sets it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        limits = as_vector(context, builder, args[1], limit, vector)
        flags = builder.fcmp_unordered("<=", args[0], limits)
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.lanes)), ir.IntType(64))

    return types.int64(vector, limit), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of an int64's lowest set bit, or 64 if none is set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), emit
