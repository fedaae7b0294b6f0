"""A batch as one row of symbols: its words, with the breaks of sentences and lines between them.

Place 2t is the gap before token t, and place 2t + 1 is the token. The stream holds every place but
the gaps with no break and the words that the cue file skips.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.features.batch import Batch

# Symbols. The words of the cue file follow these.
SKIPPED, OTHER_WORD, SENTENCE, LINE, PARAGRAPH, COLON = range(-1, 5)
SMALL, TITLE, CAPITALS = range(3)
_WRAPPED_LINE = 40  # characters: a shorter line was ended on purpose
_PADDING = 2


class Stream(NamedTuple):
    symbols: Ints  # ends in a PARAGRAPH and _PADDING other words, so that walks need no bounds
    places: Ints

    def tokens_of(self, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        """Ranges of symbols as ranges of tokens. A break alone is an empty range."""
        return self.places.take(start) >> 1, (self.places.take(end - 1) + 1) >> 1


def letter_cases(words: list[str]) -> Ints:
    cases = [(word[0].isupper()) + (len(word) > 1 and word.isupper()) for word in words]
    return np.array(cases, np.int8)


def stream_of(batch: Batch, symbols_of: Callable[[list[str]], Ints]) -> Stream:
    tokens = batch.tokens
    row = np.full(2 * len(batch) + 1 + _PADDING, SKIPPED, np.int32)
    row[1:-_PADDING:2] = batch.per_token(symbols_of)
    row[-_PADDING:] = OTHER_WORD
    gaps = row[::2]
    gaps[tokens.sentences] = SENTENCE
    ends = (tokens.characters == ord("\n")).nonzero()[0]
    if len(ends) >= len(tokens.documents) and len(batch):  # more than one after each document
        opening = tokens.starts.searchsorted(ends)
        cases = batch.types.column(letter_cases)[batch.words.take(opening, mode="clip")]
        short = np.diff(ends, prepend=-1) <= _WRAPPED_LINE
        gaps[opening[short | (cases == TITLE) | (gaps[opening] == SENTENCE)]] = LINE
        gaps[opening[1:][opening[1:] == opening[:-1]]] = PARAGRAPH
    gaps[tokens.documents] = PARAGRAPH
    (places,) = (row != SKIPPED).nonzero()
    return Stream(row.take(places), places)
