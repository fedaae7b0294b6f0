"""Mentions that come from a list of terms, and not from the CRF.

A short form that the document defines is a mention wherever its long form is one. If the list
spells that short form out in another way, the document's meaning wins, and it is none.
"""

from collections.abc import Sequence

import numpy as np

from seqcrf.base.arrays import Bools, Floats, Ints, ranges
from seqcrf.concepts.given import texts_of
from seqcrf.concepts.linking.phrases import plain
from seqcrf.concepts.linking.terminology import Terminology
from seqcrf.features.batch import Batch, Mentions
from seqcrf.features.document import abbreviations


def with_listed(
    batch: Batch,
    found: Mentions,
    confidences: Floats,
    lists: Sequence[Terminology],
    labels: Sequence[str],
) -> tuple[Mentions, Floats]:
    """The CRF's mentions and the lists', in order. A listed term has confidence 1, and takes the
    place of any mention of its own label that it overlaps."""
    terms = listed_terms(batch, lists, labels)
    own = np.array(found, np.int64)
    kept = ~_overlapping(own, terms)
    both = np.hstack([own[:, kept], terms])
    order = np.lexsort((-both[1], both[0]))
    return Mentions(*both[:, order]), np.append(confidences[kept], np.ones(terms.shape[1]))[order]


def listed_terms(batch: Batch, lists: Sequence[Terminology], labels: Sequence[str]) -> Ints:
    """(3, mentions) first token, the one after the last, and kind."""
    return _leftmost_longest(np.hstack([_terms(batch, each, labels) for each in lists]))


def _terms(batch: Batch, terminology: Terminology, labels: Sequence[str]) -> Ints:
    lexicon = terminology.lexicon
    first, last, group, entry = lexicon.match(batch.tokens, batch.as_typed(lexicon.keys))
    kind_of = np.full(len(lexicon.groups), -1)
    for label, groups in terminology.fits.items():
        kind_of[groups] = labels.index(label)
    terms = np.array([first, last, kind_of[group]])
    definitions, uses = batch.once(abbreviations)
    if not len(definitions):
        return terms[:, terms[2] >= 0]

    # Each definition takes the kind of the longest term that ends its long form.
    ending = np.full(len(batch) + 1, -1)
    ending[last[::-1]] = terms[2, ::-1]
    kinds, sizes = ending[definitions[:, 3]], definitions[:, 1] - definitions[:, 0]
    (used,) = (uses >= 0).nonzero()
    starts = used[(uses[used - 1] != uses[used]) | (used == 0)]
    short_forms = np.array([starts, starts + sizes[uses[starts]], kinds[uses[starts]]])

    (defined,) = ((uses[first] >= 0) & (last - first == sizes[uses[first]])).nonzero()
    defined = defined[kinds[uses[first[defined]]] < 0]
    written = texts_of(batch.tokens, first[defined], last[defined])
    senses = list(zip(entry[defined].tolist(), map("".join, plain(written)), strict=True))
    otherwise = {each for each in set(senses) if terminology.spells_out(*each)}
    terms[2, defined[[each in otherwise for each in senses]]] = -1
    both = np.hstack([short_forms, terms])
    return both[:, both[2] >= 0]


def _leftmost_longest(terms: Ints) -> Ints:
    """Of terms that overlap, the first and then the longest. Earlier lists win a tie."""
    terms = terms[:, np.lexsort((-terms[1], terms[0]))]
    kept, free = [], 0
    for at, (first, last) in enumerate(terms[:2].T.tolist()):
        if first >= free:
            kept.append(at)
            free = last
    return terms[:, kept]


def _overlapping(mentions: Ints, terms: Ints) -> Bools:
    """Whether each mention shares a token with a term of its kind."""

    def cells(own: Ints) -> Ints:
        return ranges(own[0], own[1] - own[0]) << 32 | own[2].repeat(own[1] - own[0])

    owners = np.arange(mentions.shape[1]).repeat(mentions[1] - mentions[0])
    return np.bincount(owners, np.isin(cells(mentions), cells(terms)), mentions.shape[1]) > 0
