"""Abbreviations (Schwartz and Hearst 2003), by trying every long form from the shortest up.

The departures from the paper are those that `text/abbreviations.py` lists.
"""

import re
from itertools import accumulate, pairwise

from seqcrf.reference.tokeniser import Tokens

MAX_SHORT = 10  # characters
MAX_LONG = 40  # tokens


def _letters(text: str) -> list[str]:
    return [c.lower() if c.isascii() else c for c in text if c.isalnum()]


def _is_short_form(short: str) -> bool:
    words = short.split()
    return (
        len(short) <= MAX_SHORT
        and short[0].isalnum()
        and len(_letters(short)) >= 2
        and any(map(str.isalpha, short))
        and (len(words) == 1 or (len(words) == 2 and words[0] != words[0].lower()))
    )


def _spells(short: str, long: str) -> bool:
    rest = iter(_letters(long))
    return _letters(long[0]) == _letters(short[0]) and all(c in rest for c in _letters(short))


def _is_long_form(short: str, long: str) -> bool:
    n = len(_letters(short))
    depths = list(accumulate((c in ")]") - (c in "([") for c in reversed(long)))
    return (
        len(long.split()) <= min(n + 5, 2 * n)
        and len(_letters(long)) >= n + 2
        and min(depths) == depths[-1] == 0
        and ";" not in long
    )


def find_definitions(tokens: Tokens) -> list[tuple[int, int, int, int]]:
    """Rows of token ranges (short_first, short_last, long_first, long_last)."""
    words = tokens.words()

    def text(first: int, last: int) -> str:
        return tokens.text[tokens.starts[first] : tokens.ends[last - 1]]

    def spaced(token: int) -> bool:
        return bool(tokens.ends[token - 1] < tokens.starts[token])

    def long_start(short: str, earliest: int, last: int) -> int | None:
        firsts = [i for i in range(earliest, last) if _spells(short, text(i, last))]
        return firsts[-1] if firsts and _is_long_form(short, text(firsts[-1], last)) else None

    rows = []
    for opening, closing in pairwise(tokens.sentences.tolist()):
        for bracket in range(opening + 1, closing):
            if words[bracket] not in "([" or not spaced(bracket):
                continue
            first, limit = bracket + 1, min(closing, bracket + MAX_LONG)
            earliest = max(opening, bracket - MAX_LONG)
            stops = [
                i
                for i in range(first, limit)
                if words[i] in "( [ ) ] ;" or (words[i] == "," and i + 1 < limit and spaced(i + 1))
            ]
            if not stops or stops[0] == first or words[stops[0]] in "([":
                continue
            last = stops[0]
            short = text(first, last)
            if _is_short_form(short):
                found = long_start(short, earliest, bracket)
                before = range(max(earliest, bracket - len(short)), bracket)
                initials = sorted(c for i in before for c in _letters(words[i][0]))
                capitals = short.isalnum() and short.isupper()
                if found is None and capitals and initials == sorted(_letters(short)):
                    found = before[0]
                if found is not None:
                    rows.append((first, last, found, bracket))
                    continue
            word = max(i for i in range(earliest, bracket) if i == earliest or spaced(i))
            short = text(word, bracket)
            acronym = _is_short_form(short) and sum(map(str.isupper, short)) >= 2
            if acronym and long_start(short, first, last) == first:
                rows.append((word, bracket, first, last))
    return [row for row in rows if not re.search(r" [(\[][A-Z]{2,}[)\]]", text(*row[2:]))]
