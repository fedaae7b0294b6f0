"""A terminology as a part of a model's file. Every number that is used as an index is checked."""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

from seqcrf.base.archive import (
    Damage,
    Tree,
    checked,
    checked_bounds,
    checked_strings,
    checked_value,
)
from seqcrf.base.arrays import bounds_of
from seqcrf.concepts.linking.ranking import USUAL_WEIGHTS
from seqcrf.concepts.linking.terminology import Memory, Remembered, Terminology
from seqcrf.lexicons.lexicon import Lexicon


def to_tree(terminology: Terminology, lexicons: Sequence[Lexicon]) -> Tree:
    """A lexicon that is among the model's `lexicons` is stored as its place there."""
    lexicon, memory = terminology.lexicon, terminology.memory
    concepts = [each.concept for each in memory.mentions]
    fits = np.zeros((len(terminology.fits), len(lexicon.groups)), np.uint8)
    for row, groups in zip(fits, terminology.fits.values(), strict=True):
        row[groups] = 1
    return {
        "lexicon": lexicons.index(lexicon) if lexicon in lexicons else lexicon.to_tree(),
        "listed": terminology.listed,
        "labels": list(terminology.fits),
        "groups": fits,
        "weights": terminology.weights,
        "examples": terminology.examples,
        "mentions": [each.phrase for each in memory.mentions],
        "mention_documents": np.array([each.documents for each in memory.mentions], np.int64),
        "mention_concepts": np.array(list(chain.from_iterable(concepts)), np.int64),
        "mention_bounds": bounds_of(list(map(len, concepts))),
        "concepts": np.array(list(memory.concepts), np.int64),
        "concept_documents": np.array(list(memory.concepts.values()), np.int64),
        "other_identifiers": list(memory.foreign),
    }


def from_tree(tree: Tree, lexicons: Sequence[Lexicon]) -> Terminology:
    if not isinstance(place := tree["lexicon"], int):
        lexicon = Lexicon.from_tree(checked_value(place, dict))
    elif 0 <= place < len(lexicons):
        lexicon = lexicons[place]
    else:
        raise Damage("a terminology has no lexicon")
    labels = checked_strings(tree["labels"])
    fits = checked(tree["groups"], np.uint8, (len(labels), len(lexicon.groups)))
    return Terminology(
        lexicon,
        {label: own.nonzero()[0].tolist() for label, own in zip(labels, fits, strict=True)},
        _memory(tree, len(lexicon.identifiers.bounds) - 1),
        checked(tree["weights"], np.float64, (len(USUAL_WEIGHTS),), -1e3, 1e3),
        checked_value(tree["examples"], int),
        checked_value(tree["listed"], bool),
    )


def _memory(tree: Tree, entries: int) -> Memory:
    phrases, foreign = (checked_strings(tree[each]) for each in ("mentions", "other_identifiers"))
    parts, concepts = (
        checked(tree[each], np.int64, (None,), 0, entries + len(foreign) - 1).tolist()
        for each in ("mention_concepts", "concepts")
    )
    bounds = checked_bounds(tree["mention_bounds"], np.int64, len(phrases), 0, len(parts))
    own = [tuple(parts[a:b]) for a, b in pairwise(bounds.tolist())]
    if not all(own) or not all(map(str.split, phrases)):
        raise Damage("a remembered mention is empty")
    held, used = (
        checked(tree[name], np.int64, (len(items),), 0, 2**31 - 1).tolist()
        for name, items in [("mention_documents", phrases), ("concept_documents", concepts)]
    )
    mentions = list(map(Remembered, phrases, own, held))
    return Memory(mentions, dict(zip(concepts, used, strict=True)), foreign)
