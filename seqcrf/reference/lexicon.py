"""Lexicon matching by comparing every term with every stretch of every sentence."""

from collections.abc import Sequence
from itertools import pairwise

from seqcrf.lexicons import acronyms
from seqcrf.lexicons.acronyms import ACRONYM_LETTERS
from seqcrf.lexicons.source import Term
from seqcrf.lexicons.variants import APOSTROPHES, without_possessives, word_orders
from seqcrf.reference.variants import pieces_of
from seqcrf.text.tokeniser import Tokeniser, Tokens


def _summary(words: list[str]) -> tuple[list[str], int]:
    """Their pieces, and how many capitals they hold."""
    pieces = [piece for word in words for piece in pieces_of(word)]
    return pieces, sum(map(str.isupper, "".join(words)))


def _telling_capitals(tokens: Tokens) -> list[int | None]:
    """Each word's capitals as ordinary text would have them, or None if it may have any."""
    words = tokens.words()
    lower = [word != word.upper() for word in words]
    plain = []
    for a, b in pairwise(tokens.documents.tolist()):
        capitals = sum(map(str.isupper, "".join(words[a:b])))
        plain += [capitals * acronyms.UNCAPITALISED <= sum(lower[a:b])] * (b - a)
    told: list[int | None] = []
    for a, b in pairwise(tokens.sentences.tolist()):
        shouted = sum(map(str.isupper, words[a:b])) >= acronyms.SHOUTED * sum(lower[a:b])
        for i, word in enumerate(words[a:b], a):
            told.append(sum(map(str.isupper, word)))
            if word.lower() in acronyms.EVERYDAY:
                beside = [words[j] for j in (i - 1, i + 1) if a <= j < b]
                if shouted and any(each[0].isalnum() for each in beside):
                    told[i] = 0
            elif word.lower() != word.upper() and 1 < len(word) <= ACRONYM_LETTERS + 2:
                told[i] = None if shouted or plain[i] or acronyms.is_no_word(word) else told[i]
    return told


def match(terms: Sequence[Term], tokens: Tokens) -> list[tuple[int, int, str, str]]:
    """Sorted (first, last, group, identifier)."""
    forms = []
    for place, (text, group, identifier, scope) in enumerate(terms):
        for order, form in enumerate(word_orders(without_possessives(text))):
            pieces, capitals = _summary(Tokeniser().split([form]).words())
            letters = sum(map(str.isalpha, form))
            acronym = capitals >= (1 if letters <= 2 else 2) and letters <= ACRONYM_LETTERS
            preference = (not acronym, -scope, order > 0, place)
            forms.append((preference, group, identifier, pieces, capitals if acronym else None))
    forms.sort(key=lambda form: form[0])

    words, told = tokens.words(), _telling_capitals(tokens)
    possessive = {i + 1 for i, word in enumerate(words) if word in APOSTROPHES}
    words = ["" if i in possessive and w in "sS" else w for i, w in enumerate(words)]
    found: list[tuple[int, int, str, str]] = []
    for opening, closing in pairwise(tokens.sentences.tolist()):
        heard = [i for i in range(opening, closing) if pieces_of(words[i])]
        free: dict[str, int] = {}
        for first, last in ((a, b + 1) for a in heard for b in reversed(heard) if a <= b):
            written, _ = _summary(words[first:last])
            cases = [told[i] for i in heard if first <= i < last]
            for _, group, identifier, pieces, wanted in forms:
                fits = None in cases or wanted in (None, sum(filter(None, cases)))
                if pieces == written and fits and first >= free.get(group, 0):
                    found.append((first, last, group, identifier))
                    free[group] = last
    return sorted(found)
