"""Dot products of int16 numbers, which x86 takes twice as fast as those of float32.

Each lane of an int32 vector holds a pair of them: view an int16 array as int32, and `load` that.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from seqcrf.native.emit import LANES32, VectorType, as_vector, shuffle


@intrinsic
def add_pair_products(_: Any, sums: Any, pairs: Any, pair: Any) -> Any:
    """sums + a[0] b[0] + a[1] b[1] in each lane, for that lane's pair a and the one pair b."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES32) for bits in (16, 32))
        operands = args[1], as_vector(context, builder, args[2], pair, sums)
        a, b = (builder.sext(builder.bitcast(each, narrow), wide) for each in operands)
        products = builder.mul(a, b)
        halves = (shuffle(builder, products, list(range(i, 2 * LANES32, 2))) for i in (0, 1))
        return builder.add(args[0], builder.add(*halves))  # LLVM knows this as one instruction

    return sums(sums, pairs, pair), emit


@intrinsic
def as_floats(_: Any, sums: Any) -> Any:
    """An int32 vector as float32."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sitofp(args[0], context.get_value_type(signature.return_type))

    return VectorType(types.float32)(sums), emit
