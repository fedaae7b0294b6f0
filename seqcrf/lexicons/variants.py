"""The spellings that lexicon matching treats as one. Terms and text pass through the same rules."""

import re
import unicodedata
from collections.abc import Sequence

from seqcrf.lexicons.pieces import Pieces, plain_pieces
from seqcrf.text.normalise import fold

APOSTROPHES = "'’"

_POSSESSIVE = re.compile(rf"[{APOSTROPHES}] ?[sS]\b")
_IGNORED = re.compile(rf"[-‐‑‒–—−_{APOSTROPHES}]")
_ACCENT = re.compile("[\u0300-\u036f\u00ad]")  # and the soft hyphen
_INVERSION = re.compile(r",\s+")
_PIECE = re.compile(r"[^\W\d]+|\d+|\S")


def without_possessives(text: str) -> str:
    return _POSSESSIVE.sub("", text)


def cut(word: str) -> str:
    """A word's pieces, between spaces: "SCA1" and "Sca-1" are both "sca 1"; a hyphen is nothing."""
    if word[-1:] == "s" and len(word) > 2 and word[-3:-1].isupper():  # MIs, but not MIS
        word = word[:-1]
    word = fold(word)
    if not (word.isascii() and word.isalnum()):
        word = _ACCENT.sub("", unicodedata.normalize("NFD", without_possessives(word)))
        word = _IGNORED.sub(" ", word)
    return word if word.isalpha() or word.isdecimal() else " ".join(_PIECE.findall(word))


def spell(words: Sequence[str]) -> tuple[Pieces, list[int]]:
    """What the words are matched as, and how many capitals each has."""
    # Most words are their own only piece, and the call would cost more than all the rest.
    parted = [w if w.islower() and w.isalpha() and w.isascii() else cut(w) for w in words]
    capitals = [0 if word.islower() else sum(map(str.isupper, word)) for word in words]
    return plain_pieces(parted), capitals


def word_orders(term: str) -> list[str]:
    """A term in its natural order first: "Anemia, Hemolytic" is "Hemolytic Anemia"."""
    parts = _INVERSION.split(term) if "," in term else [term]
    return parts if len(parts) == 1 else [" ".join(reversed(parts)), term, " ".join(parts)]
