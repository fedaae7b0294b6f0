"""Hash tables that number things in the order first seen, a whole array of them per call.

Both use open addressing: `slots` holds an item's number, or -1, and is at most half full.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints, bounds_of, filled
from seqcrf.base.errors import InputError
from seqcrf.native.inputs import joined, whole_numbers
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.prefetch import prefetch

MISSING = -1
_RUN = 32  # strings that are prefetched together
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2^64 / golden ratio: Knuth's multiplicative hash


class Slices(NamedTuple):
    """Strings that are never made: string i is characters[starts[i]:ends[i]]."""

    characters: Ints
    starts: Ints
    ends: Ints


def code_points(text: str) -> Ints:
    """One uint32 per character, so that array indices are string offsets."""
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


def text_of(characters: Ints) -> str:
    return str(characters.data, "utf-32-le", "surrogatepass")


def packed(strings: Sequence[str]) -> Slices:
    text = joined(strings, "strings")
    bounds = bounds_of(np.fromiter(map(len, strings), np.int64, len(strings)))
    return Slices(code_points(text), bounds[:-1], bounds[1:])


def _empty_slots(capacity: int) -> Ints:
    return filled(1 << (2 * capacity).bit_length(), MISSING, np.int32)


@inline
def _mix(value: int) -> int:
    product = np.uint64(value) * GOLDEN
    return np.int64(product ^ (product >> np.uint64(32)))  # type: ignore[return-value]


@inline
def _home_slot(slots: Ints, key: int) -> int:
    """Where the search for a key begins."""
    return _mix(_mix(key)) & (len(slots) - 1)


@kernel
def _number_keys(slots: Ints, keys: Ints, queries: Ints, out: Ints) -> int:
    """Returns how many distinct queries went into `keys`."""
    count, mask = 0, len(slots) - 1
    for i in range(len(queries)):
        slot = _home_slot(slots, queries[i])
        while slots[slot] != MISSING and keys[slots[slot]] != queries[i]:
            slot = (slot + 1) & mask
        if slots[slot] == MISSING:
            slots[slot], keys[count] = count, queries[i]
            count += 1
        out[i] = slots[slot]
    return count


@kernel
def find_keys(slots: Ints, keys: Ints, queries: Ints, waiting: Ints, out: Ints) -> None:
    """`KeyTable.find`. All queries try their first slot, then those still waiting their second,
    and so on. With no branch to guess, the processor has many reads under way at once."""
    for i in range(len(queries)):
        waiting[i], out[i] = i, MISSING
    count, step, mask = len(queries) if len(keys) else 0, 0, len(slots) - 1
    while count:
        kept = 0
        for j in range(count):
            query = np.uint64(waiting[j])
            slot = (_home_slot(slots, queries[query]) + step) & mask
            out[query] = number = slots[np.uint64(slot)]
            waiting[np.uint64(kept)] = query
            kept += (number != MISSING) & (keys[np.uint64(max(number, 0))] != queries[query])
        count, step = kept, step + 1


class KeyTable:
    """The distinct values of an int64 array. `numbers[i]` is where its i-th went in `keys`."""

    def __init__(self, values: Ints) -> None:
        values = whole_numbers(values, "keys")
        self.slots = _empty_slots(len(values))
        self.numbers = np.empty(len(values), np.int64)
        keys = np.empty(len(values), np.int64)
        self.keys = keys[: _number_keys(self.slots, keys, values, self.numbers)]

    def find(self, queries: Ints) -> Ints:
        """Each query's place in `keys`, or MISSING."""
        queries = whole_numbers(queries, "keys")
        waiting, numbers = np.empty((2, len(queries)), np.int64)
        find_keys(self.slots, self.keys, queries, waiting, numbers)
        return numbers


@inline
def _same(stored: Ints, first: int, last: int, text: Ints, start: int, end: int) -> bool:
    if last - first != end - start:
        return False
    i = 0
    while i < end - start and stored[first + i] == text[start + i]:
        i += 1
    return i == end - start


@inline
def _hash_and_prefetch(
    slots: Ints, stored: Ints, bounds: Ints, text: Ints, starts: Ints, ends: Ints, homes: Ints
) -> None:
    """Find some strings' home slots, and prefetch what lies there, so that the waits overlap."""
    for i in range(len(starts)):
        code = 0
        for at in range(np.uint64(starts[i]), np.uint64(ends[i])):
            code = code * 1000003 + text[at]
        homes[i] = _home_slot(slots, code)
        prefetch(slots, homes[i])
    for home in homes:
        prefetch(bounds, slots[np.uint64(home)])
    for home in homes:
        prefetch(stored, bounds[np.uint64(max(slots[np.uint64(home)], 0))])


