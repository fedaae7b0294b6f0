"""A tree of JSON values and NumPy arrays, as one zip file. Reading it runs no code."""

import json
import math
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, replacing

Tree = dict[str, Any]


# What the libraries raise for bytes that are no zip, JSON or .npy header. None runs our code.
_UNPARSED = (zipfile.BadZipFile, EOFError, NotImplementedError, RecursionError, ValueError)
_BAD_HEADER = (SyntaxError, TokenError, TypeError)
_INDEX = "model.json"
_ARRAY = "$array"
_ENCRYPTED = 1  # among a zip entry's flags


class Damage(ValueError):
    """A check found the file at fault. No fault of the program or of the machine is one."""


@contextmanager
def opening(kind: str, path: PathName) -> Iterator[None]:
    """Names the file in a refusal, whether it is damaged, or whole but of another kind."""
    try:
        yield
    except Damage as error:
        message = f"not {kind}, or a damaged one ({error}); copy or train it again"
        raise InputError(message, path) from None
    except InputError as error:
        raise InputError(str(error), path) from None


class _Node(Tree):
    def __missing__(self, key: str) -> Any:
        raise Damage(f"it has no {key!r}")


def write(tree: Tree, path: PathName) -> None:
    """Entries carry no date, so the same tree gives the same bytes."""
    with replacing(path, binary=True) as stream, zipfile.ZipFile(stream, "w") as archive:

        def set_aside(value: Any, name: str) -> Any:
            if isinstance(value, np.ndarray):
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.save(entry, value, allow_pickle=False)
                return {_ARRAY: f"{name}.npy"}
            if isinstance(value, dict):
                return {k: set_aside(v, f"{name}/{k}".lstrip("/")) for k, v in value.items()}
            if isinstance(value, list) and {dict, _Node} & set(map(type, value)):
                return [set_aside(each, f"{name}/{i}") for i, each in enumerate(value)]
            return value

        archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps(set_aside(tree, "")))


def read(path: PathName) -> Tree:
    """Entries are stored, not compressed, and read once each: they take no more than the file."""
    size = os.path.getsize(path)
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            packed = any(each.compress_type or each.flag_bits & _ENCRYPTED for each in entries)
            if packed or sum(each.file_size for each in entries) > size:
                raise Damage("it has been packed again by another program")
            if not all(0 <= each.header_offset <= size - each.compress_size for each in entries):
                raise Damage("an entry lies outside the file")
            unread = _Node({each.filename: each for each in entries})

            def fetch(node: Tree) -> Any:
                if _ARRAY not in node:
                    return _Node(node)
                entry = unread[checked_value(node[_ARRAY], str)]
                del unread[entry.filename]
                return _array(archive, entry)

            return checked_value(json.loads(archive.read(unread[_INDEX]), object_hook=fetch), dict)
    except _UNPARSED as error:
        raise Damage(str(error)) from None


def _array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(entry) as stream:
        try:
            np.lib.format.read_magic(stream)
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        except _BAD_HEADER as error:
            raise Damage(str(error)) from None
        if dtype.kind not in "biuf":
            raise Damage(f"{entry.filename} holds something other than numbers")
        if math.prod(shape) * dtype.itemsize != entry.file_size - stream.tell():
            raise Damage(f"{entry.filename} has the wrong length")
        stream.seek(0)
        return np.lib.format.read_array(stream, allow_pickle=False)  # its end checks the checksum


def checked_value[Value](value: Any, kind: type[Value]) -> Value:
    if not isinstance(value, kind):
        raise Damage(f"it has {value!r:.40} in place of a {kind.__name__}")
    return value


def checked_part(value: Any) -> Tree | None:
    """A part of the tree that may be absent."""
    return None if value is None else checked_value(value, dict)


def checked_parts(values: Any) -> list[Tree]:
    return [checked_value(each, dict) for each in checked_value(values, list)]


def checked(
    array: Any,
    dtype: DTypeLike,
    shape: tuple[int | None, ...],
    low: float = -1e30,
    high: float = 1e30,
) -> NDArray[Any]:
    """The array, if it has this type and shape (None for any size) and lies in low..high."""
    if not isinstance(array, np.ndarray) or array.dtype != dtype or array.ndim != len(shape):
        raise Damage("an array has the wrong type")
    if any(size not in (None, found) for size, found in zip(shape, array.shape, strict=True)):
        raise Damage("an array has the wrong size")
    values = array.astype(np.float32) if dtype is np.float16 else array  # compared far faster
    if array.size and not (low <= float(values.min()) and float(values.max()) <= high):
        raise Damage("an array holds a number out of range")
    return np.ascontiguousarray(array)


def checked_bounds(
    array: Any, dtype: DTypeLike, parts: int | None, first: int, last: int
) -> NDArray[Any]:
    """The bounds of so many parts (None for any number), if they rise from `first` to `last`."""
    bounds = checked(array, dtype, (None if parts is None else parts + 1,))
    if (
        not len(bounds)
        or (bounds[0], bounds[-1]) != (first, last)
        or (bounds[1:] < bounds[:-1]).any()
    ):
        raise Damage("an array is out of order")
    return bounds


def checked_strings(values: Any) -> list[str]:
    if not isinstance(values, list) or set(map(type, values)) - {str}:
        raise Damage("a list of names holds something else")
    return values
