"""Text to tokens and sentences, as offsets into the untouched text.

A token is a run of letters and digits, or any other visible character by itself; combining marks
stay with what they follow. A full stop between digits stays inside its number (2.5mg).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.base.errors import InputError
from seqcrf.native.inputs import joined
from seqcrf.native.jit import kernel
from seqcrf.native.tables import code_points
from seqcrf.text.characters import DIGIT, MARK, NEWLINE, classes_of
from seqcrf.text.sentences import sentence_starts

_FULL_STOP = ord(".")
# Of the rules for sentences, capitals and abbreviations. A model keeps those of its training.
EDITION = 2


@dataclass(slots=True)
class Tokens:
    """The tokens of several texts, laid end to end with a line break after each."""

    text: str
    characters: Ints  # the code points of `text`
    origins: Ints  # (documents + 1,) where each document starts in `text`
    starts: Ints  # (tokens,) offsets in `text`
    ends: Ints
    sentences: Ints  # (sentences + 1,) the first token of each sentence
    documents: Ints  # (documents + 1,) the first token of each document
    edition: int = EDITION
    typed: Ints | None = None  # the characters as typed, if `characters` have lost some capitals

    def __len__(self) -> int:
        return len(self.starts)

    def words(self) -> list[str]:
        return list(
            map(self.text.__getitem__, map(slice, self.starts.tolist(), self.ends.tolist()))
        )


@kernel
def _find_tokens(characters: Ints, classes: Ints, joiners: Ints, starts: Ints, ends: Ints) -> int:
    """The text ends in a line break, so looking one past a visible character is safe."""
    count = at = 0
    while at < len(characters):
        first = classes[at]
        at += 1
        if first <= NEWLINE:
            continue
        starts[count] = at - 1
        while classes[at] == MARK:
            at += 1
        while first >= DIGIT:
            while classes[at] >= MARK:
                at += 1
            if classes[at] <= NEWLINE or classes[at + 1] < DIGIT:
                break
            joins = characters[at] == _FULL_STOP and classes[at - 1] == classes[at + 1] == DIGIT
            for joiner in joiners:
                joins |= characters[at] == joiner
            if not joins:
                break
            at += 1
        ends[count] = at
        count += 1
    return count


@dataclass(frozen=True)
class Tokeniser:
    joiners: str = ""  # characters that stay inside a word, as "-" in IL-2
    edition: int = EDITION

    def __post_init__(self) -> None:
        if not isinstance(self.joiners, str):
            raise InputError(f"joiners is {self.joiners!r:.40}; give them as one string, as '-/'")

    @cached_property
    def _joiners(self) -> Ints:
        return code_points(self.joiners)

    def split(self, texts: Sequence[str]) -> Tokens:
        text = joined(texts, "texts", "\n") + "\n" * (len(texts) > 0)
        characters = code_points(text)
        classes = classes_of(characters)
        origins = np.array([0, *accumulate([len(each) + 1 for each in texts])], np.int64)
        starts, ends = np.empty(len(text), np.int64), np.empty(len(text), np.int64)
        count = _find_tokens(characters, classes, self._joiners, starts, ends)
        starts, ends = starts[:count].copy(), ends[:count].copy()
        documents = starts.searchsorted(origins)
        sentences = sentence_starts(characters, classes, starts, ends, documents, self.edition > 1)
        return Tokens(text, characters, origins, starts, ends, sentences, documents, self.edition)

    def sentences(self, text: str) -> list[list[tuple[int, int]]]:
        """The (start, end) of each token, sentence by sentence."""
        tokens = self.split([text])
        offsets = list(zip(tokens.starts.tolist(), tokens.ends.tolist(), strict=True))
        bounds = tokens.sentences.tolist()
        return list(map(offsets.__getitem__, map(slice, bounds, bounds[1:])))
