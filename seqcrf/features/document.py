"""What a document says about itself: the abbreviations that it defines, and its repeats.

The consistency templates read a first pass over the document, made without them. Their weights
are fixed: learning them from out-of-fold predictions gained less, at three times the cost.
"""

import numpy as np

from seqcrf.base.arrays import Floats, Ints, filled, ranges
from seqcrf.features.batch import Batch
from seqcrf.features.templates import PLACES, Template, TokenTemplate, as_one_of, places
from seqcrf.native.tables import KeyTable
from seqcrf.text.abbreviations import find_definitions
from seqcrf.text.normalise import fold
from seqcrf.text.repeats import find_repeats

# Chosen by cross-validation on three corpora together (docs/accuracy.md).
REPEAT_BONUS = 1.25
LONG_FORM_BONUS = 2.0
LONG_FORM_PENALTY = 1.0

_ROLES = ["short form", "in long form", "opens long form", "ends long form", "being defined"]


def abbreviations(batch: Batch) -> tuple[Ints, Ints]:
    """The batch's definitions, and for each token the one whose short form it is part of, or -1."""
    definitions = find_definitions(batch.tokens)
    uses = filled(len(batch), -1)
    if len(definitions):
        own = np.vstack([definitions.T[:2], np.arange(len(definitions))])
        for first, last, which in find_repeats(batch.words, batch.tokens.documents, *own[:2]), own:
            uses[ranges(first, last - first)] = which.repeat(last - first)
    return definitions, uses


def _roles(batch: Batch) -> Ints | None:
    definitions, uses = batch.once(abbreviations)
    if not len(definitions):
        return None
    codes = np.minimum(uses, 0)
    short_first, short_last, long_first, long_last = definitions.T
    codes[ranges(long_first, long_last - long_first)] = 1
    codes[long_first] = 2
    codes[long_last - 1] = 3
    codes[ranges(short_first, short_last - short_first)] = 4
    return codes


def _spellings(words: list[str]) -> Ints:
    """Equal for words that differ only in case, but ALL is not all."""
    return np.array([hash(word if word.isupper() else fold(word)) for word in words], np.int64)


def _repeats(batch: Batch) -> Ints | None:
    """A token's place in a repeat of a mention that the first pass found elsewhere."""
    if not (batch.first_pass and len(batch.first_pass.first)):
        return None
    words = KeyTable(batch.per_token(_spellings)).numbers
    repeats = find_repeats(words, batch.tokens.documents, *batch.first_pass[:2])
    if not repeats.size:
        return None
    codes, lengths = filled(len(batch), -1), repeats[1] - repeats[0]
    codes[ranges(repeats[0], lengths)] = places(lengths)
    return codes


def _long_forms(batch: Batch) -> Ints | None:
    """In a short form: whether the first pass put its long form's last word in a mention."""
    definitions, uses = batch.once(abbreviations)
    if not (batch.first_pass and len(definitions)):
        return None
    first, last, _ = batch.first_pass
    found = np.zeros(len(batch), np.int64)
    found[ranges(first, last - first)] = 1
    return np.append(found[definitions[:, 3] - 1], -1)[uses]


def fixed_weights(kinds: int) -> dict[str, Floats]:
    """For each consistency template, (codes, labels), where labels are O and then each kind's.

    They favour a mention of any kind, since the kind may depend on the context.
    """
    repeats = np.pad(np.tile(np.eye(len(PLACES)) * REPEAT_BONUS, kinds), ((0, 0), (1, 0)))
    long_forms = np.zeros((2, repeats.shape[1]))
    long_forms[0, 0], long_forms[1, 1:] = LONG_FORM_PENALTY, LONG_FORM_BONUS
    return {"repeat": repeats, "long form": long_forms}


TEMPLATES: dict[str, Template] = {
    "abbreviation": TokenTemplate(_roles, as_one_of(_ROLES)),
    "repeat": TokenTemplate(_repeats, as_one_of(list(PLACES)), second_pass=True),
    "long form": TokenTemplate(_long_forms, as_one_of(["no mention", "mention"]), second_pass=True),
}
