"""Every term that has an identifier, as its words. The trie keeps one concept for a term, which is
enough to find it; linking needs them all."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from seqcrf.base.archive import Tree, checked, checked_bounds, checked_value
from seqcrf.base.arrays import Bools, Ints, bounds_of, ranges
from seqcrf.lexicons.source import MAIN, RELATED


class Texts(NamedTuple):
    """Strings as UTF-8 bytes end to end. Millions of them load at once."""

    data: Ints
    bounds: Ints

    @classmethod
    def of(cls, strings: Sequence[str]) -> Self:
        encoded = [string.encode(errors="replace") for string in strings]
        return cls(np.frombuffer(b"".join(encoded), np.uint8), bounds_of(list(map(len, encoded))))

    @classmethod
    def blank(cls, count: int) -> Self:
        return cls(np.zeros(0, np.uint8), np.zeros(count + 1, np.int64))

    @classmethod
    def from_tree(cls, tree: Tree, count: int | None) -> Self:
        data = checked(checked_value(tree, dict)["data"], np.uint8, (None,))
        return cls(data, checked_bounds(tree["bounds"], np.int64, count, 0, len(data)))

    def at(self, number: int) -> str:
        own = self.data.data[self.bounds.item(number) : self.bounds.item(number + 1)]
        return str(own, "utf-8", "replace")

    def listed(self) -> list[str]:
        data, cuts = self.data.tobytes(), self.bounds.tolist()
        return [data[a:b].decode(errors="replace") for a, b in pairwise(cuts)]


class Names(NamedTuple):
    words: Ints  # places in the lexicon's vocabulary, for all the names end to end
    bounds: Ints  # (names + 1,)
    entry: Ints  # (names,) the concept
    group: Ints
    scope: Ints
    capitals: Ints  # of an acronym, and otherwise 0

    @classmethod
    def of(cls, words: Ints, lengths: Ints, *facts: Ints) -> Self:
        entry, group, scope, capitals = facts
        wide = [each.astype(np.int32) for each in (words, bounds_of(lengths), entry, group)]
        return cls._make([*wide, scope.astype(np.int8), capitals.astype(np.int8)])

    def where(self, kept: Bools) -> Self:
        lengths = np.diff(self.bounds)[kept]
        words = self.words[ranges(self.bounds[:-1][kept], lengths)]
        return self.of(words, lengths, *(each[kept] for each in self[2:]))

    @classmethod
    def from_tree(cls, tree: Tree, vocabulary: int, entries: int, groups: int) -> Self:
        words = checked(tree["words"], np.int32, (None,), 0, vocabulary - 1)
        entry = checked(tree["entry"], np.int32, (None,), 0, entries - 1)
        return cls(
            words,
            checked_bounds(tree["bounds"], np.int32, len(entry), 0, len(words)),
            entry,
            checked(tree["group"], np.int32, entry.shape, 0, groups - 1),
            checked(tree["scope"], np.int8, entry.shape, RELATED, MAIN),
            checked(tree["capitals"], np.int8, entry.shape),
        )
