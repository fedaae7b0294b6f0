"""Asking for memory some time before it is needed."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from seqcrf.native.simd.emit import call


def emit_prefetch(builder: Any, address: Any, to_write: bool) -> None:
    word = ir.IntType(32)
    hints = word(int(to_write)), word(3), word(1)  # the last two: keep it close, and it is data
    place = builder.bitcast(address, cgutils.voidptr_t)
    call(builder, "llvm.prefetch.p0", ir.VoidType(), place, *hints)


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Begin to bring array[index] into the cache. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        place = builder.gep(data, [context.cast(builder, args[1], index, types.intp)])
        emit_prefetch(builder, place, to_write=False)

    return types.void(array, index), emit
