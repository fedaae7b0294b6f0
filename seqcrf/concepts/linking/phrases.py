"""A mention as the words to look up, and the other ways in which it can be read."""

from collections.abc import Container, Sequence
from itertools import chain, pairwise
from operator import add

from seqcrf.lexicons.variants import spell, without_possessives
from seqcrf.native.tables import text_of
from seqcrf.text.tokeniser import Tokeniser

Phrase = tuple[str, ...]  # words in the plain forms that lexicons match

IGNORED = ("of", "the", "in", *',.;:()[]{}/"')
DETERMINERS = frozenset(
    "a an any her his its my our some the their these this those your patient".split()  # noqa: SIM905
)
# They say how much, how often, where or how certain, and so leave the concept as it is.
QUALIFIERS = DETERMINERS.union(
    """mild moderate severe slight marked significant left right bilateral unilateral sided new
    recent known possible probable suspected worsening ongoing intermittent occasional frequent
    persistent recurrent increasing extensive extreme minimal further symptomatic upper lower
    middle lobe""".split()  # noqa: SIM905
)
_COORDINATORS = frozenset(["and", "or", ",", "/", "&"])
LINKING_WORDS = _COORDINATORS.union(
    "after against at by during for from in of on to with".split()  # noqa: SIM905
)
# What follows one of these is said about the concept, and is no part of its name.
_CLAUSES = frozenset(
    "is are was were has have had that which since when while at".split()  # noqa: SIM905
)
MOST_WORDS = 100  # no term is longer
_MOST_COORDINATED = 16  # words


def plain(texts: Sequence[str], spelt: dict[str, list[str]] | None = None) -> list[Phrase]:
    """`spelt` keeps each word's plain form from one call to the next."""
    spelt = {} if spelt is None else spelt
    written = [text.split() for text in texts]
    if new := list(set(chain.from_iterable(written)).difference(spelt)):
        spelt |= zip(new, _spelt(new), strict=True)
    return [tuple([p for word in words for p in spelt[word]][-MOST_WORDS:]) for words in written]


def _spelt(words: list[str]) -> list[list[str]]:
    tokens = Tokeniser().split(list(map(without_possessives, words)))
    characters, starts, ends = spell(tokens.words())[0].wholes
    text = text_of(characters[: ends.max(initial=0)])
    parts = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
    return [" ".join(parts[a:b]).split() for a, b in pairwise(tokens.documents.tolist())]


def without_determiners(phrase: Phrase) -> Phrase:
    while len(phrase) > 1 and phrase[0] in DETERMINERS:
        phrase = phrase[1:]
    return phrase


def abbreviates(short: str, phrase: Phrase) -> bool:
    """Whether its letters stand in order in the phrase, from the first on."""
    letters = iter("".join(phrase))
    return short[:1] == phrase[0][:1] and all(each in letters for each in short)


def rewordings(phrase: Phrase, words: Container[str]) -> list[Phrase]:
    """What else a phrase that is no name may be, the most faithful first. "Her severe asthma at
    night" may be "severe asthma" or "asthma", and "gastro-enteritis" may be "gastroenteritis" if
    that is among `words`."""
    found = [phrase]
    for at, joined in enumerate(map(add, phrase, phrase[1:])):
        if joined in words and len(phrase[at + 1]) > 2 and joined.isalpha():
            found.append((*phrase[:at], joined, *phrase[at + 2 :]))
    if not _CLAUSES.isdisjoint(phrase[1:]):
        found.append(phrase[: next(at for at, w in enumerate(phrase) if at and w in _CLAUSES)])
    for each in found:  # which grows, to take off one qualifier after another
        if len(each) > 1 and each[0] in QUALIFIERS:
            found.append(each[1:])
    return found[1:]


def conjuncts(phrase: Phrase) -> list[list[Phrase]]:
    """For each part of a coordination, what it may stand for, the longest first. In "breast and
    ovarian cancer" the parts share their end, and in "cancer of lung or liver" their start."""
    if _COORDINATORS.isdisjoint(phrase) or len(phrase) > _MOST_COORDINATED:
        return []
    cuts = [-1, *(at for at, word in enumerate(phrase) if word in _COORDINATORS), len(phrase)]
    parts = [phrase[a + 1 : b] for a, b in pairwise(cuts) if b > a + 1]
    if len(parts) < 2 or not {"and", "or", "/", "&"}.intersection(phrase):
        return []
    starts = [parts[0][:size] for size in range(len(parts[0]))]
    ends = [parts[-1][size:] for size in range(1, len(parts[-1]) + 1)]
    return [
        sorted(
            (
                (*start, *part, *end)
                for start in (starts if at else [()])[:4]
                for end in (ends if at < len(parts) - 1 else [()])[-4:]
            ),
            key=len,
            reverse=True,
        )
        for at, part in enumerate(parts)
    ]
