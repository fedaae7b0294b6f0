"""From sequences of feature items to arrays, in batches.

A kernel walks the caller's own lists and dicts, and spells each attribute's name into a buffer,
so no Python object is made or hashed per feature. It knows the plain forms: dicts of strings,
numbers and lists of strings, and lists of strings. Any other sequence goes to `items`.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from seqcrf.arrays import Floats, Ints
from seqcrf.errors import InputError
from seqcrf.estimator import items
from seqcrf.estimator import objects as py
from seqcrf.estimator.items import LARGEST_VALUE
from seqcrf.estimator.names import FILLER, WORD, joined
from seqcrf.native.jit import inline, kernel

# Exact types only: a subclass could run Python code. Numbers come last.
_KINDS = (str, list, dict, bool, float, int, np.float64, np.float32, np.bool_, np.int64)
_ADDRESSES = np.array(list(map(id, _KINDS)), np.intp)
_STR, _LIST, _DICT, _NUMBERS = range(4)
_UNUSUAL, _NO_ROOM = -1, -2
_COLON = ord(":")
_BATCH_ENTRIES = 1 << 14  # a batch stays in the cache until its names are looked up
_FIRST_ROOM = 1 << 11
_WORDS_PER_ENTRY = 8

Buffers = tuple[Ints, Ints, Floats, Ints]  # the types' addresses, and text, values and cuts


@inline
def _append(out: Buffers, string: int, at: int) -> int:
    """Copy a str to byte `at` of the text, leaving a word to spare. Returns where it ends."""
    kinds, text, size = out[0], out[1], py.new_word()
    source = py.utf8_of(string, size) if py.type_of(string) == kinds[_STR] else 0
    if source == 0:
        return _UNUSUAL
    end = at + py.word_at(size)
    if end + WORD > len(text):
        return _NO_ROOM
    py.copy_bytes(np.intp(text.ctypes.data) + at, source, end - at)
    return end


@inline
def _add_entry(out: Buffers, entry: int, key: int, suffix: int, value: float) -> int:
    """Write key, or key:suffix. Returns the next entry's number, or what went wrong."""
    _, text, values, cuts = out
    if entry == len(values):
        return _NO_ROOM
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
            return _UNUSUAL
        entry = _add_entry(out, entry, key, value if is_text else 0, number)
    return entry


@kernel
def _spell(
    sequence: int, kinds: Ints, text: Ints, values: Floats, cuts: Ints, rows: Ints, token: int
) -> int:
    """Add a list of items from row `token` on. Returns the next row, or what went wrong."""
    out, entry, state = (kinds, text, values, cuts), rows[token], py.lock()
    for i in range(py.list_size(sequence)):
        item = py.list_item(sequence, i)
        if token + 1 == len(rows):
            entry = _NO_ROOM
        elif py.type_of(item) == kinds[_DICT]:
            entry = _add_dict(out, entry, item)
        elif py.type_of(item) == kinds[_LIST]:
            entry = _add_list(out, entry, 0, item)
        else:
            entry = _UNUSUAL
        if entry < 0:
            break
        token += 1
        rows[token] = entry
    if py.error_is_set():  # a lone surrogate, or a huge int
        py.clear_error()
        entry = _UNUSUAL
    py.unlock(state)
    return token if entry >= 0 else entry


class Batch:
    """Sequence s is the tokens bounds[s] to bounds[s + 1], and token t the entries rows[t] to
    rows[t + 1]. Entry e has values[e], and the name in words cuts[e] to cuts[e + 1] of the text."""

    def __init__(self, first: int = 0, room: int = _FIRST_ROOM) -> None:
        self.first = first  # how many sequences came before this batch
        self.bounds = [0]
        self._allocate(room)
        self._cuts[0] = self._rows[0] = 0

    def add(self, sequence: Any) -> None:
        token = self.bounds[-1]
        end = _NO_ROOM if type(sequence) is list else _UNUSUAL
        while end == _NO_ROOM:
            end = _spell(id(sequence), _ADDRESSES, *self._buffers(), token)
            if end == _NO_ROOM:
                self._grow()
        if end == _UNUSUAL:
            place = f"sequence {self.first + len(self.bounds) - 1}"
            end = self._add_entries(*items.entries(sequence, place))
        self.bounds.append(end)

    @property
    def size(self) -> int:
        return int(self._rows[self.bounds[-1]])

    @property
    def rows(self) -> Ints:
        return self._rows[: self.bounds[-1] + 1]

    @property
    def values(self) -> Floats:
        return self._values[: self.size]

    def names(self) -> tuple[Ints, Ints, Ints]:
        """(words, starts, ends), for a table of names."""
        size = self.size
        return self._text.view(np.uint32), self._cuts[:size], self._cuts[1 : size + 1]

    def _add_entries(self, names: list[bytes], values: Floats, ends: Any) -> int:
        words, cuts = joined(names)
        token, entry = self.bounds[-1], self.size
        word = int(self._cuts[entry])
        needed = max(entry + len(names), token + len(ends), (word + len(words)) / _WORDS_PER_ENTRY)
        while len(self._values) < needed:
            self._grow()
        self._text.view(np.uint32)[word : word + len(words)] = words
        self._values[entry : entry + len(names)] = values
        self._cuts[entry : entry + len(cuts)] = cuts + word
        self._rows[token + 1 : token + 1 + len(ends)] = np.add(ends, entry)
        return token + len(ends)

    def _buffers(self) -> tuple[Any, ...]:
        return self._text, self._values, self._cuts, self._rows

    def _allocate(self, room: int) -> None:
        self._text = np.empty(room * _WORDS_PER_ENTRY * WORD, np.uint8)
        self._values = np.empty(room)
        self._cuts, self._rows = np.empty(room + 1, np.int64), np.empty(room + 1, np.int64)

    def _grow(self) -> None:
        old = self._buffers()
        self._allocate(2 * len(self._values))
        for new, kept in zip(self._buffers(), old, strict=True):
            new[: len(kept)] = kept

    def clear(self) -> None:
        self.first += len(self.bounds) - 1
        self.bounds = [0]


def check_sequences(sequences: Any) -> None:
    if sparse.issparse(sequences) or not isinstance(sequences, Iterable):
        raise InputError(
            f"X is a {type(sequences).__name__}; give a list of sequences, each a list of items "
            "or a matrix"
        )


def batches(sequences: Iterable[Any]) -> Iterator[Batch]:
    """Reads each sequence once, as it comes. A batch is overwritten by the next."""
    check_sequences(sequences)
    batch = Batch(room=2 * _BATCH_ENTRIES)
    for sequence in sequences:
        batch.add(sequence)
        if batch.size >= _BATCH_ENTRIES:
            yield batch
            batch.clear()
    if len(batch.bounds) > 1:
        yield batch
