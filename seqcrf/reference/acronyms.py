"""When a word's capitals count in lexicon matching: not in a note typed all in one case."""

import re
from collections.abc import Collection
from itertools import pairwise

from seqcrf.reference.tokeniser import Tokens

ENGLISH_SPELLING = re.compile(
    r"([^aeiouy]?|[bcfgp][lr]|[dtw]r|[cprstw]h|s[cklmnpqtw]|s[cpt]r|[st]hr|[dt]w|kn)[aeiouy]"
    r"[a-z]*(?<![bcdfgkptv][bdgmnpv])"
)


def capitals_in(text: str) -> int:
    return sum(map(str.isupper, text))


def telling_capitals(tokens: Tokens, everyday: Collection[str]) -> list[int | None]:
    """Each word's capitals as ordinary text would have them, or None if it may have any.

    `everyday` lists the short English words that could be taken for acronyms.
    """
    words = tokens.words()
    lower, in_lower_case = [word != word.upper() for word in words], []
    for a, b in pairwise(tokens.documents.tolist()):
        in_lower_case += [50 * capitals_in("".join(words[a:b])) <= sum(lower[a:b])] * (b - a)
    told: list[int | None] = list(map(capitals_in, words))
    for a, b in pairwise(tokens.sentences.tolist()):
        in_capitals = sum(map(str.isupper, words[a:b])) >= 3 * sum(lower[a:b])
        for t, word in enumerate(words[a:b], a):
            if word.lower() in everyday:
                if in_capitals and any(words[i][0].isalnum() for i in (t - 1, t + 1) if a <= i < b):
                    told[t] = 0
            elif word.lower() != word.upper() and 1 < len(word) <= 6:
                no_word = re.fullmatch("[a-z]{3,}", word) and not ENGLISH_SPELLING.fullmatch(word)
                if in_capitals or in_lower_case[t] or no_word:
                    told[t] = None
    return told
