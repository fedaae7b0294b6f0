"""Text typed in capitals, where they mark nothing, is read in small letters."""

import re
from collections.abc import Sequence

import numpy as np

from seqcrf.base.arrays import Bools, Ints, ranges
from seqcrf.text.characters import LOWER, UPPER, classes_of
from seqcrf.text.document import Document
from seqcrf.text.tokeniser import Tokens

_SHOUTED = 3  # words in capitals for each other word
_LONG_WORD = 6  # letters; few acronyms have so many, so "CHF, COPD" alone stays as it is
_LONGEST_HEADING = 20  # tokens, in the first edition
_SHORT_TEXT = 1000  # characters
_LONG_ENDING = re.compile(rf"[^\0-@\[-~](?<=\S{{{_LONG_WORD}}})")  # A to Z, or anything past ASCII


def lowered(characters: Ints) -> Ints:
    """Each character in lower case, unless that takes more than one."""
    small = np.where(characters - np.uint32(ord("A")) < 26, characters + np.uint32(32), characters)
    for code in set(characters[characters > 127].tolist()):
        if len(letter := chr(code).lower()) == 1 and ord(letter) != code:
            small[characters == code] = ord(letter)
    return small


def shouted(tokens: Tokens) -> Ints:
    """The tokens of each sentence, and of each document, that is mostly in capitals."""
    last = classes_of(tokens.characters[tokens.ends - 1])
    upper = last == UPPER
    long = upper & (tokens.ends - tokens.starts >= _LONG_WORD)
    if not long.any():
        return tokens.starts[:0]
    sums = np.zeros((3, len(tokens) + 1), np.int64)
    np.cumsum([long, upper, last == LOWER], axis=1, out=sums[:, 1:])

    def within(bounds: Ints) -> Bools:
        longs, uppers, lowers = np.diff(sums[:, bounds])
        return ((longs > 0) & (uppers > 1) & (uppers >= _SHOUTED * lowers)).repeat(np.diff(bounds))

    return (within(tokens.sentences) | within(tokens.documents)).nonzero()[0]


def _is_surely_quiet(documents: Sequence[Document]) -> bool:
    """In one short text, a search rules out a long word in capitals sooner than arrays do."""
    if len(documents) != 1 or documents[0].sentences or len(documents[0].text) > _SHORT_TEXT:
        return False
    return not _LONG_ENDING.search(documents[0].text)


def lower_shouted(documents: Sequence[Document], tokens: Tokens) -> None:
    """Change the tokens' `characters`. Their text and offsets stay as they are."""
    if tokens.edition == 1:
        for at, document in enumerate(documents):
            if document.text.isupper() and np.ptp(tokens.documents[at : at + 2]) > _LONGEST_HEADING:
                own = tokens.characters[tokens.origins[at] : tokens.origins[at + 1]]
                own[(own >= ord("A")) & (own <= ord("Z"))] += ord("a") - ord("A")
    elif not _is_surely_quiet(documents) and len(loud := shouted(tokens)):
        places = ranges(tokens.starts[loud], tokens.ends[loud] - tokens.starts[loud])
        tokens.typed = tokens.characters.copy()
        tokens.characters[places] = lowered(tokens.characters[places])
