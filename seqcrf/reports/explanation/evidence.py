"""Features sorted into a few kinds of evidence, and put in plain words."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from seqcrf.features.groups import View
from seqcrf.lexicons.lexicon import Lexicon

WORD, SPELLING, SIMILAR = "the word", "its spelling", "similar words"
NEIGHBOURS, DOCUMENT, PRIOR = "the neighbours", "the document", "how usual the labels are"
_LEXICON, OTHER = "the lexicon", "other features"
CONTEXT = "the language model"
_DETAILS = 2  # for each kind
_VERBS = {"first": "opens", "inside": "is inside", "last": "ends", "whole": "is"}  # of a match
_VERBS |= {"in": "is in", "ending": "ends", "being": "is"}  # of a word, among all the terms


class Source(NamedTuple):
    """What the templates whose names match `pattern` are evidence of. `wording` may use the
    {word} that the template read, the {value} that it found, and {meaning}: some words near it."""

    pattern: str
    kind: str
    wording: str = ""
    dense: bool = False  # whether each value is one dimension of a vector


# The first that matches holds. A test requires that no template is left to the last.
_SOURCES = [
    Source("bias", PRIOR),
    Source("word|stem", WORD, "“{word}”"),
    Source(r"prefix\d", SPELLING, "starts with “{value}”"),
    Source(r"suffix\d", SPELLING, "ends in “{value}”"),
    Source(r"\d-gram", SPELLING, "contains “{value}”"),
    Source("(brief )?shape", SPELLING, "shaped like {value}"),
    Source("pattern", SPELLING, "{value}"),
    Source(r"spelling/\d+", SPELLING, "spelt like {meaning}"),
    Source(r"lexicon\d+ .*", _LEXICON),
    Source(r"words\d+/\d+", SIMILAR, "clustered with {meaning}"),
    Source(r"vector\d+", SIMILAR, "“{word}” is near {meaning}", dense=True),
    Source("states", CONTEXT, "at “{word}” it expected {meaning}", dense=True),
    Source("pos", "its part of speech", "{value}"),
    Source("bigram", WORD, "“{value}”"),
    Source("place", NEIGHBOURS, "{value} in its sentence"),
    Source(r"(bigram|sentence)s/\d+", NEIGHBOURS, "in words like {meaning}"),
    Source("abbreviation", DOCUMENT, "abbreviation: {value}"),
    Source("repeat", DOCUMENT, "found as a mention elsewhere"),
    Source("long form", DOCUMENT, "{value} in its long form"),
    Source(".*", OTHER),
]


@cache
def source_of(template: str) -> Source:
    return next(each for each in _SOURCES if re.fullmatch(each.pattern, template))


def kind_of(template: str, view: View, inside: bool, lexicons: Sequence[Lexicon]) -> str:
    """`inside` says whether the template read only words of the mention that is explained."""
    source = source_of(template)
    if isinstance(view, str):  # it read an abbreviation's long form
        return DOCUMENT
    if source.kind == _LEXICON:
        number = int(re.findall(r"\d+", template)[0])
        return f"{_LEXICON} {lexicons[number - 1].name}"
    return source.kind if inside or source.kind in (PRIOR, DOCUMENT) else NEIGHBOURS


def detail_of(template: str, view: View, kind: str, word: str, value: str, meaning: str) -> str:
    """A feature in plain words. All that is read from one neighbour goes under its word."""
    source = source_of(template)
    if isinstance(view, str):
        return f"its long form, with “{word}”"
    if kind == NEIGHBOURS and source.kind != NEIGHBOURS:
        return f"“{value if template == 'bigram' else word}”"
    if source.kind != _LEXICON:
        return source.wording.format(word=word, value=value, meaning=meaning)
    if template.endswith("word"):
        use, count = value.split(" ", 1)
        return f"“{word}” {_VERBS[use]} {count}"
    group, place = value.rsplit(", ", 1)
    return f"“{word}” {_VERBS[place]} a matched term" + f" ({group})" * (not kind.endswith(group))


class Evidence(NamedTuple):
    """What one kind of evidence adds to the margin. Below zero, it favours the runner-up."""

    kind: str
    amount: float
    details: list[str]  # what did most to make it so


def summed(amounts: Iterable[tuple[str, str, float]]) -> list[Evidence]:
    """From (kind, detail, amount). The most favourable comes first, and the prior last."""
    kinds: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for kind, detail, amount in amounts:
        kinds[kind][detail] += amount
    found = []
    for kind, details in kinds.items():
        total = sum(details.values())
        agreeing = [each for each, amount in details.items() if each and amount * total > 0]
        agreeing.sort(key=lambda each: -abs(details[each]))
        found.append(Evidence(kind, total, agreeing[:_DETAILS]))
    return sorted(found, key=lambda each: (each.kind == PRIOR, -each.amount))
