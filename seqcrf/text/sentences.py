"""Where sentences start, in abstracts and in clinical notes.

A sentence ends
- at a blank line;
- at a line break, unless the line looks wrapped: the next one goes on in lower case, or this one
  is long or ends in a comma, and the next is neither a list item nor a heading;
- after a short line that opened a sentence in lower case, or with its only word: an item of a list;
- after . ? or ! and any closing brackets, when a space and no lower-case word follows, unless the
  stop closes an abbreviation (Dr.), an item's number (1.) or part of a code (EC 3. 1. 1);
- after MAX_TOKENS tokens, so that memory stays bounded on text with no stops at all.
"""

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.native.jit import inline, kernel
from seqcrf.text.characters import BULLET, CLOSER, DIGIT, LOWER, NEWLINE, OPENER, STOP, UPPER

MAX_TOKENS = 2000
_WRAPPED_LINE = 60  # characters: editors wrap a little above this
_ITEM_LINE = 45  # characters
_HEADING_TOKENS = 5
_CR, _LF, _COLON, _COMMA, _FULL_STOP, _BRACKET, _QUOTE, _G, _E = b'\r\n:,.)"ge'

# Abbreviations that a capital or a number usually follows, each packed into one integer.
_ABBREVIATIONS = np.array(
    [
        int.from_bytes(word)
        for word in b"al approx ca cf dr drs eq fig figs mr mrs prof ref resp st viz vol vs".split()
    ]
)


@inline
def _line_breaks(characters: Ints, classes: Ints, start: int, end: int) -> int:
    count = 0
    for at in range(start, end):
        if classes[at] == NEWLINE and not (characters[at] == _LF and characters[at - 1] == _CR):
            count += 1
    return count


@inline
def _is_abbreviation(characters: Ints, start: int, end: int) -> bool:
    if end - start == 1:  # the g of e.g., or the e of i.e.
        return characters[start - 1] == _FULL_STOP and characters[start] in (_G, _E)
    code = 0
    for at in range(start, min(end, start + 7)):
        code = code << 8 | min(characters[at] | 32, 255)
    found = False
    for abbreviation in _ABBREVIATIONS:
        found |= code == abbreviation
    return found


@inline
def _opens_item(characters: Ints, classes: Ints, starts: Ints, ends: Ints, token: int) -> bool:
    """Whether a line opens with a bullet, "2." or "b)", or a heading such as "Plan:"."""
    if classes[starts[token]] == BULLET:
        return True
    after = characters[ends[token]]
    short = ends[token] - starts[token] <= (2 if classes[starts[token]] == DIGIT else 1)
    if short and (after == _BRACKET or (after == _FULL_STOP and classes[starts[token]] == DIGIT)):
        return True
    if classes[starts[token]] == UPPER:
        for ahead in range(token + 1, min(token + _HEADING_TOKENS, len(starts))):
            if _line_breaks(characters, classes, ends[ahead - 1], starts[ahead]):
                break
            if characters[starts[ahead]] == _COLON:
                return True
    return False


@inline
def _follows_stop(
    characters: Ints, classes: Ints, starts: Ints, ends: Ints, first: int, token: int
) -> bool:
    """Whether the sentence that began at token `first` has come to its stop before `token`."""
    stop = token - 1
    while stop > first and classes[starts[stop]] == CLOSER and starts[stop] == ends[stop - 1]:
        stop -= 1
    if stop == first or classes[starts[stop]] != STOP:
        return False
    if characters[starts[stop]] > 127:  # an ideographic stop takes no space
        return True
    following, before = classes[starts[token]], stop - 1
    if starts[token] == ends[token - 1]:
        return False
    if following == LOWER:  # but p53 and mRNA may open a sentence
        return ends[token] - starts[token] > 1 and classes[starts[token] + 1] != LOWER
    if following not in (UPPER, DIGIT, OPENER, BULLET) and characters[starts[token]] != _QUOTE:
        return False
    if characters[starts[stop]] != _FULL_STOP:
        return True
    if classes[starts[before]] == DIGIT and ends[before] - starts[before] <= 2:
        numbers_item = before == first or characters[starts[before - 1]] == _COLON
        return not (numbers_item or following == DIGIT)
    return not _is_abbreviation(characters, starts[before], ends[before])


@kernel
def _find_starts(
    characters: Ints,
    classes: Ints,
    starts: Ints,
    ends: Ints,
    documents: Ints,
    lists: bool,
    out: Ints,
) -> int:
    count = 0
    for document in range(len(documents) - 1):
        first = line = documents[document]
        for token in range(first, documents[document + 1]):
            opens = token == first or token - first >= MAX_TOKENS
            if not opens and STOP >= classes[starts[token - 1]] >= CLOSER:
                opens = _follows_stop(characters, classes, starts, ends, first, token)
            gap = ends[token - 1] if token > line else starts[token]
            breaks = _line_breaks(characters, classes, gap, starts[token])
            if breaks:
                item = lists and line == first and ends[token - 1] - starts[line] < _ITEM_LINE
                item &= classes[starts[line]] == LOWER or token - line == 1
                wrapped = (
                    (classes[starts[token]] == LOWER and not item)
                    or characters[starts[token - 1]] == _COMMA
                    or ends[token - 1] - starts[line] >= _WRAPPED_LINE
                )
                opens |= breaks > 1 or not wrapped or characters[starts[token - 1]] == _COLON
                opens |= _opens_item(characters, classes, starts, ends, token)
                line = token
            if opens:
                out[count] = first = token
                count += 1
    out[count] = len(starts)
    return count + 1


def sentence_starts(
    characters: Ints, classes: Ints, starts: Ints, ends: Ints, documents: Ints, lists: bool
) -> Ints:
    """The first token of each sentence, and then the number of tokens."""
    out = np.empty(len(starts) + 1, np.int64)
    return out[: _find_starts(characters, classes, starts, ends, documents, lists, out)].copy()
