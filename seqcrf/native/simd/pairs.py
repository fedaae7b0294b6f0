"""Dot products of int16 numbers, which x86 takes twice as fast as those of float32.

Each lane of an int32 vector holds a pair of them: view an int16 array as int32, and `load` that.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from seqcrf.native.simd.emit import FEATURES, LANES32, VectorType, as_vector, call, shuffle

# x86's instruction is asked for by name, as older versions of LLVM do not find it by themselves.
_FEATURE, _INSTRUCTION = {
    16: ("+avx512bw", "llvm.x86.avx512.pmaddw.d.512"),
    8: ("+avx2", "llvm.x86.avx2.pmadd.wd"),
}[LANES32]


def _pair_products(builder: Any, a: Any, b: Any) -> Any:
    narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES32) for bits in (16, 32))
    halves = [builder.bitcast(each, narrow) for each in (a, b)]
    if _FEATURE in FEATURES:
        return call(builder, _INSTRUCTION, a.type, *halves)
    products = builder.mul(*(builder.sext(each, wide) for each in halves))
    even, odd = (shuffle(builder, products, list(range(i, 2 * LANES32, 2))) for i in (0, 1))
    return builder.add(even, odd)


@intrinsic
def add_pair_products(_: Any, sums: Any, pairs: Any, pair: Any) -> Any:
    """sums + a[0] b[0] + a[1] b[1] in each lane, for that lane's pair a and the one pair b."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        spread = as_vector(context, builder, args[2], pair, sums)
        return builder.add(args[0], _pair_products(builder, args[1], spread))

    return sums(sums, pairs, pair), emit


@intrinsic
def as_floats(_: Any, sums: Any) -> Any:
    """An int32 vector as float32."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.sitofp(args[0], context.get_value_type(signature.return_type))

    return VectorType(types.float32)(sums), emit
