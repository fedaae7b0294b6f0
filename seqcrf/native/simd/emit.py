"""The vector type, and the pieces of LLVM code from which operations on it are written.

Only a file that defines an `@intrinsic` needs this one. Kernels use `simd`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import models, register_model

FEATURES = config.CPU_FEATURES
if FEATURES is None:
    FEATURES = codegen.get_host_cpu_features()

LANES64 = 8
LANES32 = 16 if "+avx512f" in FEATURES else 8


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


def shuffle(builder: Any, value: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(value, value, mask)


def as_vector(context: Any, builder: Any, value: Any, given: Any, vector: VectorType) -> Any:
    """`value`, of type `given`, as it is if a vector, and otherwise in every lane."""
    if isinstance(given, VectorType):
        return value
    number = context.cast(builder, value, given, vector.dtype)
    blank = ir.Constant(context.get_value_type(vector), None)
    first = builder.insert_element(blank, number, ir.IntType(32)(0))
    return shuffle(builder, first, [0] * vector.lanes)


def vector_address(context: Any, builder: Any, signature: Any, args: Any, lanes: int = 0) -> Any:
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


def holds_vectors(array: Any) -> bool:
    kinds = types.float32, types.float64, types.int32
    return isinstance(array, types.Array) and array.layout == "C" and array.dtype in kinds


def fused(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


def call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    """Call one of LLVM's own functions."""
    kind = ir.FunctionType(result, [each.type for each in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)
