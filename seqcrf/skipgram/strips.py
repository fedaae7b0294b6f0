"""A strip: as much of a float32 matrix's row as fits in registers, as a tuple of vectors.

A kernel learns the strip's length at compile time from `mould`, any tuple of that length. A long
row is several strips, so that no dimension spills registers.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from seqcrf.base.arrays import CACHE_LINE
from seqcrf.native.simd.emit import LANES32, VectorType, as_vector, fused, vector_address
from seqcrf.native.simd.prefetch import emit_prefetch

Mould = tuple[int, ...]

_LONGEST = 10 if LANES32 == 16 else 5  # vectors: three strips fit in 32 registers, or in 16
_VECTOR = VectorType(types.float32)


def layout(dim: int) -> tuple[int, Mould]:
    """The width to which a row is padded with zeros, and the mould of its strips."""
    vectors = -(-dim // LANES32)
    strips = -(-vectors // _LONGEST)
    length = -(-vectors // strips)
    return strips * length * LANES32, (0,) * length


def _addresses(context: Any, builder: Any, signature: Any, args: Any, count: int) -> list[Any]:
    first = vector_address(context, builder, signature, args)
    return [builder.gep(first, [ir.IntType(32)(k)]) for k in range(count)]


@intrinsic
def load_strip(_: Any, matrix: Any, index: Any, mould: Any) -> Any:
    """The strip that starts at matrix[index]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, signature, args, len(mould))
        return cgutils.pack_array(builder, [builder.load(each, align=4) for each in addresses])

    return types.UniTuple(_VECTOR, len(mould))(matrix, index, mould), emit


@intrinsic
def zero_strip(_: Any, mould: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return types.UniTuple(_VECTOR, len(mould))(mould), emit


@intrinsic
def store_strip(_: Any, matrix: Any, index: Any, strip: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = _addresses(context, builder, signature, args, len(strip))
        for vector, address in zip(cgutils.unpack_tuple(builder, args[2]), addresses, strict=True):
            builder.store(vector, address, align=4)

    return types.void(matrix, index, strip), emit


@intrinsic
def prefetch_strip(_: Any, matrix: Any, index: Any, mould: Any) -> Any:
    """Start to bring a strip into the cache, to be written soon."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = _addresses(context, builder, signature, args, len(mould))
        for address in addresses[:: CACHE_LINE // (4 * LANES32)]:
            emit_prefetch(builder, address, to_write=True)

    return types.void(matrix, index, mould), emit


@intrinsic
def add_scaled(_: Any, strip: Any, factor: Any, other: Any) -> Any:
    """strip + factor * other."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scale = as_vector(context, builder, args[1], factor, _VECTOR)
        pairs = zip(*(cgutils.unpack_tuple(builder, each) for each in args[::2]), strict=True)
        return cgutils.pack_array(builder, [fused(builder, scale, b, a) for a, b in pairs])

    return strip(strip, factor, other), emit


@intrinsic
def lane_products(_: Any, strip: Any, other: Any) -> Any:
    """A vector whose lanes add up to the dot product of two strips."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = list(zip(*(cgutils.unpack_tuple(builder, each) for each in args), strict=True))
        sums = [builder.fmul(a, b) for a, b in pairs[:2]]  # two chains, which overlap in time
        for k, (a, b) in enumerate(pairs[2:]):
            sums[k % 2] = fused(builder, a, b, sums[k % 2])
        return builder.fadd(*sums) if len(sums) == 2 else sums[0]

    return _VECTOR(strip, other), emit


@intrinsic
def lane_totals(_: Any, array: Any, index: Any) -> Any:
    """Of the LANES32 vectors from array[index] on, lane i gets the total of the i-th."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, signature, args, LANES32)
        vectors = [builder.load(each, align=4) for each in addresses]
        lanes = ir.VectorType(ir.IntType(32), LANES32)
        half = LANES32 // 2
        while half:  # fold two vectors into one, whose lanes alternate between them in runs of half
            kept = [i + LANES32 * bool(i & half) for i in range(LANES32)]
            crossed = [lane ^ half for lane in kept]
            vectors = [
                builder.fadd(*(builder.shuffle_vector(a, b, lanes(m)) for m in (kept, crossed)))
                for a, b in zip(vectors[:half], vectors[half:], strict=True)
            ]
            half //= 2
        return vectors[0]

    return _VECTOR(array, index), emit
