"""Tokens and sentences, by regular expressions over a letter for each character's class.

A a 0   a capital, another letter, a digit       ~   a combining mark
. ( )   a stop, an opener, a closer              -   a bullet
n _     a line break, other white space          ?   any other symbol
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from seqcrf.reference.sentences import Token, sentence_starts


class Tokens(NamedTuple):
    """Of some texts laid end to end, with a line break after each."""

    text: str
    origins: ndarray  # where each text starts
    starts: ndarray
    ends: ndarray
    sentences: ndarray  # the first token of each, and then the number of tokens
    documents: ndarray  # the same, for each text

    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in zip(self.starts, self.ends, strict=True)]


def class_of(c: str) -> str:
    category = unicodedata.category(c)
    rules = [
        ("n", c in "\n\r\v\f\x85\u2028\u2029"),
        ("_", c.isspace() or category == "Cc" or c in "\u200b\ufeff"),
        ("~", category[0] == "M" or category == "Cf" or "\U0001f3fb" <= c <= "\U0001f3ff"),
        ("0", category[0] == "N"),
        ("?", category == "Lo" and unicodedata.east_asian_width(c) == "W"),  # as in Chinese
        ("A", category in ("Lu", "Lt")),
        ("a", category[0] == "L"),
        (".", c in ".?!。？！"),
        ("-", c in "-*•·‣▪◦●○–—#>"),
        (")", category in ("Pe", "Pf") or c in "\"'"),
        ("(", category in ("Ps", "Pi")),
    ]
    return next((letter for letter, applies in rules if applies), "?")


def tokens_of(text: str, joiners: str) -> list[Token]:
    """A run of letters and digits, or any other visible character, with its combining marks."""
    letters = {c: class_of(c) for c in set(text)}
    classes = "".join(letters[c] for c in text)

    def joins(at: int) -> bool:
        decimal = text[at] == "." and at > 0 and classes[at - 1 : at + 2] == "0.0"
        return decimal or (text[at] in joiners and classes[at] not in "n_~Aa0")

    joined = "".join("+" if joins(at) else each for at, each in enumerate(classes))
    tokens: list[Token] = []
    for found in re.finditer(r"[Aa0](?:[Aa0~]|\+[Aa0])*|[^n_]~*", joined):
        (start, end), after = found.span(), tokens[-1].end if tokens else 0
        breaks = classes.count("n", after, start) - text.count("\r\n", after, start)
        tokens.append(Token(text[start:end], classes[start:end], start, end, breaks))
    return tokens


def split(texts: Sequence[str], joiners: str = "") -> Tokens:
    """As `Tokeniser(joiners).split(texts)`."""
    origins, documents = np.cumsum([0] + [len(text) + 1 for text in texts]), [0]
    starts, ends, sentences = [], [], []
    for origin, text in zip(origins, texts, strict=False):
        tokens = tokens_of(text, joiners)
        sentences += [documents[-1] + first for first in sentence_starts(text, tokens)]
        starts += [origin + token.start for token in tokens]
        ends += [origin + token.end for token in tokens]
        documents.append(len(starts))
    arrays = (np.array(each, int) for each in (starts, ends, [*sentences, len(starts)], documents))
    return Tokens("\n".join([*texts, ""]), origins, *arrays)
