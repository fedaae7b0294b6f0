"""Putting a model's weights together from rows of attributes, and taking them apart again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from seqcrf.base.arrays import Floats, Ints
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.remapping import label_map, moved_rows
from seqcrf.features.batch import Strings
from seqcrf.features.extractor import Extractor
from seqcrf.features.templates import CODE_BITS, STRING_BITS
from seqcrf.model.tagger import Model
from seqcrf.model.weights import Weights
from seqcrf.native.tables import KeyTable

_RAREST = 40


class Rows(NamedTuple):
    keys: Ints
    states: Matrix  # attributes x labels
    shares: Floats  # of the training tokens that had each attribute; NaN if that is not known


def _strings_in(keys: Ints, extractor: Extractor) -> Iterator[tuple[Ints, int, Ints]]:
    """For each half of a code: the keys with a string there, its lowest bit, and its number."""
    held = np.array([extractor.template(slot).strings for slot in range(len(extractor.slots))])
    for half in 0, 1:
        (own,) = (held[keys >> CODE_BITS] > half).nonzero()
        yield own, half * STRING_BITS, keys[own] >> half * STRING_BITS & (1 << STRING_BITS) - 1


def _renumbered(keys: Ints, extractor: Extractor, numbers: Ints) -> Ints:
    """The keys, with each string i in them replaced by numbers[i]."""
    changed = keys.copy()
    for own, shift, old in _strings_in(keys, extractor):
        changed[own] += numbers[old] - old << shift
    return changed


def learnt_rows(model: Model, strings: Strings, labels: Sequence[str]) -> Rows:
    """A model's weights, less the fixed ones, for other numberings of strings and labels."""
    extractor, weights = model.scorer.extractor, model.weights
    learnt = ~np.isin(weights.keys >> CODE_BITS, extractor.second_pass_slots[:, 0])
    keys = _renumbered(weights.keys[learnt], extractor, strings.codes(weights.strings))
    states = weights.matrix(model.chain.labels)[learnt] @ label_map(model.coding.labels, labels)
    rarities = np.full(len(keys), np.nan) if weights.rarities is None else weights.rarities[learnt]
    return Rows(keys, states, 0.5 ** rarities.astype(float))


def summed_at(wanted: Ints, parts: Sequence[Rows]) -> Matrix:
    """For each of some distinct keys, the sum of the parts' rows that have it."""
    keys = np.concatenate([part.keys for part in parts])
    states = sparse.vstack([part.states for part in parts], format="csr")
    return moved_rows(states, KeyTable(wanted).find(keys), len(wanted))


def assembled(
    chains: Sequence[Sequence[Rows]], extractor: Extractor, strings: list[str]
) -> list[Weights]:
    """For each chain, the sum of its parts. They have one list of strings, and hold no weight of 0
    and no string that no weight needs."""
    sums = list(map(_summed, chains))
    every = np.concatenate([each.keys for each in sums])
    needed = np.concatenate([numbers for *_, numbers in _strings_in(every, extractor)])
    # In the order met, a model's words would spell out its first training sentences.
    order = sorted(np.unique(needed).tolist(), key=strings.__getitem__)
    numbers = np.zeros(len(strings), np.int64)
    numbers[order] = np.arange(len(order))
    spelt = [strings[each] for each in order]
    return [_sorted(s._replace(keys=_renumbered(s.keys, extractor, numbers)), spelt) for s in sums]


def _summed(parts: Sequence[Rows]) -> Rows:
    distinct = KeyTable(np.concatenate([part.keys for part in parts]))
    keys, shares = distinct.keys, np.full(len(distinct.keys), 0.5**_RAREST)
    np.maximum.at(
        shares, distinct.numbers, np.nan_to_num(np.concatenate([p.shares for p in parts]))
    )
    states = summed_at(keys, parts)
    states.eliminate_zeros()
    (kept,) = np.diff(states.indptr).nonzero()
    return Rows(keys[kept], states[kept], shares[kept])


def _sorted(rows: Rows, strings: list[str]) -> Weights:
    order = rows.keys.argsort()
    states = rows.states[order].sorted_indices()
    rarities = -np.log2(np.minimum(rows.shares[order], 1)).round().astype(np.int8)
    bounds, labels = states.indptr.astype(np.int32), states.indices.astype(np.int16)
    return Weights(rows.keys[order], bounds, labels, states.data, strings, rarities)
