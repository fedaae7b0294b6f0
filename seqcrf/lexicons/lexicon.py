"""A lexicon: terms with their groups and identifiers, ready to be found in text and to be stored.

Finding is split so that a tagger can cache the first half: `keys` looks at each word type once,
and `match` walks the trie over the keys of a batch's tokens.
"""

import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Self

import numpy as np

from seqcrf.base.archive import (
    Damage,
    Tree,
    checked,
    checked_bounds,
    checked_strings,
)
from seqcrf.base.arrays import Ints, bounds_of
from seqcrf.lexicons import acronyms
from seqcrf.lexicons.matching import END, KEY_WIDTH, Matches, find_matches
from seqcrf.lexicons.pieces import MAX_PIECES
from seqcrf.lexicons.source import Term
from seqcrf.lexicons.trie import Trie, build
from seqcrf.lexicons.variants import spell
from seqcrf.native.tables import MISSING, StringTable, packed
from seqcrf.text.tokeniser import Tokens

_spelt = lru_cache(1)(spell)  # each lexicon asks twice about the same new words


class Lexicon:
    """Terms, each with a group and perhaps an identifier. Safe to share between threads."""

    def __init__(
        self,
        name: str,
        groups: list[str],
        identifiers: tuple[Ints, Ints],  # UTF-8 bytes end to end, and their bounds
        vocabulary: StringTable,
        counts: Ints,
        trie: Trie,
        exact_case: bool = False,  # whether an acronym needs its capitals in any text
    ) -> None:
        self.name, self.groups, self.exact_case = name, groups, exact_case
        self._identifiers, self._vocabulary = identifiers, vocabulary
        self._counts, self._trie = counts, trie

    @classmethod
    def from_terms(cls, name: str, terms: Iterable[Term]) -> Self:
        """Terms with no group take the lexicon's name as theirs."""
        groups: dict[str, int] = {}
        entries: dict[str, int] = {}
        built = build(
            (
                text,
                groups.setdefault(group or name, len(groups)),
                entries.setdefault(identifier, len(entries)),
                scope,
            )
            for text, group, identifier, scope in terms
        )
        encoded = [identifier.encode() for identifier in entries]
        identifiers = np.frombuffer(b"".join(encoded), np.uint8), bounds_of(list(map(len, encoded)))
        return cls(name, list(groups), identifiers, *built)

    def __len__(self) -> int:
        """The number of distinct forms that can match, counted once in each of their groups."""
        return len(self._trie.group)

    def keys(self, words: Sequence[str]) -> Ints:
        """(words, KEY_WIDTH) what `match` needs to know of each word."""
        pieces, capitals = _spelt(tuple(words))
        keys = np.full((len(words), KEY_WIDTH), END, np.int32)
        keys[np.arange(KEY_WIDTH) < pieces.counts[:, None]] = self._vocabulary.find(*pieces.each)
        keys[:, MAX_PIECES] = capitals if self.exact_case else acronyms.facts(words, capitals)
        return keys

    def match(self, tokens: Tokens, keys: Ints) -> Matches:
        """`keys` has a row for each token, from this lexicon's `keys`."""
        keys = np.array(keys, np.int32, order="C")
        if keys.shape != (len(tokens), KEY_WIDTH):
            raise ValueError(f"keys of shape {keys.shape} do not fit {len(tokens)} tokens")
        if not self.exact_case:
            keys[:, MAX_PIECES] = acronyms.telling_capitals(tokens, keys[:, MAX_PIECES].copy())
        return find_matches(self._trie, len(self.groups), tokens, keys)

    def identifier(self, entry: int) -> str | None:
        data, bounds = self._identifiers
        return data[bounds[entry] : bounds[entry + 1]].tobytes().decode(errors="replace") or None

    def word_counts(self, words: Sequence[str]) -> Ints:
        """(words, 3) in how many terms each word occurs, is the last word, is the whole term."""
        found = self._vocabulary.find(*_spelt(tuple(words))[0].wholes)
        counts = np.zeros((len(words), 3), np.int32)
        counts[found != MISSING] = self._counts[found[found != MISSING]]
        return counts

    def strings(self) -> list[str]:
        """Its terms' words, as they are matched, and its identifiers."""
        entries = range(len(self._identifiers[1]) - 1)
        return [*self._vocabulary.strings(), *filter(None, map(self.identifier, entries))]

    def to_tree(self) -> Tree:
        characters, starts, ends = packed(self._vocabulary.strings())
        return {
            "name": self.name,
            "groups": self.groups,
            "exact_case": self.exact_case,
            "identifiers": self._identifiers[0],
            "identifier_bounds": self._identifiers[1],
            "words": characters,
            "word_bounds": bounds_of(ends - starts),
            "counts": self._counts,
            **self._trie._asdict(),
        }

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        """Checks every index that a kernel will follow, since a model may come from anyone."""
        (name,), groups = checked_strings([tree["name"]]), checked_strings(tree["groups"])
        identifiers = checked(tree["identifiers"], np.uint8, (None,))
        entries = checked_bounds(tree["identifier_bounds"], np.int64, None, 0, len(identifiers))
        characters = checked(tree["words"], np.uint32, (None,), 0, sys.maxunicode)
        bounds = checked_bounds(tree["word_bounds"], np.int64, None, 0, len(characters))
        vocabulary = StringTable()
        vocabulary.add(characters, bounds[:-1], bounds[1:])
        if len(vocabulary) < len(bounds) - 1:
            raise Damage("a lexicon repeats a word")
        counts = checked(tree["counts"], np.int32, (len(vocabulary), 3), 0)
        piece = checked(tree["piece"], np.int32, (None,))
        group = checked(tree["group"], np.int32, (None,), 0, len(groups) - 1)
        trie = Trie(
            piece,
            checked_bounds(tree["children"], np.int32, len(piece), len(vocabulary), len(piece)),
            checked_bounds(tree["senses"], np.int32, len(piece), 0, len(group)),
            group,
            checked(tree["entry"], np.int32, group.shape, 0, len(entries) - 2),
            checked(tree["capitals"], np.int32, group.shape),
        )
        exact_case = tree.get("exact_case", True)  # as in format 1
        if not isinstance(exact_case, bool):
            raise Damage("its list of settings is wrong")
        return cls(name, groups, (identifiers, entries), vocabulary, counts, trie, exact_case)
