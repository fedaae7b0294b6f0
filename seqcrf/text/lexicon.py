"""Finding a lexicon's terms in text: for each group, the leftmost and longest in each sentence.

The work is split so that a tagger can cache the first half: `keys` looks at each word type once,
and `match` walks the trie over the keys of a batch's tokens.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from seqcrf.arrays import Ints, bounds_of, owners_of, ranges
from seqcrf.errors import InputError
from seqcrf.native.jit import inline, kernel
from seqcrf.native.tables import MISSING, StringTable, packed
from seqcrf.text.spelling import APOSTROPHES, MAX_PIECES, capitals_in, pieces_of
from seqcrf.text.tokeniser import Tokens
from seqcrf.text.trie import ANY_CASE, Trie, build

KEY_WIDTH = MAX_PIECES + 1  # a word's pieces, padded with _END, and then its number of capitals
_END = -2
_APOSTROPHES = tuple(map(ord, APOSTROPHES))
_S = tuple(b"sS")

Term = tuple[str, str, str, bool]  # text, group or "", identifier or "", whether a main name
Text = tuple[Ints, Ints, Ints]  # characters, and the tokens' starts and ends


_recent_pieces = lru_cache(1 << 14)(pieces_of)
_LONGEST_KEPT = 50


def _split(words: Sequence[str]) -> list[list[str]]:
    """Each lexicon asks twice about each new word, so the answers are kept for a while."""
    return [(_recent_pieces if len(word) <= _LONGEST_KEPT else pieces_of)(word) for word in words]


class Matches(NamedTuple):
    """Half-open token ranges, in order of their first token."""

    first: Ints
    last: Ints
    group: Ints  # places in `Lexicon.groups`
    entry: Ints  # for `Lexicon.identifier`


@inline
def _is_silent(text: Text, keys: Ints, token: int) -> bool:
    """Whether a token is a hyphen, an apostrophe, or the s of a possessive."""
    if keys[token, 0] == _END:
        return True
    if token == 0 or keys[token - 1, 0] != _END:
        return False
    characters, starts, ends = text
    is_s = ends[token] - starts[token] == 1 and characters[starts[token]] in _S
    return is_s and characters[ends[token - 1] - 1] in _APOSTROPHES


@inline
def _child(trie: Trie, node: int, piece: int) -> int:
    """Binary search among a node's children."""
    at = np.int64(trie.children[node])
    count = trie.children[node + 1] - at
    if count == 0 or piece == MISSING:
        return MISSING
    while count > 1:
        half = count >> 1
        at += half * (trie.piece[np.uint64(at + half)] <= piece)
        count -= half
    return at if trie.piece[at] == piece else MISSING  # type: ignore[return-value]


@inline
def _follow(trie: Trie, node: int, keys: Ints, token: int, column: int) -> int:
    """The node that a token's pieces, from `column` on, lead to."""
    while node != MISSING and column < MAX_PIECES and keys[token, column] != _END:
        node = _child(trie, node, keys[token, column])
        column += 1
    return node


@kernel
def _match(trie: Trie, text: Text, sentences: Ints, keys: Ints, latest: Ints, out: Ints) -> int:
    """How many matches went in `out`, or -1 if it is too short. latest[g] is group g's last."""
    count = 0
    for sentence in range(len(sentences) - 1):
        limit = sentences[sentence + 1]
        for first in range(sentences[sentence], limit):
            if not 0 <= keys[first, 0] < len(trie.piece) or _is_silent(text, keys, first):
                continue
            node, token, capitals = _follow(trie, keys[first, 0], keys, first, 1), first, 0
            while node != MISSING:
                capitals += keys[token, MAX_PIECES]
                token += 1
                for sense in range(trie.senses[node], trie.senses[node + 1]):
                    if trie.capitals[sense] != ANY_CASE and trie.capitals[sense] != capitals:
                        continue
                    group = trie.group[sense]
                    at = latest[group]
                    if at == MISSING or out[1, at] <= first:
                        if count == out.shape[1]:
                            return -1
                        at = latest[group] = count
                        count += 1
                    elif out[0, at] < first or out[1, at] == token:
                        continue  # inside an earlier match, or no longer than a preferred one
                    out[0, at], out[1, at] = first, token
                    out[2, at], out[3, at] = group, trie.entry[sense]
                while token < limit and _is_silent(text, keys, token):
                    token += 1
                node = _follow(trie, node, keys, token, 0) if token < limit else MISSING
    return count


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
        split = _split(words)
        lengths = np.fromiter(map(len, split), np.int64, len(words))
        keys = np.full((len(words), KEY_WIDTH), _END, np.int32)
        found = self._vocabulary.find(*packed([piece for each in split for piece in each]))
        keys[owners_of(bounds_of(lengths)), ranges(np.zeros_like(lengths), lengths)] = found
        keys[:, MAX_PIECES] = list(map(capitals_in, words))
        return keys

    def match(self, tokens: Tokens, keys: Ints) -> Matches:
        """`keys` has a row for each token, from this lexicon's `keys`."""
        keys = np.ascontiguousarray(keys, np.int32)
        if keys.shape != (len(tokens), KEY_WIDTH):
            raise ValueError(f"keys of shape {keys.shape} do not fit {len(tokens)} tokens")
        text = (tokens.characters, tokens.starts, tokens.ends)
        count, room = -1, len(tokens) * min(len(self.groups), 2)
        while count < 0:
            out, latest = np.empty((4, room), np.int64), np.full(len(self.groups), MISSING)
            count = _match(self._trie, text, tokens.sentences, keys, latest, out)
            room *= 4
        return Matches(*out[:, :count])

    def identifier(self, entry: int) -> str | None:
        data, bounds = self._identifiers
        return data[bounds[entry] : bounds[entry + 1]].tobytes().decode(errors="replace") or None

    def word_counts(self, words: Sequence[str]) -> Ints:
        """(words, 3) in how many terms each word occurs, is the last word, is the whole term."""
        found = self._vocabulary.find(*packed(list(map(" ".join, _split(words)))))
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
