"""A block of float64 vector sums that stay in registers, for small matrix products.

One sum must wait for its own last addition, so it takes several to keep the processor busy.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from seqcrf.native.simd.emit import LANES32, VectorType, as_vector, fused, greater, vector_address

BLOCK = LANES32 // 2  # 8 with AVX-512, and 4 where a vector takes two registers
_VECTOR = VectorType(types.float64)
_SUMS = types.UniTuple(_VECTOR, BLOCK)


@intrinsic
def block_of(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.pack_array(
            builder, [as_vector(context, builder, args[0], number, _VECTOR)] * BLOCK
        )

    return _SUMS(number), emit


def _updater(read: Callable[..., Any], combine: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = signature.replace(args=signature.args[2:])
        first = vector_address(context, builder, place, args[2:], BLOCK)
        sums = [
            combine(builder, args[1], read(context, builder, first, [ir.IntType(32)(k)]), each)
            for k, each in enumerate(cgutils.unpack_tuple(builder, args[0]))
        ]
        return cgutils.pack_array(builder, sums)

    return intrinsic(lambda _, sums, factor, array, index: (sums(sums, factor, array, index), emit))


def _number(context: Any, builder: Any, first: Any, k: Any) -> Any:
    number = builder.load(builder.gep(builder.bitcast(first, ir.DoubleType().as_pointer()), k))
    return as_vector(context, builder, number, types.float64, _VECTOR)


def _vector(_: Any, builder: Any, first: Any, k: Any) -> Any:
    return builder.load(builder.gep(first, k), align=4)


# (sums, factor, array, index) -> sums[k] + factor * the k-th number, or vector, from array[index]
add_numbers, add_vectors = _updater(_number, fused), _updater(_vector, fused)
# The same with (max, +) for (+, *): max(sums[k], factor + the k-th number)
keep_best = _updater(_number, lambda builder, a, b, c: greater(builder, c, builder.fadd(a, b)))
