"""Lexicon matching, by looking up every stretch of every sentence."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise

from seqcrf.reference.acronyms import capitals_in, telling_capitals
from seqcrf.reference.tokeniser import Tokens, split
from seqcrf.reference.variants import POSSESSIVE, pieces_of

Term = tuple[str, str, str, int]  # text, group, identifier, scope: highest for a main name


def word_orders(term: str) -> list[str]:
    """The term "Anemia, Hemolytic" is also "Hemolytic Anemia" and "Anemia Hemolytic"."""
    parts = re.split(r",\s+", term)
    return parts if len(parts) == 1 else [" ".join(parts[::-1]), term, " ".join(parts)]


def match(
    terms: Sequence[Term], tokens: Tokens, everyday: Collection[str] = ()
) -> list[tuple[int, int, str, str]]:
    """Sorted (first, last, group, identifier): the leftmost and longest matches of each group.

    An acronym must have its own number of capitals. Of terms that are spelt alike, the acronym with
    most capitals wins, then the higher scope, then the natural word order, and then the first.
    """
    senses = defaultdict(list)
    for place, (text, group, identifier, scope) in enumerate(terms):
        for order, form in enumerate(word_orders(POSSESSIVE.sub("", text))):
            letters, capitals = sum(map(str.isalpha, form)), capitals_in(form)
            acronym = capitals >= (1 if letters <= 2 else 2) and letters <= 4
            spelling = tuple(piece for word in split([form]).words() for piece in pieces_of(word))
            preference = (-capitals * acronym, -scope, order > 0, place)
            senses[spelling].append((preference, group, identifier, capitals if acronym else None))

    words, told = tokens.words(), telling_capitals(tokens, everyday)
    words = ["" if a in ("'", "’") and b in ("s", "S") else b for a, b in pairwise(["", *words])]
    pieces, found = list(map(pieces_of, words)), []
    for opening, closing in pairwise(tokens.sentences.tolist()):
        spelt = [t for t in range(opening, closing) if pieces[t]]
        free: dict[str, int] = {}  # where each group's last match ended
        for first, last in ((a, b + 1) for a in spelt for b in reversed(spelt) if a <= b):
            spelling = tuple(piece for each in pieces[first:last] for piece in each)
            for _, group, identifier, wanted in sorted(senses.get(spelling, ())):
                cases = [told[t] for t in spelt if first <= t < last]
                fits = None in cases or wanted in (None, sum(filter(None, cases)))
                if fits and first >= free.get(group, 0):
                    found.append((first, last, group, identifier))
                    free[group] = last
    return sorted(found)


def word_counts(terms: Sequence[Term], words: Sequence[str]) -> list[tuple[int, int, int]]:
    """In how many terms each word occurs, is the last word, and is the only one."""
    forms = [split(word_orders(POSSESSIVE.sub("", term[0]))[:1]).words() for term in terms]
    spelt = [list(filter(None, map(pieces_of, form))) for form in forms]
    return [
        (sum(w in s for s in spelt), sum([w] == s[-1:] for s in spelt), spelt.count([w]))
        for w in map(pieces_of, words)
    ]
