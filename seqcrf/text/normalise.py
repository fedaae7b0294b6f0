"""The form of a word under which it is embedded and looked up (De Vine et al., 3.2.1)."""

import re
import unicodedata

NUMBER = "<num>"
_NUMBER = re.compile(r"\d+(?:\.\d+)*")


def fold(word: str) -> str:
    """Lower case, with one spelling for what Unicode can spell in several ways."""
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).lower()


def normalise(word: str) -> str:
    """A folded word, or NUMBER. Dates and times are tokenised as numbers between symbols."""
    return NUMBER if _NUMBER.fullmatch(word) else fold(word)
