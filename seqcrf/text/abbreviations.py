"""Abbreviations that a text defines, as "cystic fibrosis (CF)" or "CF (cystic fibrosis)".

Schwartz and Hearst, "A simple algorithm for identifying abbreviation definitions in biomedical
text", PSB 2003. A short form has at most two words and 2 to 10 characters, starts with a letter or
digit and holds a letter. Its n letters and digits must occur in order in the long form, the first
at the start of a token. The long form is the shortest that does so, in at most min(n + 5, 2n)
words.

Departures:
- square brackets count too, a space must precede them, and their content ends at ";" or ", ";
- a long form crosses no semicolon and no unpaired bracket, and is at least 2 letters the longer;
- a long form holds no acronym in brackets, which rules out "unit (RU) dose (UD)";
- the first word of a two-word short form holds a capital, which rules out "(type II)";
- a short form before its brackets holds two capitals, and its long form fills the brackets;
- failing that, capitals may be the initials in another order: "type 2 diabetes (DT2)".
"""

import re
from functools import partial

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.native.jit import inline, kernel
from seqcrf.text.characters import DIGIT, LOWER, NEWLINE, UPPER, classes_of
from seqcrf.text.tokeniser import Tokens

MAX_SHORT = 10  # characters
MAX_LONG = 40  # tokens
_ROUND, _SQUARE, _ROUND_END, _SQUARE_END, _SEMICOLON, _COMMA = b"([)];,"

_ACRONYM = re.compile(r" [(\[][A-Z]{2,}[)\]]")

Text = tuple[Ints, Ints, Ints, Ints]  # characters, their classes, and the tokens' starts and ends


@inline
def _opens(character: int) -> bool:
    return character in (_ROUND, _SQUARE)


@inline
def _closes(character: int) -> bool:
    return character in (_ROUND_END, _SQUARE_END)


@inline
def _inside_end(characters: Ints, starts: Ints, ends: Ints, first: int, limit: int) -> int:
    """The token that ends what is in brackets from token `first` on, or `first` if none does."""
    for token in range(first, limit):
        character = characters[starts[token]]
        if _opens(character):
            break
        if _closes(character) or character == _SEMICOLON:
            return token
        if character == _COMMA and token + 1 < limit and starts[token + 1] > ends[token]:
            return token
    return first


@inline
def _lower(character: int) -> int:
    """Lower case for ASCII. Other letters must match as they stand."""
    return character + 32 * (65 <= character <= 90)


@inline
def _short_size(characters: Ints, classes: Ints, start: int, end: int) -> tuple[int, int]:
    """How many letters and digits, and how many capitals: (0, 0) if this is no short form."""
    if end - start > MAX_SHORT or classes[start] < DIGIT:
        return 0, 0
    n = letters = capitals = gaps = 0
    for at in range(start, end):
        n += classes[at] >= DIGIT
        letters += classes[at] >= LOWER
        capitals += classes[at] == UPPER
        if classes[at] <= NEWLINE < classes[at - 1]:
            gaps += 1 if capitals else 2
    return (n, capitals) if n >= 2 and letters and gaps <= 1 else (0, 0)


@kernel
def _in_order(text: Text, start: int, end: int, n: int, earliest: int, last: int) -> int:
    """Where the long form of characters[start:end] starts in tokens earliest..last, or -1."""
    characters, classes, starts, ends = text
    wanted, words, depth, length = end - 1, 0, 0, 0
    for token in range(last - 1, earliest - 1, -1):
        character = characters[starts[token]]
        words += token == last - 1 or ends[token] < starts[token + 1]
        depth += _closes(character) - _opens(character)
        if words > min(n + 5, 2 * n) or depth < 0 or character == _SEMICOLON:
            break
        for at in range(ends[token] - 1, starts[token] - 1, -1):
            while classes[wanted] < DIGIT:
                wanted -= 1
            length += classes[at] >= DIGIT
            if _lower(characters[at]) == _lower(characters[wanted]):
                if wanted > start:
                    wanted -= 1
                elif at == starts[token]:
                    return token if depth == 0 and length >= n + 2 else -1
    return -1


@inline
def _are_initials(text: Text, start: int, end: int, first: int) -> bool:
    """Whether characters[start:end] are, in any order, the initials of tokens from `first` on."""
    characters, classes, starts, _ = text
    for at in range(start, end):
        if classes[at] not in (UPPER, DIGIT):
            return False
        surplus = 0
        for i in range(end - start):
            surplus += characters[start + i] == characters[at]
            surplus -= _lower(characters[starts[first + i]]) == _lower(characters[at])
        if surplus:
            return False
    return True


@inline
def _definition(text: Text, earliest: int, bracket: int, last: int) -> tuple[int, int, int, int]:
    """The row for the brackets around tokens bracket + 1..last. Its third value is -1 if none."""
    characters, classes, starts, ends = text
    first = bracket + 1
    start, end = starts[first], ends[last - 1]
    n, _ = _short_size(characters, classes, start, end)
    if n:
        found = _in_order(text, start, end, n, earliest, bracket)
        if found >= 0:
            return first, last, found, bracket
        if (
            n == end - start
            and bracket - n >= earliest
            and _are_initials(text, start, end, bracket - n)
        ):
            return first, last, bracket - n, bracket
    word = bracket - 1
    while word > earliest and ends[word - 1] == starts[word]:
        word -= 1
    start, end = starts[word], ends[bracket - 1]
    n, capitals = _short_size(characters, classes, start, end)
    fills = capitals >= 2 and _in_order(text, start, end, n, first, last) == first
    return word, bracket, first if fills else -1, last


@kernel
def _find(text: Text, sentences: Ints, out: Ints) -> int:
    characters, _, starts, ends = text
    count = 0
    for sentence in range(len(sentences) - 1):
        opening, closing = sentences[sentence], sentences[sentence + 1]
        for bracket in range(opening + 1, closing):
            if _opens(characters[starts[bracket]]) and ends[bracket - 1] < starts[bracket]:
                limit = min(closing, bracket + MAX_LONG)
                last = _inside_end(characters, starts, ends, bracket + 1, limit)
                if last > bracket + 1:
                    row = _definition(text, max(opening, bracket - MAX_LONG), bracket, last)
                    out[count, 0], out[count, 1], out[count, 2], out[count, 3] = row
                    count += row[2] >= 0
    return count


def find_definitions(tokens: Tokens) -> Ints:
    """Rows of token ranges (short_first, short_last, long_first, long_last), in text order."""
    if "(" not in tokens.text and "[" not in tokens.text:
        return np.zeros((0, 4), np.int64)
    out = np.empty((len(tokens) // 2, 4), np.int64)
    text = (tokens.characters, classes_of(tokens.characters), tokens.starts, tokens.ends)
    rows = out[: _find(text, tokens.sentences, out)].copy()
    if tokens.edition == 1 or not len(rows):
        return rows
    starts, ends = tokens.starts[rows[:, 2]].tolist(), tokens.ends[rows[:, 3] - 1].tolist()
    return rows[[not each for each in map(partial(_ACRONYM.search, tokens.text), starts, ends)]]
