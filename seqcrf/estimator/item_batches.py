"""From sequences of feature items to arrays, in batches. `item_walker` reads the plain forms, and
any other sequence goes to `items`."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.estimator import items
from seqcrf.estimator.fields import Items
from seqcrf.estimator.item_walker import ADDRESSES, NO_ROOM, UNUSUAL, read_items
from seqcrf.estimator.names import WORD, joined

_BATCH_ENTRIES = 1 << 14  # a batch stays in the cache until its names are looked up
_FIRST_ROOM = 1 << 11
_WORDS_PER_ENTRY = 8


class ItemBatch:
    """Sequence s is the tokens bounds[s] to bounds[s + 1], and token t the entries rows[t] to
    rows[t + 1]. Entry e has values[e], and the name in words cuts[e] to cuts[e + 1] of the text."""

    _spare: ClassVar[list[Any]] = []

    def __init__(self, room: int = _FIRST_ROOM) -> None:
        self.first = 0  # how many sequences came before this batch
        self.bounds = [0]
        self._allocate(room)
        self._cuts[0] = self._rows[0] = 0

    @classmethod
    def borrow(cls) -> Self:
        """An empty batch. Making one takes longer than tagging a word, so small ones are reused."""
        try:
            return cls._spare.pop()  # in one step, since threads share the list
        except IndexError:
            return cls()

    def give_back(self) -> None:
        if len(self._values) == _FIRST_ROOM:
            self.bounds = [0]
            self._spare.append(self)

    def add(self, sequence: Any) -> None:
        token = self.bounds[-1]
        end = NO_ROOM if type(sequence) is list else UNUSUAL
        while end == NO_ROOM:
            end = read_items(
                id(sequence), ADDRESSES, self._text, self._values, self._cuts, self._rows, token
            )
            if end == NO_ROOM:
                self._grow()
        if type(sequence) is Items:
            end = self._add_entries(
                sequence.words, sequence.cuts, sequence.values, sequence.rows[1:]
            )
        elif end == UNUSUAL:
            place = f"sequence {self.first + len(self.bounds) - 1}"
            names, values, ends = items.entries(sequence, place)
            end = self._add_entries(*joined(names), values, ends)
        self.bounds.append(end)

    @property
    def size(self) -> int:
        return self._rows.item(self.bounds[-1])

    def entries(self) -> tuple[Ints, tuple[Ints, Ints, Ints], Floats]:
        """The rows; the names as (words, starts, ends), for a table of names; and the values."""
        size = self.size
        names = self._words, self._cuts[:size], self._cuts[1 : size + 1]
        return self._rows[: self.bounds[-1] + 1], names, self._values[:size]

    def _add_entries(self, words: Ints, cuts: Ints, values: Floats, ends: Any) -> int:
        token, entry = self.bounds[-1], self.size
        word = int(self._cuts[entry])
        needed = max(entry + len(values), token + len(ends), (word + len(words)) / _WORDS_PER_ENTRY)
        while len(self._values) < needed:
            self._grow()
        self._words[word : word + len(words)] = words
        self._values[entry : entry + len(values)] = values
        self._cuts[entry : entry + len(cuts)] = cuts + word
        self._rows[token + 1 : token + 1 + len(ends)] = np.add(ends, entry)
        return token + len(ends)

    def _buffers(self) -> tuple[Any, ...]:
        return self._text, self._values, self._cuts, self._rows

    def _allocate(self, room: int) -> None:
        self._text = np.empty(room * _WORDS_PER_ENTRY * WORD, np.uint8)
        self._words, self._values = self._text.view(np.uint32), np.empty(room)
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


def batches(sequences: Iterable[Any]) -> Iterator[ItemBatch]:
    """Reads each sequence once, as it comes. A batch is overwritten by the next."""
    check_sequences(sequences)
    batch = ItemBatch(room=2 * _BATCH_ENTRIES)
    for sequence in sequences:
        batch.add(sequence)
        if batch.size >= _BATCH_ENTRIES:
            yield batch
            batch.clear()
    if len(batch.bounds) > 1:
        yield batch
