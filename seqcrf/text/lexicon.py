"""A lexicon: terms with their groups and identifiers, ready to be found in text and to be stored.

Finding is split so that a tagger can cache the first half: `keys` looks at each word type once,
and `match` walks the trie over the keys of a batch's tokens.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from seqcrf.arrays import Ints, bounds_of
from seqcrf.errors import InputError
from seqcrf.native.tables import MISSING, Slices, StringTable, packed
from seqcrf.text.matching import END, KEY_WIDTH, Matches, find_matches
from seqcrf.text.spelling import MAX_PIECES, capitals_in, pieces_of
from seqcrf.text.tokeniser import Tokens
from seqcrf.text.trie import Trie, build

Term = tuple[str, str, str, bool]  # text, group or "", identifier or "", whether a main name


class _Spelt(NamedTuple):
    pieces: Slices  # of all the words, end to end
    counts: Ints  # of each word's pieces
    wholes: Slices  # each word's pieces, joined by spaces
    capitals: list[int]


@lru_cache(1)
def _spelt(words: tuple[str, ...]) -> _Spelt:
    """Each lexicon asks twice about the same new words, so the last answer is kept."""
    split = list(map(pieces_of, words))
    counts = np.fromiter(map(len, split), np.int64, len(words))
    pieces, wholes = list(chain.from_iterable(split)), list(map(" ".join, split))
    return _Spelt(packed(pieces), counts, packed(wholes), list(map(capitals_in, words)))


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
    ) -> None:
        self.name, self.groups = name, groups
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
                main,
            )
            for text, group, identifier, main in terms
        )
        encoded = [identifier.encode() for identifier in entries]
        identifiers = np.frombuffer(b"".join(encoded), np.uint8), bounds_of(list(map(len, encoded)))
        return cls(name, list(groups), identifiers, *built)

    def __len__(self) -> int:
        """The number of distinct forms that can match, counted once in each of their groups."""
        return len(self._trie.group)

    def keys(self, words: Sequence[str]) -> Ints:
        """(words, KEY_WIDTH) what `match` needs to know of each word."""
        pieces, counts, _, capitals = _spelt(tuple(words))
        keys = np.full((len(words), KEY_WIDTH), END, np.int32)
        keys[np.arange(KEY_WIDTH) < counts[:, None]] = self._vocabulary.find(*pieces)
        keys[:, MAX_PIECES] = capitals
        return keys

    def match(self, tokens: Tokens, keys: Ints) -> Matches:
        """`keys` has a row for each token, from this lexicon's `keys`."""
        keys = np.ascontiguousarray(keys, np.int32)
        if keys.shape != (len(tokens), KEY_WIDTH):
            raise ValueError(f"keys of shape {keys.shape} do not fit {len(tokens)} tokens")
        return find_matches(self._trie, len(self.groups), tokens, keys)

    def identifier(self, entry: int) -> str | None:
        data, bounds = self._identifiers
        return data[bounds[entry] : bounds[entry + 1]].tobytes().decode(errors="replace") or None

    def word_counts(self, words: Sequence[str]) -> Ints:
        """(words, 3) in how many terms each word occurs, is the last word, is the whole term."""
        found = self._vocabulary.find(*_spelt(tuple(words)).wholes)
        counts = np.zeros((len(words), 3), np.int32)
        counts[found != MISSING] = self._counts[found[found != MISSING]]
        return counts

    def to_arrays(self) -> dict[str, Any]:
        """JSON values and NumPy arrays, for `from_arrays`."""
        characters, starts, ends = packed(self._vocabulary.strings())
        return {
            "name": self.name,
            "groups": self.groups,
            "identifiers": self._identifiers[0],
            "identifier_bounds": self._identifiers[1],
            "words": characters,
            "word_bounds": bounds_of(ends - starts),
            "counts": self._counts,
            **self._trie._asdict(),
        }

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> Self:
        """Checks every index that a kernel will follow, since a model may come from anyone."""
        name, groups = stored.get("name"), stored.get("groups")
        _require(isinstance(groups, list) and all(type(s) is str for s in [name, *groups]), "names")
        identifiers = _ragged(stored, "identifiers", np.uint8, "identifier_bounds")
        characters, bounds = _ragged(stored, "words", np.uint32, "word_bounds")
        _require(_within(characters, 0x110000), "words")
        vocabulary = StringTable()
        vocabulary.add(characters, bounds[:-1], bounds[1:])
        counts = _array(stored, "counts", np.int32, 2)
        _require(len(vocabulary) == len(bounds) - 1, "words")
        _require(counts.shape == (len(vocabulary), 3) and _within(counts, 2**31), "counts")
        trie = Trie(*(_array(stored, field, np.int32) for field in Trie._fields))
        nodes, senses = len(trie.piece), len(trie.group)
        _require(
            len(vocabulary) <= nodes == len(trie.children) - 1 == len(trie.senses) - 1, "nodes"
        )
        _require(_rises(trie.children, len(vocabulary), nodes), "children")
        _require(_rises(trie.senses, 0, senses), "senses")
        _require(senses == len(trie.entry) == len(trie.capitals), "senses")
        _require(_within(trie.group, len(stored["groups"])), "group")
        _require(_within(trie.entry, len(identifiers[1]) - 1), "entry")
        return cls(stored["name"], list(stored["groups"]), identifiers, vocabulary, counts, trie)


def _require(sound: bool, part: str) -> None:
    if not sound:
        raise InputError(f"a stored lexicon is damaged ({part}); get a fresh copy or train again")


def _array(stored: Mapping[str, Any], name: str, dtype: type, dimensions: int = 1) -> Ints:
    array = stored.get(name)
    _require(
        isinstance(array, np.ndarray) and (array.dtype, array.ndim) == (dtype, dimensions), name
    )
    return np.require(stored[name], requirements=("C", "W", "A"))  # others would compile anew


def _ragged(stored: Mapping[str, Any], name: str, dtype: type, bounds: str) -> tuple[Ints, Ints]:
    data, cuts = _array(stored, name, dtype), _array(stored, bounds, np.int64)
    _require(_rises(cuts, 0, len(data)), bounds)
    return data, cuts


def _rises(bounds: Ints, first: int, last: int) -> bool:
    ends_fit = len(bounds) > 0 and bounds[0] == first and bounds[-1] == last
    return bool(ends_fit and (bounds[:-1] <= bounds[1:]).all())


def _within(values: Ints, limit: int) -> bool:
    return values.size == 0 or (int(values.min()) >= 0 and int(values.max()) < limit)
