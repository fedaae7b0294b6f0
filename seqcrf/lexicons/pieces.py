"""Each piece of a word in its plain form: without a prefix, singular, American, in Latin letters.

The rules are compiled, since every new word passes through them. `reference.variants` states them
as regular expressions.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.native.jit import inline, kernel
from seqcrf.native.tables import Slices, code_points

MAX_PIECES = 7  # a word with more is one piece
PREFIXES = ("non", "anti", "pre", "post")  # written with or without a hyphen
SHORTEST_AFTER_PREFIX = 5

# (ending, replacement, the shortest piece that it applies to). The first that fits is used.
PLURALS = (
    ("ss", "ss", 0),
    ("itides", "itis", 0),
    ("omata", "oma", 8),
    ("oses", "osis", 8),
    ("yses", "ysis", 0),
    ("stases", "stasis", 0),
    ("iases", "iasis", 7),
    ("is", "is", 5),
    ("auses", "ause", 0),
    ("uses", "i", 7),  # fetus and fetuses, like embolus, meet at the Latin plural
    ("us", "i", 5),
    ("ies", "y", 5),
    ("aches", "ache", 0),
    ("ches", "ch", 0),
    ("shes", "sh", 0),
    ("sses", "ss", 0),
    ("xes", "x", 0),
    ("ae", "a", 5),
    ("s", "", 4),
)

# (spelling, a replacement that is no longer, the fewest characters that must follow it)
AT_END = -1
BRITISH = (
    ("ae", "e", 2),
    ("oe", "e", 1),
    ("our", "or", AT_END),
    ("tre", "ter", AT_END),
    ("sulph", "sulf", 0),
    ("leuc", "leuk", 0),
    ("isation", "ization", 0),
    ("ised", "ized", AT_END),
)
SHORTEST_BRITISH = 6  # tumour, oedema; but not hour or poet

GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "κ": "kappa"}

_LONGEST = 7  # of the strings above
_OLD, _NEW, _LIMIT = 0, _LONGEST + 1, 2 * (_LONGEST + 1)
_SPACE, _LINE_END = b" \n"


def _table(rules: Iterable[tuple[str, str, int]]) -> Ints:
    """A row for each rule. Columns _OLD and _NEW hold a string's length, and its letters follow."""

    def cells(string: str) -> list[int]:
        return [len(string), *map(ord, string.ljust(_LONGEST))]

    return np.array([[*cells(old), *cells(new), limit] for old, new, limit in rules], np.int32)


_PREFIXES = _table((prefix, prefix, SHORTEST_AFTER_PREFIX) for prefix in PREFIXES)
_PLURALS, _BRITISH = _table(PLURALS), _table(BRITISH)
_GREEK = _table((letter, name, 0) for letter, name in GREEK.items())


class Pieces(NamedTuple):
    each: Slices  # of all the words, end to end
    counts: Ints  # of each word's pieces
    wholes: Slices  # each word's pieces, joined by spaces


@inline
def _stands_at(rule: Ints, text: Ints, at: int, end: int) -> bool:
    if at + rule[_OLD] > end:
        return False
    same = 0
    while same < rule[_OLD] and text[at + same] == rule[_OLD + 1 + same]:
        same += 1
    return bool(same == rule[_OLD])


@inline
def _put(rule: Ints, text: Ints, at: int) -> int:
    """Write a rule's replacement, and return its end."""
    for i in range(rule[_NEW]):
        text[at + i] = rule[_NEW + 1 + i]
    return at + rule[_NEW]


@kernel
def _make_plain(text: Ints, start: int, end: int) -> int:
    """Respell a piece in place, and return its new end."""
    for rule in _PLURALS:
        at = end - rule[_OLD]
        if end - start >= max(rule[_LIMIT], rule[_OLD]) and _stands_at(rule, text, at, end):
            end = _put(rule, text, at)
            break
    if end - start >= SHORTEST_BRITISH:
        at = kept = start
        while at < end:
            for rule in _BRITISH:
                if text[at] == rule[_OLD + 1] and _stands_at(rule, text, at, end):
                    after = end - at - rule[_OLD]
                    if after == 0 if rule[_LIMIT] == AT_END else after >= rule[_LIMIT]:
                        at, kept = end - after, _put(rule, text, kept)
                        break
            else:
                text[kept] = text[at]
                at, kept = at + 1, kept + 1
        end = kept
    for rule in _GREEK:
        if end - start == 1 and text[start] == rule[_OLD + 1]:
            return _put(rule, text, start)
    return end


@kernel
def _respell(text: Ints, out: Ints, bounds: Ints, firsts: Ints) -> int:
    """Piece p goes to out[bounds[p]:bounds[p + 1] - 1], and a space after it. Word w's first piece
    is firsts[w]. Returns the number of pieces."""
    at = size = count = bounds[0] = firsts[0] = 0
    for word in range(len(firsts) - 1):
        while text[at] != _LINE_END:
            end = at
            while text[end] != _SPACE and text[end] != _LINE_END:
                end += 1
            for rule in _PREFIXES:
                if _stands_at(rule, text, at, end - rule[_LIMIT]):
                    at, size, count = at + rule[_OLD], _put(rule, out, size) + 1, count + 1
                    out[size - 1], bounds[count] = _SPACE, size
                    break
            for i in range(end - at):
                out[size + i] = text[at + i]
            size, count = _make_plain(out, size, size + end - at) + 1, count + 1
            out[size - 1], bounds[count] = _SPACE, size
            at = end + (text[end] == _SPACE)
        if count - firsts[word] > MAX_PIECES:
            count, kept = firsts[word] + 1, bounds[firsts[word]]
            for i in range(kept, size):
                out[kept] = out[i]
                kept += out[i] != _SPACE
            out[kept] = _SPACE
            size = bounds[count] = kept + 1
        at, firsts[word + 1] = at + 1, count
    return count


def plain_pieces(words: list[str]) -> Pieces:
    """Each word comes as its pieces with one space between them."""
    text = code_points("\n".join([*words, ""]))
    out = np.empty(len(text) * (_LONGEST + 1) // 2, np.uint32)  # at worst, all are like ε
    bounds, firsts = np.empty(len(text) + 1, np.int64), np.empty(len(words) + 1, np.int64)
    bounds = bounds[: _respell(text, out, bounds, firsts) + 1]
    starts = bounds[firsts]
    wholes = Slices(out, starts[:-1], np.maximum(starts[1:] - 1, starts[:-1]))
    return Pieces(Slices(out, bounds[:-1], bounds[1:] - 1), firsts[1:] - firsts[:-1], wholes)
