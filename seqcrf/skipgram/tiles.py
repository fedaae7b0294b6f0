"""Register tiles: as much of a float32 matrix's row as fits in registers, as a tuple of vectors.

A kernel learns the tile's length at compile time from `shape`, any tuple of that length. A long
row is several tiles, so that no dimension spills registers. Tiles change only the speed.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from seqcrf.base.arrays import CACHE_LINE, Floats
from seqcrf.native.jit import inline
from seqcrf.native.simd.emit import LANES32, VectorType, as_vector, fused, vector_address
from seqcrf.native.simd.prefetch import emit_prefetch

TileShape = tuple[int, ...]

_LONGEST = 10 if LANES32 == 16 else 5  # vectors: three tiles fit in 32 registers, or in 16
_VECTOR = VectorType(types.float32)


def layout(dim: int) -> tuple[int, TileShape]:
    """The width to which a row is padded with zeros, and the shape of its tiles."""
    vectors = -(-dim // LANES32)
    tiles = -(-vectors // _LONGEST)
    length = -(-vectors // tiles)
    return tiles * length * LANES32, (0,) * length


@inline
def tile_starts(matrix: Floats, shape: TileShape) -> range:
    """The column at which each tile of a row starts."""
    return range(0, matrix.shape[1], len(shape) * LANES32)


def _addresses(context: Any, builder: Any, signature: Any, args: Any, count: int) -> list[Any]:
    first = vector_address(context, builder, signature, args)
    return [builder.gep(first, [ir.IntType(32)(k)]) for k in range(count)]


@intrinsic
def load_tile(_: Any, matrix: Any, index: Any, shape: Any) -> Any:
    """The tile that starts at matrix[index]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        addresses = _addresses(context, builder, signature, args, len(shape))
        return cgutils.pack_array(builder, [builder.load(each, align=4) for each in addresses])

    return types.UniTuple(_VECTOR, len(shape))(matrix, index, shape), emit


@intrinsic
def zero_tile(_: Any, shape: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return types.UniTuple(_VECTOR, len(shape))(shape), emit


@intrinsic
def store_tile(_: Any, matrix: Any, index: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = _addresses(context, builder, signature, args, len(tile))
        for vector, address in zip(cgutils.unpack_tuple(builder, args[2]), addresses, strict=True):
            builder.store(vector, address, align=4)

    return types.void(matrix, index, tile), emit


@intrinsic
def prefetch_tile(_: Any, matrix: Any, index: Any, shape: Any) -> Any:
    """Start to bring a tile into the cache, to be written soon."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = _addresses(context, builder, signature, args, len(shape))
        for address in addresses[:: CACHE_LINE // (4 * LANES32)]:
            emit_prefetch(builder, address, to_write=True)

    return types.void(matrix, index, shape), emit


@intrinsic
def add_scaled(_: Any, tile: Any, factor: Any, other: Any) -> Any:
    """tile + factor * other."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scale = as_vector(context, builder, args[1], factor, _VECTOR)
        pairs = zip(*(cgutils.unpack_tuple(builder, each) for each in args[::2]), strict=True)
        return cgutils.pack_array(builder, [fused(builder, scale, b, a) for a, b in pairs])

    return tile(tile, factor, other), emit


@intrinsic
def lane_products(_: Any, tile: Any, other: Any) -> Any:
    """A vector whose lanes add up to the dot product of two tiles."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = list(zip(*(cgutils.unpack_tuple(builder, each) for each in args), strict=True))
        sums = [builder.fmul(a, b) for a, b in pairs[:2]]  # two chains, which overlap in time
        for k, (a, b) in enumerate(pairs[2:]):
            sums[k % 2] = fused(builder, a, b, sums[k % 2])
        return builder.fadd(*sums) if len(sums) == 2 else sums[0]

    return _VECTOR(tile, other), emit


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
