"""Token scores from a model's weights: the same sums as in training, with no matrix built.

All that a word adds to the tokens around it is worked out when the word is first met, and kept.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from seqcrf.arrays import Floats, Ints, aligned_zeros, round_up
from seqcrf.features.batch import Batch, Strings
from seqcrf.features.extractor import Extractor, WordMarks
from seqcrf.features.templates import CODE_BITS
from seqcrf.native.jit import kernel
from seqcrf.native.prefetch import prefetch
from seqcrf.native.simd import LANES64, load, splat, store
from seqcrf.native.tables import MISSING, KeyTable, home_slot, key_slot

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Lookup = tuple[Ints, Ints, Ints, Ints, Floats]  # a KeyTable's slots, and then Weights' arrays
_AHEAD = 6  # lookups
_MANY_MARKS = 500


@dataclass(frozen=True)
class Weights:
    """Attribute keys[a] adds values[e] to labels[e], for bounds[a] <= e < bounds[a + 1]."""

    keys: Ints
    bounds: Ints
    labels: Ints
    values: Floats
    strings: list[str]  # what the codes in the keys stand for

    def matrix(self, labels: int) -> "csr_array":
        """attributes x labels"""
        from scipy.sparse import csr_array  # slow to import, and tagging does without it

        return csr_array((self.values, self.labels, self.bounds), (len(self.keys), labels))


@kernel
def _add(lookup: Lookup, wanted: Ints, rows: Ints, amounts: Floats, scores: Floats) -> None:
    """scores[rows[i]] += amounts[i] times the weights of the attribute whose key is wanted[i].

    A lookup is three reads from memory, each waiting for the last, so they are begun early.
    """
    slots, keys, bounds, labels, values = lookup
    last = len(wanted) - 1
    for i in range(len(wanted)):
        prefetch(slots, home_slot(slots, wanted[min(i + 3 * _AHEAD, last)]))
        likely = np.maximum(slots[home_slot(slots, wanted[min(i + 2 * _AHEAD, last)])], 0)
        prefetch(keys, likely)
        prefetch(bounds, likely)
        likely = np.maximum(slots[home_slot(slots, wanted[min(i + _AHEAD, last)])], 0)
        prefetch(labels, bounds[likely])
        prefetch(values, bounds[likely])
        attribute = slots[key_slot(slots, keys, wanted[i])]
        if attribute != MISSING:
            for e in range(np.uint32(bounds[attribute]), np.uint32(bounds[attribute + 1])):
                scores[np.uint64(rows[i]), np.uint16(labels[e])] += amounts[i] * values[e]


@kernel
def _score_words(
    lookup: Lookup, owners: Ints, codes: Ints, values: Floats, slots: Ints, views: int,
    spare: Ints, table: Floats,
) -> None:  # fmt: skip
    """`table` has a row for each word and view. A negative code makes a key that none has."""
    for row in range(len(slots)):
        for i in range(len(codes)):
            spare[0, i] = slots[row, 0] << CODE_BITS | codes[i]
            spare[1, i] = owners[i] * views + slots[row, 1]
        _add(lookup, spare[0], spare[1], values, table)


@kernel
def _add_by_code(
    by_code: Floats, owners: Ints, codes: Ints, values: Floats, slots: Ints, table: Floats
) -> None:
    for i in range(len(codes)):
        for row in range(len(slots) if codes[i] >= 0 else 0):
            for label in range(0, table.shape[2], LANES64):
                at = (owners[i], slots[row, 1], label)
                weights = load(by_code, (codes[i], slots[row, 1], label))
                store(table, at, load(table, at) + values[i] * weights)


@kernel
def _sum_words(table: Floats, words: Ints, sources: Ints, scores: Floats) -> None:
    for t in range(len(scores)):
        for label in range(0, scores.shape[1], LANES64):
            summed = splat(0.0)
            for view in range(table.shape[1]):
                if sources[view, t] >= 0:
                    summed += load(table, (words[sources[view, t]], view, label))
            store(scores, (t, label), summed)


@kernel
def _score_tokens(
    lookup: Lookup, sources: Ints, codes: Ints, slots: Ints, spare: Ints, ones: Floats,
    scores: Floats,
) -> None:  # fmt: skip
    for row in range(len(slots)):
        slot, seen, own, count = slots[row, 0], sources[slots[row, 1]], codes[slots[row, 2]], 0
        for t in range(len(scores)):
            spare[0, count], spare[1, count] = slot << CODE_BITS | own[seen[t]], t
            count += (seen[t] >= 0) & (own[seen[t]] >= 0)
        _add(lookup, spare[0, :count], spare[1], ones, scores)


class Scorer:
    def __init__(self, extractor: Extractor, weights: Weights, labels: int) -> None:
        self.extractor, self.weights = extractor, weights
        self.strings = Strings(weights.strings)
        self.index = KeyTable(weights.keys)
        self._lookup = (
            self.index.slots,
            weights.keys,
            weights.bounds,
            weights.labels,
            weights.values,
        )
        self._width = round_up(labels, LANES64)

    @property
    def bytes_per_word(self) -> int:
        return self.extractor.word_views * self._width * 8

    def scores(self, batch: Batch) -> Floats:
        """(tokens, labels and some padding), from all but the second pass's templates."""
        table, sources = batch.types.column(self._word_scores), batch.once(self.extractor.sources)
        scores = aligned_zeros((len(batch), self._width))
        _sum_words(table, batch.words, sources, scores)
        self.add(batch, self.extractor.first_pass_slots, scores)
        return scores

    def add(self, batch: Batch, slots: Ints, scores: Floats) -> None:
        """Add what these of the extractor's token slots give."""
        sources, codes = (
            batch.once(self.extractor.sources),
            self.extractor.token_codes(batch, slots),
        )
        spare = np.empty((2, len(scores)), np.int64)
        _score_tokens(self._lookup, sources, codes, slots, spare, np.ones(len(scores)), scores)

    def _word_scores(self, words: list[str]) -> Floats:
        table = np.zeros((len(words), self.extractor.word_views, self._width))
        for marks in self.extractor.word_marks(words, self.strings):
            count = int(marks.codes.max()) + 1 if len(marks.codes) > _MANY_MARKS else 0
            if 0 < count < len(marks.codes) // 4:  # as for vectors: look each code up only once
                each, by_code = np.arange(count), np.zeros((count, *table.shape[1:]))
                self._add_marks(WordMarks(each, each, np.ones(count), marks.slots), by_code)
                _add_by_code(by_code, *marks, table)
            else:
                self._add_marks(marks, table)
        return table

    def _add_marks(self, marks: WordMarks, table: Floats) -> None:
        spare = np.empty((2, len(marks.codes)), np.int64)
        _score_words(self._lookup, *marks, table.shape[1], spare, table.reshape(-1, self._width))
