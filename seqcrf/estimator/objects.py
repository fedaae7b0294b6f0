"""Reading Python objects from compiled code, through functions of CPython's stable C interface.

An object is its address, as id() gives it. A kernel that uses these holds the interpreter lock
(`lock` to `unlock`) and runs no Python code meanwhile, so nothing that it reads can change or be
freed. It only reads, and counts no references.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from seqcrf.native.jit import inline

_WORD_SIZE = types.intp.bitwidth // 8
_TYPE_OFFSET = object.__basicsize__ - _WORD_SIZE  # the type is the last field of an object's head
_word = types.intp  # an address or a size


def _function(name: str, result: Any, *arguments: Any) -> Any:
    return types.ExternalFunction(name, result(*arguments))


lock = _function("PyGILState_Ensure", types.intc)
unlock = _function("PyGILState_Release", types.void, types.intc)
error_is_set = _function("PyErr_Occurred", _word)
clear_error = _function("PyErr_Clear", types.void)
list_size = _function("PyList_Size", _word, _word)
list_item = _function("PyList_GetItem", _word, _word, _word)
as_float = _function("PyFloat_AsDouble", types.float64, _word)
# These two answer into the addresses that they are given last.
dict_next = _function("PyDict_Next", types.intc, _word, _word, _word, _word)  # place, key, value
utf8_of = _function("PyUnicode_AsUTF8AndSize", _word, _word, _word)  # size; gives 0 on failure


def _pointer(builder: Any, address: Any, to: Any) -> Any:
    return builder.inttoptr(address, to.as_pointer())


@intrinsic
def word_at(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(builder, args[0], cgutils.intp_t))

    return _word(_word), emit


@intrinsic
def new_word(_: Any) -> Any:
    """The address of a word on the stack, set to 0, for a C function to answer into."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = cgutils.alloca_once_value(builder, cgutils.intp_t(0))
        return builder.ptrtoint(word, cgutils.intp_t)

    return _word(), emit


@intrinsic
def copy_bytes(_: Any, target: Any, source: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, source = (_pointer(builder, each, ir.IntType(8)) for each in args[:2])
        cgutils.raw_memcpy(builder, target, source, args[2], 1)

    return types.void(_word, _word, _word), emit


@inline
def type_of(thing: int) -> int:
    return word_at(thing + _TYPE_OFFSET)
