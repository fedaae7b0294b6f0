"""Cues and scopes, on jumbles of a few words."""

import numpy as np
from numpy.random import Generator

from seqcrf.audit.check import EXACT, Check, Pairs
from seqcrf.concepts.assertion.cues import Cues
from seqcrf.concepts.assertion.rules import Rules
from seqcrf.features.batch import Batch, Strings, WordTypes
from seqcrf.reference import assertion as plain
from seqcrf.text.tokeniser import Tokeniser

_CUES = """
[m = 0; default]
[n = 0; default]
[stop one]
a | b c | {d} e
[stop two]
b | f {f}
[pseudo]
g a | {h} g
[m = 1; forward; until one]
g | c (d|e|f|h) | h {a|b}
[m = 0; forward; within 2; until two; outside]
d
[m = 2; backward; within 3; until one, two]
e (e|h) | f {x}
[n = 1; forward; within 4; unless m]
h | e h c
[n = 2; backward; until two; outside]
{x} c
"""


def _scopes(random: Generator) -> Pairs:
    cues = Cues(_CUES, "the audit's cues")
    texts = [random.choice(list("abcdefghxxx"), 20).tolist() for _ in range(100)]
    first = np.sort(random.integers(18, size=(len(texts), 4)))
    last = first + random.integers(1, 4, first.shape)
    batch = Batch(Tokeniser().split(list(map(" ".join, texts))), WordTypes(), Strings())
    origins = batch.tokens.documents[:-1, None]
    rules = Rules(cues, uncompiled_tokens=0)
    found = rules.judge(batch, (first + origins).ravel(), (last + origins).ravel())
    expected = [
        each
        for words, mentions in zip(texts, np.dstack([first, last]).tolist(), strict=True)
        for each in plain.judge(words, mentions, cues.phrases, cues.rules)
    ]
    for (name, values), row in zip(found.names.items(), found.values, strict=True):
        yield np.array(values)[row], [each[name] for each in expected]


CHECKS = [Check("assertion cues", "every phrase tried at every word", EXACT, _scopes)]
