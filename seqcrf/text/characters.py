"""The class of each Unicode character, as far as tokens and sentences care."""

import sys
import unicodedata

import numpy as np

from seqcrf.base.arrays import Ints

# The order matters: up to NEWLINE separates tokens, and from MARK on continues a word.
UNSEEN, SPACE, NEWLINE, SYMBOL, OPENER, CLOSER, STOP, BULLET, MARK, DIGIT, LOWER, UPPER = range(12)

_ZERO_WIDTH_SPACES = "\u200b\ufeff"
_SKIN_TONES = range(0x1F3FB, 0x1F400)


def _classify(character: str) -> int:
    category = unicodedata.category(character)
    if character in "\n\r\v\f\x85\u2028\u2029":
        return NEWLINE
    if character.isspace() or category == "Cc" or character in _ZERO_WIDTH_SPACES:
        return SPACE
    if category[0] == "M" or category == "Cf" or ord(character) in _SKIN_TONES:
        return MARK
    if category[0] == "N":
        return DIGIT
    if category[0] == "L":
        if unicodedata.east_asian_width(character) == "W" and category == "Lo":
            return SYMBOL  # scripts written without spaces get a token per character
        return UPPER if category in ("Lu", "Lt") else LOWER
    if character in ".?!。？！":
        return STOP
    if character in "-*•·‣▪◦●○–—#>":
        return BULLET
    if category in ("Pe", "Pf") or character in "\"'":
        return CLOSER
    return OPENER if category in ("Ps", "Pi") else SYMBOL


# Filled as characters are met: classifying all of Unicode would slow every start.
_CLASSES = np.zeros(sys.maxunicode + 1, np.uint8)
_CLASSES[:128] = [_classify(chr(code)) for code in range(128)]


def classes_of(characters: Ints) -> Ints:
    classes = _CLASSES.take(characters)
    if np.count_nonzero(classes) == len(classes):
        return classes
    for code in set(characters[classes == UNSEEN].tolist()):
        _CLASSES[code] = _classify(chr(code))
    return _CLASSES.take(characters)
