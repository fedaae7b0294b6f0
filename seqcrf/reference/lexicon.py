"""Lexicon matching by comparing every term with every stretch of every sentence."""

from collections.abc import Sequence
from itertools import pairwise

from seqcrf.lexicons.lexicon import Term
from seqcrf.lexicons.trie import ACRONYM_LETTERS
from seqcrf.lexicons.variants import APOSTROPHES, without_possessives, word_orders
from seqcrf.reference.variants import pieces_of
from seqcrf.text.tokeniser import Tokeniser, Tokens


def _summary(words: list[str]) -> tuple[list[str], int]:
    """Their pieces, and how many capitals they hold."""
    pieces = [piece for word in words for piece in pieces_of(word)]
    return pieces, sum(map(str.isupper, "".join(words)))


def match(terms: Sequence[Term], tokens: Tokens) -> list[tuple[int, int, str, str]]:
    """Sorted (first, last, group, identifier)."""
    forms = []
    for place, (text, group, identifier, main) in enumerate(terms):
        for order, form in enumerate(word_orders(without_possessives(text))):
            pieces, capitals = _summary(Tokeniser().split([form]).words())
            letters = sum(map(str.isalpha, form))
            acronym = capitals >= (1 if letters <= 2 else 2) and letters <= ACRONYM_LETTERS
            preference = (not acronym, not main, order > 0, place)
            forms.append((preference, group, identifier, pieces, capitals if acronym else None))
    forms.sort(key=lambda form: form[0])

    words = tokens.words()
    possessive = {i + 1 for i, word in enumerate(words) if word in APOSTROPHES}
    words = ["" if i in possessive and w in "sS" else w for i, w in enumerate(words)]
    found: list[tuple[int, int, str, str]] = []
    for opening, closing in pairwise(tokens.sentences.tolist()):
        heard = [i for i in range(opening, closing) if pieces_of(words[i])]
        free: dict[str, int] = {}
        for first, last in ((a, b + 1) for a in heard for b in reversed(heard) if a <= b):
            written, capitals = _summary(words[first:last])
            for _, group, identifier, pieces, wanted in forms:
                if pieces == written and wanted in (None, capitals) and first >= free.get(group, 0):
                    found.append((first, last, group, identifier))
                    free[group] = last
    return sorted(found)
