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
from numba.extending import intrinsic, lower_builtin, type_callable

from seqcrf.native.simd.emit import LANES32 as LANES32
from seqcrf.native.simd.emit import LANES64 as LANES64
from seqcrf.native.simd.emit import (
    VectorType,
    as_vector,
    call,
    fused,
    greater,
    holds_vectors,
    shuffle,
    vector_address,
)

Vector = Any  # in annotations: a value of `VectorType`, which exists only in compiled code


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """The vector that starts at array[index]; `index` is a number or a tuple."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(vector_address(context, builder, signature, args), align=4)

    return (VectorType(array.dtype)(array, index), emit) if holds_vectors(array) else None


@intrinsic
def load_first(_: Any, array: Any, index: Any, count: Any) -> Any:
    """Like `load`, for the end of a row: lanes from `count` on are zero, and are not read."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector, word = signature.return_type, ir.IntType(32)
        first = vector_address(context, builder, signature, args, lanes=1)
        places = ir.VectorType(word, vector.lanes)
        counts = builder.insert_element(places(None), builder.trunc(args[2], word), word(0))
        counts = shuffle(builder, counts, [0] * vector.lanes)
        wanted = builder.icmp_signed("<", places(list(range(vector.lanes))), counts)
        zeros = context.get_value_type(vector)(None)
        name = f"llvm.masked.load.v{vector.lanes}f{vector.dtype.bitwidth}.p0"
        return call(builder, name, zeros.type, first, word(4), wanted, zeros)

    return VectorType(array.dtype)(array, index, types.int64), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a vector, or a number in every lane, from array[index] on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = as_vector(context, builder, args[2], value, VectorType(array.dtype))
        builder.store(vector, vector_address(context, builder, signature, args), align=4)

    return (types.void(array, index, value), emit) if holds_vectors(array) else None


def _narrow_address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer = vector_address(context, builder, signature, args, LANES64)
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


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """A float32 or float64 in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return as_vector(context, builder, args[0], number, signature.return_type)

    return VectorType(number)(number), emit


def _lanewise(build: Callable[..., Any], *operands: Any) -> Any:
    """Type and emit `build(builder, *vectors)`, first spreading any plain number over the lanes."""
    vector = next(given for given in operands if isinstance(given, VectorType))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(args, operands, strict=True)
        return build(builder, *(as_vector(context, builder, *pair, vector) for pair in pairs))

    return vector(*operands), emit


def _binary(build: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: _lanewise(build, a, b))


def _define_operator(instruction: str, *operators: Any) -> None:
    """Emitted in place: an overload would be a function to compile for each pair of types."""

    def result(a: Any, b: Any) -> Any:
        return next((given for given in (a, b) if isinstance(given, VectorType)), None)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _, lanewise = _lanewise(getattr(ir.IRBuilder, instruction), *signature.args)
        return lanewise(context, builder, signature, args)

    for each in operators:
        type_callable(each)(lambda _: result)
        for pair in (VectorType, VectorType), (VectorType, types.Any), (types.Any, VectorType):
            lower_builtin(each, *pair)(emit)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv, operator.itruediv)


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


maximum = _binary(greater)
minimum = _binary(_lesser)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""
    return _lanewise(fused, a, b, c)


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
            low = shuffle(builder, value, list(range(half)))
            high = shuffle(builder, value, list(range(half, 2 * half)))
            value = combine(builder, low, high)
        return builder.extract_element(value, ir.IntType(32)(0))

    return intrinsic(lambda _, vector: (vector.dtype(vector), emit))


total = _reduction(lambda builder, a, b: builder.fadd(a, b))
smallest = _reduction(_lesser)
largest = _reduction(greater)


@intrinsic
def lanes_of(_: Any, array: Any) -> Any:
    """LANES32 or LANES64, whichever suits the array, as a constant."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_constant(types.intp, VectorType(array.dtype).lanes)

    return types.intp(array), emit
