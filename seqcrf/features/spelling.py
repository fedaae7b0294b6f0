"""Templates that read a word's own characters."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import chain

import numpy as np

from seqcrf.features.templates import Marks, Template, WordTemplate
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


def _outline(word: str) -> str:
    return word[:LONGEST_WORD].translate(_SHAPES)


@lru_cache(4096)
def _facts(outline: str) -> tuple[str, str, tuple[str, ...]]:
    """Few outlines serve many words, so the regular expressions seldom run."""
    found = tuple(name for name, search in _SHAPE_PATTERNS.items() if search(outline))
    return _LONG_RUNS.sub(r"\1\1\1\1", outline), _RUNS.sub(r"\1", outline), found


def shape(word: str) -> str:
    """Leukaemia -> Aaaaa, BRCA1 -> AAAA0"""
    return _facts(_outline(word))[0]


def brief_shape(word: str) -> str:
    """Leukaemia -> Aa, BRCA1 -> A0"""
    return _facts(_outline(word))[1]


def patterns(word: str) -> tuple[str, ...]:
    found = _facts(_outline(word))[2]
    return (*found, _KINDS[word]) if word in _KINDS else found


def _several(lists: list[tuple[str, ...]]) -> Marks:
    counts = np.fromiter(map(len, lists), np.int64, len(lists))
    return Marks(list(chain.from_iterable(lists)), np.arange(len(lists)).repeat(counts))


def _of_word(form: Callable[[str], str]) -> WordTemplate:
    return WordTemplate(lambda words, _: Marks(list(map(form, words))))


def _affix(part: slice) -> WordTemplate:
    return WordTemplate(lambda _, folded: Marks([word[part] for word in folded]))


def _ngrams(n: int) -> WordTemplate:
    def read(_: list[str], folded: list[str]) -> Marks:
        words = [word[:LONGEST_WORD] for word in folded]
        counts = np.fromiter(map(len, words), np.int64, len(words)) - (n - 1)
        grams = [word[at : at + n] for word in words for at in range(len(word) - n + 1)]
        return Marks(grams, np.arange(len(words)).repeat(counts.clip(0)))

    return WordTemplate(read)


TEMPLATES: dict[str, Template] = {
    "bias": WordTemplate(lambda words, _: Marks([""] * len(words))),
    "cased": WordTemplate(lambda words, _: Marks(words)),
    "word": WordTemplate(lambda _, folded: Marks(folded)),
    "stem": WordTemplate(lambda _, folded: Marks(list(map(stem, folded)))),
    "shape": _of_word(shape),
    "brief shape": _of_word(brief_shape),
    "pattern": WordTemplate(lambda words, _: _several(list(map(patterns, words)))),
    **{f"prefix{n}": _affix(slice(n)) for n in range(1, 6)},
    **{f"suffix{n}": _affix(slice(-n, None)) for n in range(1, 6)},
    **{f"{n}-gram": _ngrams(n) for n in (2, 3, 4, 5)},
}
