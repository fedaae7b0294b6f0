"""Token scores from a model's weights: the same sums as in training, with no matrix built.

All that a word adds to the tokens around it is worked out when the word is first met, and kept.
"""

from dataclasses import dataclass

import numpy as np

from seqcrf.arrays import Floats, Ints, aligned_zeros, round_up
from seqcrf.features.batch import Batch, Strings
from seqcrf.features.extractor import Extractor
from seqcrf.features.templates import CODE_BITS
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd import LANES64, load, splat, store
from seqcrf.native.tables import MISSING, KeyTable, key_slot

Lookup = tuple[Ints, Ints, Ints, Ints, Floats]  # a KeyTable's slots, and then Weights' arrays


@dataclass(frozen=True)
class Weights:
    """Attribute keys[a] adds values[e] to labels[e], for bounds[a] <= e < bounds[a + 1]."""

    keys: Ints
    bounds: Ints
    labels: Ints
    values: Floats
    strings: list[str]  # what the codes in the keys stand for


@inline
def _add_attribute(lookup: Lookup, slot: int, code: int, value: float, scores: Floats) -> None:
    slots, keys, bounds, labels, values = lookup
    if code >= 0:
        attribute = slots[key_slot(slots, keys, slot << CODE_BITS | code)]
        if attribute != MISSING:
            for e in range(bounds[attribute], bounds[attribute + 1]):
                scores[labels[e]] += value * values[e]


@kernel
def _score_words(
    lookup: Lookup, owners: Ints, codes: Ints, values: Floats, slots: Ints, table: Floats
) -> None:
    for row in range(len(slots)):
        slot, view = slots[row, 0], slots[row, 1]
        for i in range(len(codes)):
            _add_attribute(lookup, slot, codes[i], values[i], table[owners[i], view])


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
def _score_tokens(lookup: Lookup, sources: Ints, codes: Ints, slots: Ints, scores: Floats) -> None:
    for row in range(len(slots)):
        slot, seen, own = slots[row, 0], sources[slots[row, 1]], codes[slots[row, 2]]
        for t in range(len(scores)):
            if seen[t] >= 0:
                _add_attribute(lookup, slot, own[seen[t]], 1.0, scores[t])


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
        _score_tokens(self._lookup, sources, codes, slots, scores)

    def _word_scores(self, words: list[str]) -> Floats:
        table = np.zeros((len(words), self.extractor.word_views, self._width))
        for marks in self.extractor.word_marks(words, self.strings):
            _score_words(self._lookup, *marks, table)
        return table
