"""A tree of JSON values and NumPy arrays, as one zip file. Reading it runs no code."""

import json
import os
import zipfile
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from seqcrf.base.files import PathName, replacing

Tree = dict[str, Any]

# All that a damaged zip, JSON or .npy, or a tree of the wrong form, can raise.
DAMAGE = (
    *(zipfile.BadZipFile, EOFError, OSError, RuntimeError, MemoryError, SyntaxError, TokenError),
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError),
)

_INDEX = "model.json"
_ARRAY = "$array"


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
            if isinstance(value, list) and dict in map(type, value):
                return [set_aside(each, f"{name}/{i}") for i, each in enumerate(value)]
            return value

        archive.writestr(zipfile.ZipInfo(_INDEX), json.dumps(set_aside(tree, "")))


def read(path: PathName) -> Tree:
    """Entries are stored, not compressed, and read once each: they take no more than the file."""
    with zipfile.ZipFile(path) as archive:
        unread = {entry.filename: entry for entry in archive.infolist()}
        packed = any(entry.compress_type != zipfile.ZIP_STORED for entry in unread.values())
        if packed or sum(entry.file_size for entry in unread.values()) > os.path.getsize(path):
            raise ValueError("it has been packed again by another program")

        def fetch(node: Tree) -> Any:
            if _ARRAY not in node:
                return node
            with archive.open(unread.pop(node[_ARRAY])) as entry:
                array = np.lib.format.read_array(entry, allow_pickle=False)
                if entry.read(1):  # reading to the end also verifies the checksum
                    raise ValueError(f"{node[_ARRAY]} is too long")
                return array

        return json.loads(archive.read(_INDEX), object_hook=fetch)


def checked(
    array: Any,
    dtype: DTypeLike,
    shape: tuple[int | None, ...],
    low: float = -1e30,
    high: float = 1e30,
) -> NDArray[Any]:
    """The array, if it has this type and shape (None for any size) and lies in low..high."""
    if not isinstance(array, np.ndarray) or array.dtype != dtype or array.ndim != len(shape):
        raise ValueError("an array has the wrong type")
    if any(size not in (None, found) for size, found in zip(shape, array.shape, strict=True)):
        raise ValueError("an array has the wrong size")
    if array.size and not (low <= float(array.min()) and float(array.max()) <= high):
        raise ValueError("an array holds a number out of range")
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
        raise ValueError("an array is out of order")
    return bounds


def checked_strings(values: Any) -> list[str]:
    if not isinstance(values, list) or set(map(type, values)) - {str}:
        raise ValueError("a list of names holds something else")
    return values
