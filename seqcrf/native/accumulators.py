"""A block of float64 vector sums that stay in registers, for small matrix products.

One sum must wait for its own last addition, so it takes several to keep the processor busy.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from seqcrf.native.emit import LANES32, VectorType, as_vector, fused, vector_address

BLOCK = LANES32 // 2  # 8 with AVX-512, and 4 where a vector takes two registers
_VECTOR = VectorType(types.float64)
_SUMS = types.UniTuple(_VECTOR, BLOCK)


@intrinsic
def zero_block(_: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return ir.Constant(context.get_value_type(_SUMS), None)

    return _SUMS(), emit


def _adder(read: Callable[..., Any]) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = signature.replace(args=signature.args[2:])
        first = vector_address(context, builder, place, args[2:], BLOCK)
        sums = [
            fused(builder, args[1], read(context, builder, first, [ir.IntType(32)(k)]), each)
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
add_numbers, add_vectors = _adder(_number), _adder(_vector)
