"""Templates that read a word's own characters."""

import re
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import ranges
from seqcrf.features.batch import Words
from seqcrf.features.templates import Marks, Template, WordTemplate
from seqcrf.native.tables import Slices
from seqcrf.text.stemmer import stem

LONGEST_WORD = 60  # characters of a word that shapes and n-grams look at


class _Shapes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isalpha():
            return "A" if character.isupper() else "a"
        return "0" if character.isnumeric() else character


_SHAPES = _Shapes({code: _Shapes()[code] for code in range(128)})
_LONG_RUNS = re.compile(r"(.)\1{4,}")
_RUNS = re.compile(r"(.)\1+")
_SHAPE_PATTERNS = {
    name: re.compile(pattern).search
    for name, pattern in {
        "initial capital": r"^A",
        "all capitals": r"^A[^a]*$",
        "inner capital": r".A",
        "mixed case": r"a.*A|A.*A.*a",
        "all lower case": r"^a+$",
        "one character": r"^.$",
        "has a digit": r"0",
        "number": r"^0[0.,]*$",
        "letters and digits": r"[Aa].*0|0.*[Aa]",
        "has a hyphen": r"-",
        "punctuation": r"^[.,;:!?'\"()\[\]{}-]+$",
        "symbol": r"[^Aa0.,;:!?'\"()\[\]{}-]",
    }.items()
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu sigma tau omega"
_ROMAN = "I II III IV V VI VII VIII IX X XI XII XIII"
_KINDS = {
    **dict.fromkeys([*_GREEK.split(), *map(chr, range(ord("α"), ord("ω") + 1))], "Greek letter"),
    **dict.fromkeys(_ROMAN.split(), "Roman numeral"),
}


class Looks(NamedTuple):
    shape: str  # Leukaemia -> Aaaaa, BRCA1 -> AAAA0
    brief_shape: str  # Leukaemia -> Aa, BRCA1 -> A0
    patterns: tuple[str, ...]


@lru_cache(4096)
def _looks_of(outline: str) -> Looks:
    """Few outlines serve many words, so the regular expressions seldom run."""
    found = tuple(name for name, search in _SHAPE_PATTERNS.items() if search(outline))
    return Looks(_LONG_RUNS.sub(r"\1\1\1\1", outline), _RUNS.sub(r"\1", outline), found)


def looks(word: str) -> Looks:
    found = _looks_of(word[:LONGEST_WORD].translate(_SHAPES))
    return found._replace(patterns=(*found.patterns, _KINDS[word])) if word in _KINDS else found


def _all_looks(words: Words) -> list[Looks]:
    return list(map(looks, words.written))


def _patterns(words: Words) -> Marks:
    lists = [each.patterns for each in words.once(_all_looks)]
    counts = np.fromiter(map(len, lists), np.int64, len(lists))
    return Marks(list(chain.from_iterable(lists)), np.arange(len(lists)).repeat(counts))


def _prefixes(n: int, words: Words) -> Marks:
    characters, starts, ends = words.slices
    return Marks(Slices(characters, starts, np.minimum(starts + n, ends)))


def _suffixes(n: int, words: Words) -> Marks:
    characters, starts, ends = words.slices
    return Marks(Slices(characters, np.maximum(ends - n, starts), ends))


def _ngrams(n: int, words: Words) -> Marks:
    characters, starts, ends = words.slices
    counts = np.maximum(np.minimum(ends - starts, LONGEST_WORD) - (n - 1), 0)
    firsts = ranges(starts, counts)
    return Marks(Slices(characters, firsts, firsts + n), np.arange(len(starts)).repeat(counts))


TEMPLATES: dict[str, Template] = {
    "bias": WordTemplate(partial(_prefixes, 0), private=False),
    "word": WordTemplate(lambda words: Marks(words.slices)),
    "stem": WordTemplate(lambda words: Marks(list(map(stem, words.folded)))),
    "shape": WordTemplate(lambda words: Marks([each.shape for each in words.once(_all_looks)])),
    "brief shape": WordTemplate(
        lambda words: Marks([each.brief_shape for each in words.once(_all_looks)])
    ),
    "pattern": WordTemplate(_patterns, private=False),
    **{f"prefix{n}": WordTemplate(partial(_prefixes, n)) for n in (2, 3, 4)},
    **{f"suffix{n}": WordTemplate(partial(_suffixes, n)) for n in (2, 3, 4, 5)},
    **{f"{n}-gram": WordTemplate(partial(_ngrams, n)) for n in (3, 4)},
}
