"""A kernel that walks the caller's own lists and dicts, and spells each attribute's name into a
buffer, so that no Python object is made or hashed per feature.

It knows the plain forms: dicts of strings, numbers and lists of strings, and lists of strings.
"""

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.estimator import objects as py
from seqcrf.estimator.items import LARGEST_VALUE
from seqcrf.estimator.names import FILLER, WORD
from seqcrf.native.jit import inline, kernel

# Exact types only: a subclass could run Python code. Numbers come last.
_KINDS = (str, list, dict, bool, float, int, np.float64, np.float32, np.bool_, np.int64)
ADDRESSES = np.array(list(map(id, _KINDS)), np.intp)
_STR, _LIST, _DICT, _NUMBERS = range(4)
UNUSUAL, NO_ROOM = -1, -2
_COLON = ord(":")

Buffers = tuple[Ints, Ints, Floats, Ints]  # the types' addresses, and text, values and cuts


@inline
def _append(out: Buffers, string: int, at: int) -> int:
    """Copy a str to byte `at` of the text, leaving a word to spare. Returns where it ends."""
    kinds, text, size = out[0], out[1], py.new_word()
    source = py.utf8_of(string, size) if py.type_of(string) == kinds[_STR] else 0
    if source == 0:
        return UNUSUAL
    end = at + py.word_at(size)
    if end + WORD > len(text):
        return NO_ROOM
    py.copy_bytes(np.intp(text.ctypes.data) + at, source, end - at)
    return end


@inline
def _add_entry(out: Buffers, entry: int, key: int, suffix: int, value: float) -> int:
    """Write key, or key:suffix. Returns the next entry's number, or what went wrong."""
    _, text, values, cuts = out
    if entry == len(values):
        return NO_ROOM
    at = _append(out, key, cuts[entry] * WORD)
    if suffix and at >= 0:
        text[np.uint64(at)] = _COLON
        at = _append(out, suffix, at + 1)
    if at < 0:
        return at
    for spare in range(WORD):
        text[np.uint64(at + spare)] = FILLER
    values[entry], cuts[entry + 1] = value, (at + WORD - 1) // WORD
    return entry + 1


@inline
def _add_list(out: Buffers, entry: int, key: int, strings: int) -> int:
    for i in range(py.list_size(strings)):
        string = py.list_item(strings, i)
        entry = _add_entry(out, entry, key if key else string, string if key else 0, 1.0)
        if entry < 0:
            break
    return entry


@inline
def _number(kinds: Ints, value: int) -> float:
    for kind in range(_NUMBERS, len(kinds)):
        if py.type_of(value) == kinds[kind]:
            return py.as_float(value)
    return np.nan


@inline
def _add_dict(out: Buffers, entry: int, features: int) -> int:
    kinds, place, key_at, value_at = out[0], py.new_word(), py.new_word(), py.new_word()
    while entry >= 0 and py.dict_next(features, place, key_at, value_at):
        key, value = py.word_at(key_at), py.word_at(value_at)
        if py.type_of(value) == kinds[_LIST]:
            entry = _add_list(out, entry, key, value)
            continue
        is_text = py.type_of(value) == kinds[_STR]
        number = 1.0 if is_text else _number(kinds, value)
        if not abs(number) <= LARGEST_VALUE:
            return UNUSUAL
        entry = _add_entry(out, entry, key, value if is_text else 0, number)
    return entry


@kernel
def read_items(
    sequence: int, kinds: Ints, text: Ints, values: Floats, cuts: Ints, rows: Ints, token: int
) -> int:
    """Add a list of items from row `token` on. Returns the next row, or what went wrong."""
    out, entry, state = (kinds, text, values, cuts), rows[token], py.lock()
    for i in range(py.list_size(sequence)):
        item = py.list_item(sequence, i)
        if token + 1 == len(rows):
            entry = NO_ROOM
        elif py.type_of(item) == kinds[_DICT]:
            entry = _add_dict(out, entry, item)
        elif py.type_of(item) == kinds[_LIST]:
            entry = _add_list(out, entry, 0, item)
        else:
            entry = UNUSUAL
        if entry < 0:
            break
        token += 1
        rows[token] = entry
    if py.error_is_set():  # a lone surrogate, or a huge int
        py.clear_error()
        entry = UNUSUAL
    py.unlock(state)
    return token if entry >= 0 else entry
