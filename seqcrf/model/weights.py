"""A model's weights, and adding them to scores by their attributes' keys."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array  # slow to import, and tagging does without it

from seqcrf.base.arrays import Floats, Ints, aligned_zeros, bounds_of
from seqcrf.features.templates import CODE_BITS
from seqcrf.native.jit import kernel
from seqcrf.native.simd.prefetch import prefetch
from seqcrf.native.simd.vector import LANES64, load, store
from seqcrf.native.tables import MISSING, KeyTable, find_keys

CODES, TARGETS = 0, 1
_AHEAD = 8  # attributes
_FEW_CODES = 1024
_MOST_CELLS = 1 << 21
_HASHED = -1


@dataclass(frozen=True)
class Weights:
    """Attribute keys[a] adds values[e] to labels[e], for bounds[a] <= e < bounds[a + 1]."""

    keys: Ints
    bounds: Ints
    labels: Ints
    values: Floats
    strings: list[str]  # what the codes in the keys stand for
    rarities: Ints | None = None  # one token in about 2 ** rarities[a] had attribute a in training

    def matrix(self, labels: int) -> csr_array:
        """attributes x labels"""

        return csr_array((self.values, self.labels, self.bounds), (len(self.keys), labels))


Hashed = tuple[Ints, Ints, Ints, Ints, Floats]  # a KeyTable's slots, and then Weights' arrays


class Lookup(NamedTuple):
    """Most keys are found by hashing. A slot with few codes, such as that of a part of speech, has
    its weights in whole rows: rows[spans[slot, 0] + code], for code < spans[slot, 1]."""

    hashed: Hashed
    spans: Ints
    rows: Floats


def room_for(marks: int) -> Ints:
    """Row CODES and row TARGETS take the marks that `add_weights` adds. It overwrites all rows."""
    return np.empty((4, marks), np.int64)


@kernel
def _add_hashed(hashed: Hashed, slot: int, room: Ints, count: int, scores: Floats) -> None:
    places, keys, bounds, labels, values = hashed
    wanted, targets, found = room[CODES, :count], room[TARGETS], room[2]
    for i in range(count):
        wanted[i] |= slot << CODE_BITS
    find_keys(places, keys, wanted, room[3], found)
    hits = 0
    for i in range(count):
        attribute = found[i]
        found[np.uint64(hits)], targets[np.uint64(hits)] = attribute, targets[i]
        hits += attribute != MISSING
    for i in range(hits):
        prefetch(bounds, found[min(i + 2 * _AHEAD, hits - 1)])
        later = bounds[found[min(i + _AHEAD, hits - 1)]]
        prefetch(labels, later)
        prefetch(values, later)
        for e in range(np.uint32(bounds[found[i]]), np.uint32(bounds[found[i] + 1])):
            scores[np.uint64(targets[i]), np.uint16(labels[e])] += values[e]


@kernel
def add_weights(lookup: Lookup, slot: int, room: Ints, count: int, scores: Floats) -> None:
    """For the first `count` marks, scores[target] += the weights of the code in this slot. A
    negative code has none."""
    first, known = lookup.spans[slot, 0], lookup.spans[slot, 1]
    if known == _HASHED:
        _add_hashed(lookup.hashed, slot, room, count, scores)
        return
    for i in range(count):
        code, target = room[CODES, i], room[TARGETS, i]
        for label in range(0, scores.shape[1] if 0 <= code < known else 0, LANES64):
            row = load(lookup.rows, (first + code, label))
            store(scores, (target, label), load(scores, (target, label)) + row)


def lookup_for(weights: Weights, index: KeyTable, slots: int, width: int) -> Lookup:
    """`index` numbers the weights' keys, and `width` is that of the scores."""
    hashed = (index.slots, weights.keys, weights.bounds, weights.labels, weights.values)
    firsts = np.arange(slots) << CODE_BITS
    ends = weights.keys.searchsorted(firsts | ((1 << CODE_BITS) - 1), "right")
    counts = np.maximum(np.append(-1, weights.keys)[ends] - firsts + 1, 0)
    few = counts <= _FEW_CODES
    few &= (counts * few).cumsum() * width <= _MOST_CELLS
    bounds = bounds_of(counts * few)
    rows = aligned_zeros((bounds[-1], width))
    codes, room = np.arange(_FEW_CODES), room_for(_FEW_CODES)
    for slot in few.nonzero()[0].tolist():
        room[CODES], room[TARGETS] = codes, codes + bounds[slot]
        _add_hashed(hashed, slot, room, counts[slot], rows)
    return Lookup(hashed, np.column_stack([bounds[:-1], np.where(few, counts, _HASHED)]), rows)
