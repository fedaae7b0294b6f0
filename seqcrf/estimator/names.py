"""Attribute names, numbered as first seen, with no Python string for any of them.

A name is kept as UTF-8, filled up to whole 32-bit words with a byte that UTF-8 never uses. The
string table takes each word for a character, and so hashes and compares four bytes at a time.
"""

import numpy as np

from seqcrf.base.arrays import Ints, bounds_of
from seqcrf.native.tables import StringTable

FILLER = 0xFF
WORD = 4
_FILLERS = [bytes([FILLER]) * (-size % WORD) for size in range(WORD)]


def filled(name: str) -> bytes:
    encoded = name.encode("utf-8", "surrogatepass")
    return encoded + _FILLERS[len(encoded) % WORD]


def joined(names: list[bytes]) -> tuple[Ints, Ints]:
    """Filled names end to end, as (words, bounds)."""
    sizes = np.fromiter(map(len, names), np.int64, len(names))
    return np.frombuffer(bytearray().join(names), np.uint32), bounds_of(sizes // WORD)


def unfilled(words: Ints, bounds: Ints) -> list[str]:
    text, filler = words[bounds[0] : bounds[-1]].tobytes(), bytes([FILLER])
    cuts = ((bounds - bounds[0]) * WORD).tolist()
    parts = map(text.__getitem__, map(slice, cuts, cuts[1:]))
    return [part.rstrip(filler).decode("utf-8", "surrogatepass") for part in parts]


class Names(StringTable):
    def __init__(self, words: Ints | None = None, bounds: Ints | None = None) -> None:
        super().__init__()
        if words is not None and bounds is not None:
            self._allocate(len(bounds), len(words))
            self.add(words, bounds[:-1], bounds[1:])

    @classmethod
    def of(cls, names: list[str]) -> Names:
        return cls(*joined(list(map(filled, names))))

    def arrays(self) -> tuple[Ints, Ints]:
        """(words, bounds)"""
        bounds = self._bounds[: len(self) + 1]
        return self._stored[: bounds[-1]], bounds

    def only(self, kept: Ints) -> Names:
        """The names with these numbers, numbered anew."""
        (words, bounds), chosen = self.arrays(), Names()
        starts, ends = bounds[kept], bounds[kept + 1]
        chosen._allocate(len(kept), int((ends - starts).sum()))
        chosen.add(words, starts, ends)
        return chosen

    def strings(self, first: int = 0) -> list[str]:
        words, bounds = self.arrays()
        return unfilled(words, bounds[first:])
