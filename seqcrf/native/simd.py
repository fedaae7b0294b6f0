"""Vectors that live in registers, for use inside kernels.

`load(array, index)` gives the next few elements of a C-contiguous float array as one value, on
which + - * / act lane by lane; a plain number on either side fills every lane. The operations are
portable LLVM, which splits a vector over narrower registers where it must.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, models, overload, register_model

Vector = Any  # in annotations: a value of `VectorType`, which exists only in compiled code

_FEATURES = config.CPU_FEATURES
if _FEATURES is None:
    _FEATURES = codegen.get_host_cpu_features()

LANES64 = 8
LANES32 = 16 if "+avx512f" in _FEATURES else 8


class VectorType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = LANES64 if dtype == types.float64 else LANES32
        super().__init__(f"Vector({dtype} x {self.lanes})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _shuffle(builder: Any, value: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(value, value, mask)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: VectorType) -> Any:
    if isinstance(given, VectorType):
        return value
    number = context.cast(builder, value, given, vector.dtype)
    blank = ir.Constant(context.get_value_type(vector), None)
    first = builder.insert_element(blank, number, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * vector.lanes)


def _address(context: Any, builder: Any, signature: Any, args: Any, lanes: int = 0) -> Any:
    """Where the vector at args[0][args[1]] starts. NUMBA_BOUNDSCHECK=1 checks both its ends."""
    array_type, index_type = signature.args[:2]
    vector = VectorType(array_type.dtype)
    array = context.make_array(array_type)(context, builder, args[0])
    if isinstance(index_type, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True))
    else:
        parts = [(args[1], index_type)]
    first = [context.cast(builder, value, given, types.intp) for value, given in parts]
    if config.BOUNDSCHECK:
        last = [*first[:-1], builder.add(first[-1], first[-1].type((lanes or vector.lanes) - 1))]
        for index in (first, last):
            cgutils.get_item_pointer(context, builder, array_type, array, index, boundscheck=True)
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, first)
    return builder.bitcast(pointer, context.get_value_type(vector).as_pointer())


def _holds_vectors(array: Any) -> bool:
    return (
        isinstance(array, types.Array) and array.layout == "C" and array.dtype in types.real_domain
    )


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The vector that starts at array[index]; `index` is a number or a tuple."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return (VectorType(array.dtype)(array, index), emit) if _holds_vectors(array) else None


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a vector, or a number in every lane, from array[index] on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = _as_vector(context, builder, args[2], value, VectorType(array.dtype))
        builder.store(vector, _address(context, builder, signature, args), align=4)

    return (types.void(array, index, value), emit) if _holds_vectors(array) else None


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """A float32 or float64 in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_vector(context, builder, args[0], number, signature.return_type)

    return VectorType(number)(number), emit


def _lanewise(build: Callable[..., Any], *operands: Any) -> Any:
    """Type and emit `build(builder, *vectors)`, first spreading any plain number over the lanes."""
    vector = next(given for given in operands if isinstance(given, VectorType))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, operands, strict=True)
        return build(builder, *(_as_vector(context, builder, *pair, vector) for pair in pairs))

    return vector(*operands), emit


def _binary(build: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: _lanewise(build, a, b))


def _define_operator(instruction: str, *operators: Any) -> None:
    apply = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b))

    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba wants the lambda's own signature
        if isinstance(a, VectorType) or isinstance(b, VectorType):
            return lambda a, b: apply(a, b)
        return None

    for each in operators:
        overload(each, jit_options={"forceinline": True})(choose)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv, operator.itruediv)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


maximum = _binary(_greater)
minimum = _binary(_lesser)


def _fused(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""
    return _lanewise(_fused, a, b, c)


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then` in the lanes where a < b, and `otherwise` in the rest."""

    def build(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _lanewise(build, a, b, then, otherwise)


def _reduction(combine: Callable[..., Any]) -> Any:
    """Fold a vector's halves together until one number is left."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[0]
        while (half := value.type.count // 2) > 0:
            low = _shuffle(builder, value, list(range(half)))
            high = _shuffle(builder, value, list(range(half, 2 * half)))
            value = combine(builder, low, high)
        return builder.extract_element(value, ir.IntType(32)(0))

    return intrinsic(lambda _, vector: (vector.dtype(vector), emit))


total = _reduction(lambda builder, a, b: builder.fadd(a, b))
smallest = _reduction(_lesser)
largest = _reduction(_greater)


@intrinsic
def lanes_of(_: Any, array: Any) -> Any:
    """LANES32 or LANES64, whichever suits the array, as a constant."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.intp, VectorType(array.dtype).lanes)

    return types.intp(array), emit


@intrinsic
def bits_at_most(_: Any, vector: Any, limit: Any) -> Any:
    """An integer whose bit i says whether lane i of the vector is at most `limit`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        limits = _as_vector(context, builder, args[1], limit, vector)
        flags = builder.fcmp_ordered("<=", args[0], limits)
        return builder.zext(builder.bitcast(flags, ir.IntType(vector.lanes)), ir.IntType(64))

    return types.int64(vector, limit), emit


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of an int64's lowest set bit, or 64 if none is set."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), emit


@intrinsic
def transpose(_: Any, array: Any, index: Any) -> Any:
    """Transpose, in place, the square of as many vectors as lanes that starts at array[index]."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        lanes, first = VectorType(array.dtype).lanes, _address(context, builder, signature, args)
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

    return (types.void(array, index), emit) if _holds_vectors(array) else None


def _narrow_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer = _address(context, builder, signature, args, LANES64)
    return builder.bitcast(pointer, ir.VectorType(ir.FloatType(), LANES64).as_pointer())


@intrinsic
def load_widened(_: Any, array: Any, index: Any) -> Any:
    """A float64 vector from a float32 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        narrow = builder.load(_narrow_address(context, builder, signature, args), align=4)
        return builder.fpext(narrow, context.get_value_type(signature.return_type))

    return VectorType(types.float64)(array, index), emit


@intrinsic
def store_narrowed(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Round a float64 vector into a float32 array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        narrow = builder.fptrunc(args[2], ir.VectorType(ir.FloatType(), LANES64))
        builder.store(narrow, _narrow_address(context, builder, signature, args), align=4)

    return types.void(array, index, vector), emit


def _prefetch(builder: Any, address: Any, to_write: bool) -> None:
    word = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    hints = word(int(to_write)), word(3), word(1)  # the last two: keep it close, and it is data
    builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), *hints])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Begin to bring array[index] into the cache. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        place = builder.gep(data, [context.cast(builder, args[1], index, types.intp)])
        _prefetch(builder, place, to_write=False)

    return types.void(array, index), emit
