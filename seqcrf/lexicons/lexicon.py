"""A lexicon: terms with their groups and identifiers, ready to be found in text and to be stored.

Finding is split so that a tagger can cache the first half: `keys` looks at each word type once,
and `match` walks the trie over the keys of a batch's tokens.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from typing import Self

import numpy as np

from seqcrf.base.archive import (
    Damage,
    Tree,
    checked,
    checked_bounds,
    checked_part,
    checked_strings,
    checked_value,
)
from seqcrf.base.arrays import Ints, bounds_of
from seqcrf.lexicons import acronyms
from seqcrf.lexicons.matching import END, KEY_WIDTH, Matches, find_matches
from seqcrf.lexicons.names import Names, Texts
from seqcrf.lexicons.pieces import MAX_PIECES
from seqcrf.lexicons.source import ReadingLog, Term
from seqcrf.lexicons.trie import NumberedTerm, Trie, build, names_in
from seqcrf.lexicons.variants import spell
from seqcrf.native.tables import MISSING, StringTable, packed
from seqcrf.text.tokeniser import Tokens

_spelt = lru_cache(1)(spell)  # each lexicon asks twice about the same new words


@dataclass(eq=False, repr=False)
class Lexicon:
    """Terms, each with a group and perhaps an identifier. Safe to share between threads.

    An entry is one concept. All the terms that have no identifier share one.
    """

    name: str
    groups: list[str]
    identifiers: Texts  # of each entry
    vocabulary: StringTable
    _counts: Ints
    _trie: Trie
    _names: Names | None  # format 1 has none
    preferred: Texts  # each entry's main name
    aliases: Texts  # lines of "another identifier<tab>the concept's own"
    summary: dict[str, str]  # how it was read, for people
    exact_case: bool = False  # whether an acronym needs its capitals in any text

    @classmethod
    def from_terms(cls, name: str, terms: Iterable[Term], log: ReadingLog | None = None) -> Self:
        """Terms with no group take the lexicon's name as theirs."""
        groups: dict[str, int] = {}
        entries: dict[str, int] = {}
        preferred: list[str] = []
        scopes: list[int] = []
        log, count = log or ReadingLog(), 0

        def numbered() -> Iterator[NumberedTerm]:
            nonlocal count
            for text, group, identifier, scope in terms:
                entry, count = entries.setdefault(identifier, len(entries)), count + 1
                if entry == len(scopes):
                    preferred.append(text)
                    scopes.append(scope)
                elif scope > scopes[entry]:
                    preferred[entry], scopes[entry] = text, scope
                yield text, groups.setdefault(group or name, len(groups)), entry, scope

        vocabulary, counts, trie, names = build(numbered())
        log.left_out["terms that are too long or have no word"] += count - len(names.entry)
        summary = {
            "Layout": "; ".join(log.layouts),
            "Terms": f"{len(names.entry):,}",
            "Left out": "; ".join(f"{what}: {n:,}" for what, n in (+log.left_out).items()),
            "First terms": "; ".join(
                f"{text} = {code}" if code else text
                for code, text in islice(zip(entries, preferred, strict=True), 3)
            ),
        }
        names = names.where(names.entry != entries.get("", -1))
        aliases = Texts.of([f"{alias}\t{own}" for alias, own in log.aliases.items() if own])
        built = vocabulary, counts, trie, names, Texts.of(preferred), aliases, summary
        return cls(name, list(groups), Texts.of(list(entries)), *built)

    @property
    def has_identifiers(self) -> bool:
        return len(self.identifiers.data) > 0

    @cached_property
    def names(self) -> Names:
        if self._names is not None:
            return self._names
        names = names_in(self._trie)
        return names.where(np.diff(self.identifiers.bounds)[names.entry] > 0)

    def __len__(self) -> int:
        """The number of distinct forms that can match, counted once in each of their groups."""
        return len(self._trie.group)

    def group_sizes(self) -> Ints:
        return np.bincount(self._trie.group, minlength=len(self.groups))

    def keys(self, words: Sequence[str]) -> Ints:
        """(words, KEY_WIDTH) what `match` needs to know of each word."""
        pieces, capitals = _spelt(tuple(words))
        keys = np.full((len(words), KEY_WIDTH), END, np.int32)
        keys[np.arange(KEY_WIDTH) < pieces.counts[:, None]] = self.vocabulary.find(*pieces.each)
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
        return self.identifiers.at(entry) or None

    def word_counts(self, words: Sequence[str]) -> Ints:
        """(words, 3) in how many terms each word occurs, is the last word, is the whole term."""
        found = self.vocabulary.find(*_spelt(tuple(words))[0].wholes)
        counts = np.zeros((len(words), 3), np.int32)
        counts[found != MISSING] = self._counts[found[found != MISSING]]
        return counts

    def to_tree(self) -> Tree:
        characters, starts, ends = packed(self.vocabulary.strings())
        return {
            "name": self.name,
            "groups": self.groups,
            "exact_case": self.exact_case,
            "identifiers": self.identifiers.data,
            "identifier_bounds": self.identifiers.bounds,
            "names": self._names and self._names._asdict(),
            "preferred": self.preferred._asdict(),
            "aliases": self.aliases._asdict(),
            "summary": self.summary,
            "words": characters,
            "word_bounds": bounds_of(ends - starts),
            "counts": self._counts,
            **self._trie._asdict(),
        }

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        """Checks every index that a kernel will follow, since a model may come from anyone."""
        (name,), groups = checked_strings([tree["name"]]), checked_strings(tree["groups"])
        identifiers = Texts.from_tree(
            {"data": tree["identifiers"], "bounds": tree["identifier_bounds"]}, None
        )
        entries = len(identifiers.bounds) - 1
        characters = checked(tree["words"], np.uint32, (None,), 0, sys.maxunicode)
        bounds = checked_bounds(tree["word_bounds"], np.int64, None, 0, len(characters))
        vocabulary = StringTable()
        vocabulary.add(characters, bounds[:-1], bounds[1:])
        if len(vocabulary) < len(bounds) - 1:
            raise Damage("a lexicon repeats a word")
        counts = checked(tree["counts"], np.int32, (len(vocabulary), 3), 0)
        piece = checked(tree["piece"], np.int32, (None,), 0, len(vocabulary) - 1)
        group = checked(tree["group"], np.int32, (None,), 0, len(groups) - 1)
        trie = Trie(
            piece,
            checked_bounds(tree["children"], np.int32, len(piece), len(vocabulary), len(piece)),
            checked_bounds(tree["senses"], np.int32, len(piece), 0, len(group)),
            group,
            checked(tree["entry"], np.int32, group.shape, 0, entries - 1),
            checked(tree["capitals"], np.int32, group.shape),
        )
        tree = _absent_parts(entries) | tree
        part = checked_part(tree["names"])
        names = Names.from_tree(part, len(vocabulary), entries, len(groups)) if part else None
        preferred = Texts.from_tree(tree["preferred"], entries)
        aliases = Texts.from_tree(tree["aliases"], None)
        summary = dict(checked_value(tree["summary"], dict))
        checked_strings(list(summary.values()))
        built = vocabulary, counts, trie, names, preferred, aliases, summary
        return cls(name, groups, identifiers, *built, checked_value(tree["exact_case"], bool))

    def strings(self) -> list[str]:
        """Its terms' words, as they are matched, and its concepts' identifiers and names."""
        texts = (self.identifiers, self.preferred, self.aliases)
        listed = (each for own in texts for each in own.listed() if each)
        return [*self.vocabulary.strings(), *listed]


def _absent_parts(entries: int) -> Tree:
    """What stands for the parts that format 1 lacks."""
    preferred, aliases = Texts.blank(entries)._asdict(), Texts.blank(0)._asdict()
    rest: Tree = {"names": None, "summary": {}, "exact_case": True}
    return {"preferred": preferred, "aliases": aliases, **rest}
