"""What each form of feature item means: the definition, in Python.

    {k: "v"}               k:v at 1            {k: {...}}     the inner attributes, after k:
    {k: True}, {k: 0.5}    k at that number    {k: vector}    k:0, k:1, ... at its numbers
    {k: ["a", "b"]}        k:a and k:b at 1    ["a", "b"]     a and b at 1

A sequence is its items, or a matrix with a row for each token, whose columns are named 0, 1, ...
`item_walker` reads the commonest forms faster, and leaves the rest, and every fault, to this file.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from seqcrf.base.errors import InputError
from seqcrf.estimator.names import FILLER, filled

LARGEST_VALUE = 1e30  # so that no sum of products overflows
_NUMERIC = "biuf"

Entries = tuple[list[bytes], Any, Any]  # filled names, their values, and where each token's end


def entries(sequence: Any, place: str) -> Entries:
    """`place` names the sequence in messages."""
    if sparse.issparse(sequence) or (_is_numeric(sequence) and sequence.ndim == 2):
        if sequence.ndim != 2:
            raise InputError(f"{place} has one dimension; give a matrix with a row for each token")
        matrix = sparse.csr_array(sequence, dtype=np.float64)
        found = list(map(_column_name, matrix.indices.tolist())), matrix.data, matrix.indptr[1:]
    else:
        found = _of_items(sequence, place)
    names, values, ends = found
    wrong = ~(np.abs(values) <= LARGEST_VALUE)
    if wrong.any():
        at = int(wrong.argmax())
        name = names[at].rstrip(bytes([FILLER])).decode(errors="replace")
        raise InputError(
            f"{place}, token {np.searchsorted(ends, at, 'right')}: the feature {name!r} is "
            f"{values[at]}; give a finite number within ±{LARGEST_VALUE:g}, or leave it out"
        )
    return found


def _of_items(sequence: Any, place: str) -> Entries:
    if isinstance(sequence, str | bytes | Mapping) or not isinstance(sequence, Iterable):
        raise InputError(
            f"{place} is a {type(sequence).__name__}; give a list with an item for each token"
        )
    names: list[bytes] = []
    values: list[float] = []
    ends: list[int] = []
    for item in sequence:
        try:
            if isinstance(item, str | bytes) or not isinstance(item, Iterable):
                raise InputError(
                    f"the item is {item!r:.60}; give each token a dict of features, or a list "
                    "of names"
                )
            _add(item, "", names, values)
        except InputError as error:
            raise InputError(f"{place}, token {len(ends)}: {error}") from None
        ends.append(len(names))
    return names, np.array(values, np.float64), ends


def _add(group: Any, prefix: str, names: list[bytes], values: list[float]) -> None:
    if isinstance(group, Mapping):
        for key, value in group.items():
            name = prefix + _text(key, prefix)
            if isinstance(value, str | bytes):
                name, value = f"{name}:{_text(value, name)}", 1.0
            elif isinstance(value, Iterable) and getattr(value, "ndim", None) != 0:
                _add(value, name + ":", names, values)
                continue
            names.append(filled(name))
            values.append(_number(value, name))
    elif _is_numeric(group):
        if group.ndim != 1:
            raise InputError(f"the feature {prefix[:-1]!r} has shape {group.shape}; give a vector")
        names += _vector_names(prefix, len(group))
        values += group.tolist()
    else:
        own = [filled(prefix + _text(each, prefix)) for each in group]
        # A set's order changes from run to run, and with it the last bits of every sum.
        names += sorted(own) if isinstance(group, set | frozenset) else own
        values += [1.0] * len(own)


def _is_numeric(thing: Any) -> bool:
    return isinstance(thing, np.ndarray) and thing.dtype.kind in _NUMERIC


def _text(name: Any, prefix: str) -> str:
    if isinstance(name, bytes):
        return name.decode("utf-8", "surrogateescape")
    if not isinstance(name, str):
        where = f" in {prefix[:-1]!r}" if prefix else ""
        raise InputError(
            f"the name {name!r:.60}{where} is not a string; use str(), or NumPy for a vector"
        )
    return name


def _number(value: Any, name: str) -> float:
    try:
        return float(value)
    except TypeError, ValueError, OverflowError:
        raise InputError(
            f"the feature {name!r} is {value!r:.60}; give a string or a number, or leave it out"
        ) from None


@lru_cache(maxsize=1 << 16)
def _column_name(column: int) -> bytes:
    return filled(str(column))


@lru_cache(maxsize=64)
def _vector_names(prefix: str, size: int) -> list[bytes]:
    return [filled(f"{prefix}{i}") for i in range(size)]
