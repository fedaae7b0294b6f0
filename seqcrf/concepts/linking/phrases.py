"""A mention as the words to look up, and the other ways in which it can be read."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from seqcrf.lexicons.variants import spell, without_possessives
from seqcrf.native.tables import text_of
from seqcrf.text.tokeniser import Tokeniser

Phrase = tuple[str, ...]  # words in the plain forms that lexicons match

IGNORED = ("of", "the", "in", *',.;:()[]{}/"')
DETERMINERS = frozenset(
    "a an any her his its my our some the their these this those your patient".split()  # noqa: SIM905
)
# They say how much, how often, on which side or how certain, and so leave the concept as it is.
QUALIFIERS = DETERMINERS.union(
    """mild moderate severe slight marked significant left right bilateral unilateral sided new
    recent known possible probable suspected worsening ongoing intermittent occasional frequent
    persistent recurrent increasing extensive extreme minimal further symptomatic""".split()  # noqa: SIM905
)
_COORDINATORS = frozenset(["and", "or", ",", "/", "&"])
LINKING_WORDS = _COORDINATORS.union(
    "after against at by during for from in of on to with".split()  # noqa: SIM905
)
MOST_WORDS = 100  # no term is longer
_MOST_COORDINATED = 16  # words


def plain(texts: Sequence[str]) -> list[Phrase]:
    tokens = Tokeniser().split(list(map(without_possessives, texts)))
    words = tokens.words()
    distinct = list(dict.fromkeys(words))
    characters, starts, ends = spell(distinct)[0].wholes
    spelt = text_of(characters[: ends.max(initial=0)])
    pieces = {
        word: spelt[start:end].split()
        for word, start, end in zip(distinct, starts.tolist(), ends.tolist(), strict=True)
    }
    parts = list(map(pieces.__getitem__, words))
    bounds = pairwise(tokens.documents.tolist())
    return [tuple(chain.from_iterable(parts[a:b]))[-MOST_WORDS:] for a, b in bounds]


def without_determiners(phrase: Phrase) -> Phrase:
    while len(phrase) > 1 and phrase[0] in DETERMINERS:
        phrase = phrase[1:]
    return phrase


def abbreviates(short: str, phrase: Phrase) -> bool:
    """Whether its letters stand in order in the phrase, from the first on."""
    letters = iter("".join(phrase))
    return short[:1] == phrase[0][:1] and all(each in letters for each in short)


def rewordings(phrase: Phrase) -> Iterator[Phrase]:
    """What else a phrase that is no name may be, the most faithful first: "her severe asthma" may
    be "severe asthma" or "asthma", and "thrombo-embolism" may be "thromboembolism"."""
    while True:
        for at in range(1, len(phrase)):
            if phrase[at - 1].isalpha() and phrase[at].isalpha() and len(phrase[at]) > 2:
                yield (*phrase[: at - 1], phrase[at - 1] + phrase[at], *phrase[at + 1 :])
        if len(phrase) < 2 or phrase[0] not in QUALIFIERS:
            return
        yield (phrase := phrase[1:])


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
