"""What templates read: a batch of tokens, and whatever has been worked out about their words."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from threading import RLock
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from seqcrf.base.arrays import Ints, aligned_zeros
from seqcrf.native.tables import Slices, StringTable, packed
from seqcrf.text.normalise import fold
from seqcrf.text.tokeniser import Tokens


class Strings:
    """Numbers for the strings that templates yield. Only an `open` one takes new strings."""

    def __init__(self, known: Sequence[str] = (), open: bool = False) -> None:
        self._table = StringTable(known)
        self._number = self._table.add if open else self._table.find

    def codes(self, strings: list[str] | Slices) -> Ints:
        return self._number(*(strings if isinstance(strings, Slices) else packed(strings)))

    def listed(self) -> list[str]:
        return self._table.strings()


class _Shared:
    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def once[Result](self, compute: Callable[[Self], Result]) -> Result:
        """compute(self), shared by every template that asks."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        return self._results[compute]


class Words(_Shared):
    """Some distinct words, as word templates read them."""

    def __init__(self, written: list[str]) -> None:
        super().__init__()
        self.written = written
        self.folded = list(map(fold, written))
        self.slices = packed(self.folded)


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
                    # Room that is never used takes no memory.
                    grown = aligned_zeros((4 * size, *fresh.shape[1:]), fresh.dtype.type)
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


class Batch(_Shared):
    """The tokens of some whole documents. words[t] is token t's row in any column of `types`."""

    def __init__(self, tokens: Tokens, types: WordTypes, strings: Strings) -> None:
        super().__init__()
        self.tokens, self.types, self.strings = tokens, types, strings
        self.words = types.number(tokens)
        self._typed = self.words
        if tokens.typed is not None:
            self._typed = types.number(replace(tokens, characters=tokens.typed))
        self.first_pass: Mentions | None = None

    def __len__(self) -> int:
        return len(self.words)

    def per_token(self, compute: Callable[[list[str]], NDArray[Any]]) -> NDArray[Any]:
        return self.types.column(compute).take(self.words, axis=0)

    def as_typed(self, compute: Callable[[list[str]], NDArray[Any]]) -> NDArray[Any]:
        """The same for the words with all their capitals, even in a note that has nothing else."""
        return self.types.column(compute).take(self._typed, axis=0)
