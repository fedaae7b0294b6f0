"""The form of a word under which it is embedded and looked up (De Vine et al., 3.2.1)."""

import re
import unicodedata

NUMBER = "<num>"
_NUMBER = re.compile(r"\d+(?:\.\d+)*")


def fold(word: str) -> str:
    """Lower case, with one spelling for what Unicode can spell in several ways."""
    if word.isascii():
        return word.lower()
    # A few symbols, such as ´, fold to a space and a mark, and no vector file can hold a space.
    return unicodedata.normalize("NFKC", word).lower().replace(" ", "_")


def normalise(word: str) -> str:
    """A folded word, or NUMBER. Dates and times are tokenised as numbers between symbols."""
    return NUMBER if _NUMBER.fullmatch(word) else fold(word)
