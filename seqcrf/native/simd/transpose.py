"""Transposing a square of vectors, in registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from seqcrf.native.simd.emit import VectorType, holds_vectors, vector_address


@intrinsic
def transpose(_: Any, array: Any, index: Any) -> Any:
    """Transpose, in place, the square of as many vectors as lanes that starts at array[index]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes, first = (
            VectorType(array.dtype).lanes,
            vector_address(context, builder, signature, args),
        )
        places = [builder.gep(first, [ir.IntType(32)(row)]) for row in range(lanes)]
        rows = [builder.load(place, align=4) for place in places]
        step = 1
        while step < lanes:  # swap the corners of squares of side 2, then 4, and so on
            low = [i if not i & step else lanes + i - step for i in range(lanes)]
            masks = [low, [i + step for i in low]]
            kind = ir.VectorType(ir.IntType(32), lanes)
            rows = [
                builder.shuffle_vector(rows[i & ~step], rows[i | step], kind(masks[bool(i & step)]))
                for i in range(lanes)
            ]
            step *= 2
        for row, place in zip(rows, places, strict=True):
            builder.store(row, place, align=4)

    return (types.void(array, index), emit) if holds_vectors(array) else None
