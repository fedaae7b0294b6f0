"""What templates read: a batch of tokens, and whatever has been worked out about their words."""

from collections.abc import Callable, Hashable, Sequence
from itertools import repeat
from threading import RLock
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from seqcrf.arrays import Ints, aligned_zeros
from seqcrf.native.tables import MISSING, StringTable
from seqcrf.text.tokeniser import Tokens

Result = TypeVar("Result")


class Strings:
    """Numbers for the strings that templates yield. Only an `open` one takes new strings."""

    def __init__(self, known: Sequence[str] = (), open: bool = False) -> None:
        self._numbers = dict(zip(known, range(len(known)), strict=True))
        self._open = open

    def codes(self, strings: list[str]) -> Ints:
        numbers = self._numbers
        if self._open:
            for string in dict.fromkeys(strings):
                numbers.setdefault(string, len(numbers))
        return np.fromiter(map(numbers.get, strings, repeat(MISSING)), np.int64, len(strings))

    def listed(self) -> list[str]:
        return list(self._numbers)


class WordTypes:
    """The distinct words met so far, with columns of facts about them. Threads may share it."""

    def __init__(self, words: Sequence[str] = ()) -> None:
        self.words = list(words)
        self._table = StringTable(words)
        self._columns: dict[Hashable, tuple[NDArray[Any], int]] = {}
        self._lock = RLock()

    def number(self, tokens: Tokens) -> Ints:
        with self._lock:
            numbers = self._table.add(tokens.characters, tokens.starts, tokens.ends)
            if len(self._table) > len(self.words):
                self.words += self._table.strings(len(self.words))
            return numbers

    def column(self, compute: Callable[[list[str]], NDArray[Any]]) -> NDArray[Any]:
        """compute(words), a row per word; it is called only for words that it has not seen."""
        with self._lock:
            rows, done = self._columns.get(compute, (None, 0))
            size = len(self.words)
            if rows is None or done < size:
                fresh = compute(self.words[done:])
                if rows is None or len(rows) < size:
                    grown = aligned_zeros((2 * size, *fresh.shape[1:]), fresh.dtype.type)
                    if rows is not None:
                        grown[:done] = rows[:done]
                    rows = grown
                rows[done:size] = fresh
                self._columns[compute] = rows, size
            return rows[:size]


class Mentions(NamedTuple):
    """Mention i is tokens first[i] to last[i] - 1."""

    first: Ints
    last: Ints
    kinds: Ints


class Batch:
    """The tokens of some whole documents. words[t] is token t's row in any column of `types`."""

    def __init__(self, tokens: Tokens, types: WordTypes, strings: Strings) -> None:
        self.tokens, self.types, self.strings = tokens, types, strings
        self.words = types.number(tokens)
        self.first_pass: Mentions | None = None
        self._results: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.words)

    def per_token(self, compute: Callable[[list[str]], NDArray[Any]]) -> NDArray[Any]:
        return self.types.column(compute).take(self.words, axis=0)

    def once(self, compute: Callable[["Batch"], Result]) -> Result:
        """compute(self), shared by every template that asks."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        return self._results[compute]
