"""The kinds of template. A saved model names its templates, so what one reads never changes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.features.batch import Batch, Words
from seqcrf.native.tables import Slices

CODE_BITS = 52  # an attribute's key is its slot's number, and then this many bits of code


STRING_BITS = CODE_BITS // 2  # of each of the two strings in a bigram's code
PLACES = ("first", "inside", "last", "whole")  # of a token in a phrase, in the order of BIES


def places(lengths: Ints) -> Ints:
    """The place of each token of phrases laid end to end: [3, 1] -> [0, 1, 2, 3]."""
    ends = lengths.cumsum()
    found = np.ones(lengths.sum(), np.int64)
    found[ends - lengths] = 0
    found[ends - 1] = 2 + (lengths == 1)
    return found


def subject_of(name: str) -> str:
    """What a set of centres sorts, by its template's name: "words1" for "words1/256"."""
    return name.partition("/")[0]


class Marks(NamedTuple):
    """Word owners[i] has the code codes[i]. A negative code is no mark.

    With `values`, each owner has every code instead: owners[i] has codes[c] at values[i, c].
    """

    codes: Ints | list[str] | Slices
    owners: Ints | None = None  # None: one code for each word, in order
    values: Floats | None = None


Describe = Callable[[int, list[str]], str]  # (code, the model's strings) -> readable value


def as_string(code: int, strings: list[str]) -> str:
    return strings[code]


def as_number(code: int, _: list[str]) -> str:
    return str(code)


def as_one_of(names: list[str]) -> Describe:
    return lambda code, _: names[code]


@dataclass(frozen=True)
class WordTemplate:
    read: Callable[[Words], Marks]
    describe: Describe = as_string
    private: bool = True  # whether a code tells of the word, so that a rare one is not kept

    @property
    def strings(self) -> int:
        """How many places in the model's strings a code is made of."""
        return int(self.describe is as_string)


@dataclass(frozen=True)
class TokenTemplate:
    read: Callable[[Batch], Ints | None]  # each token's code, negative for none; None if all are
    describe: Describe = as_number
    second_pass: bool = False  # whether it reads `batch.first_pass`
    private: bool = False  # as for a word template
    strings: int = 0


@dataclass(frozen=True)
class DenseTemplate:
    """Every token has each of the codes 0 to size - 1, at some value. It has no other view."""

    size: int
    read: Callable[[Batch], Floats]  # (tokens, size), in float32
    # From weights (size, labels), a function that gives read(batch) @ weights in less memory.
    weighted: Callable[[Floats], Callable[[Batch], Floats]]
    bytes_per_word: int  # that it keeps in the batch's word types
    describe: Describe = as_number
    private: bool = False
    strings: int = 0


Template = WordTemplate | TokenTemplate | DenseTemplate