@kernel
def _number_strings(
    slots: Ints,
    stored: Ints,
    bounds: Ints,
    count: int,
    text: Ints,
    starts: Ints,
    ends: Ints,
    add: bool,
    out: Ints,
) -> tuple[int, int]:
    """Returns how many strings were numbered before room ran out, and the table's new size.

    If a slice lies outside the text, none is numbered, and the first value is -1.
    """
    mask, hashed, signs = len(slots) - 1, 0, 0
    for i in range(len(starts)):
        signs |= starts[i] | ends[i] | (ends[i] - starts[i]) | (len(text) - ends[i])
    if signs < 0:
        return -1, count
    for i in range(len(starts)):
        if i == hashed:
            hashed = min(i + _RUN, len(starts))
            _hash_and_prefetch(
                slots, stored, bounds, text, starts[i:hashed], ends[i:hashed], out[i:hashed]
            )
        start, end, slot = starts[i], ends[i], out[i]
        while slots[slot] != MISSING:
            if _same(stored, bounds[slots[slot]], bounds[slots[slot] + 1], text, start, end):
                break
            slot = (slot + 1) & mask
        if add and slots[slot] == MISSING:
            used = bounds[count]
            if count + 1 == len(bounds) or used + end - start > len(stored):
                return i, count
            for at in range(end - start):
                stored[used + at] = text[start + at]
            bounds[count + 1] = used + end - start
            slots[slot] = count
            count += 1
        out[i] = slots[slot]
    return len(starts), count


class StringTable:
    """Numbers slices of a text without making a Python string of each. One writer at a time."""

    _count: int

    def __init__(self, strings: Sequence[str] = ()) -> None:
        slices = packed(strings)
        self._allocate(max(len(strings), 1024), max(len(slices.characters), 8192))
        if len(strings):
            self.add(*slices)

    def __len__(self) -> int:
        return self._count

    def add(self, text: Ints, starts: Ints, ends: Ints) -> Ints:
        """The number of each text[start:end]. New strings take the next numbers."""
        return self._number(text, starts, ends, add=True)

    def find(self, text: Ints, starts: Ints, ends: Ints) -> Ints:
        """The number of each text[start:end], or MISSING."""
        return self._number(text, starts, ends, add=False)

    def strings(self, first: int = 0) -> list[str]:
        """The strings numbered `first` and up."""
        if not 0 <= first <= self._count:
            raise InputError(f"first is {first}; use a number from 0 to {self._count}")
        bounds = self._bounds[first : self._count + 1]
        text = text_of(self._stored[bounds[0] : bounds[-1]])
        cuts = (bounds - bounds[0]).tolist()
        return list(map(text.__getitem__, map(slice, cuts, cuts[1:])))

    def _number(self, text: Ints, starts: Ints, ends: Ints, add: bool) -> Ints:
        if not isinstance(text, np.ndarray) or text.dtype != np.uint32 or text.ndim != 1:
            raise InputError(f"text is {text!r:.40}; pass what code_points gives")
        starts, ends = whole_numbers(starts, "starts"), whole_numbers(ends, "ends")
        if len(starts) != len(ends):
            raise InputError(f"there are {len(starts)} starts and {len(ends)} ends; pair them up")
        numbers = rest = np.empty(len(starts), np.int64)
        while True:
            table = self._slots, self._stored, self._bounds, self._count
            done, count = _number_strings(*table, text, starts, ends, add, rest)
            if add:  # a reader must not undo a writer's count
                self._count = count
            if done == len(starts):
                return numbers
            if done < 0:
                raise InputError(f"a slice is outside the text; keep start <= end <= {len(text)}")
            starts, ends, rest = starts[done:], ends[done:], rest[done:]
            self._grow(int(ends[0] - starts[0]))

    def _allocate(self, strings: int, characters: int) -> None:
        self._slots = _empty_slots(strings)
        self._stored = np.empty(characters, np.uint32)
        self._bounds = np.zeros(strings + 1, np.int64)
        self._count = 0

    def _grow(self, next_length: int) -> None:
        stored, bounds = self._stored, self._bounds[: self._count + 1]
        self._allocate(4 * len(bounds), 4 * int(bounds[-1]) + next_length)
        self.add(stored, bounds[:-1], bounds[1:])
