"""Token scores from a model's weights: the same sums as in training, with no matrix built.

All that a word adds to the tokens around it is worked out when the word is first met, and kept in
a table with a row of label scores for each word and view.
"""

import numpy as np

from seqcrf.base.arrays import Bools, Floats, Ints, aligned_zeros, round_up
from seqcrf.features.batch import Batch, Strings
from seqcrf.features.extractor import Extractor
from seqcrf.model.weights import CODES, TARGETS, Lookup, Weights, add_weights, lookup_for, room_for
from seqcrf.native.jit import kernel
from seqcrf.native.simd.prefetch import prefetch
from seqcrf.native.simd.vector import LANES64, fma, load, splat, store
from seqcrf.native.tables import KeyTable

_AHEAD = 12  # tokens


@kernel
def _score_words(
    lookup: Lookup, owners: Ints, codes: Ints, slots: Ints, views: int, room: Ints, table: Floats
) -> None:
    """`table` is flattened: word w's row for view v is w * views + v."""
    for row in range(len(slots)):
        for i in range(len(codes)):
            room[CODES, i], room[TARGETS, i] = codes[i], owners[i] * views + slots[row, 1]
        add_weights(lookup, slots[row, 0], room, len(codes), table)


@kernel
def _add_products(
    by_code: Floats, owners: Ints, values: Floats, slots: Ints, table: Floats
) -> None:
    """table[owners[i], view] += sum_c values[i, c] by_code[c, view]"""
    for i in range(len(owners)):
        for row in range(len(slots)):
            for label in range(0, table.shape[2], LANES64):
                view, summed = slots[row, 1], load(table, (owners[i], slots[row, 1], label))
                for c in range(len(by_code)):
                    summed = fma(values[i, np.uint64(c)], load(by_code, (c, view, label)), summed)
                store(table, (owners[i], view, label), summed)


@kernel
def _sum_words(table: Floats, words: Ints, sources: Ints, scores: Floats) -> None:
    size = table.shape[1] * table.shape[2]
    for t in range(len(scores)):
        later = words[min(t + _AHEAD, len(words) - 1)] * size
        for cell in range(later, later + size, LANES64):
            prefetch(table, cell)
        for label in range(0, scores.shape[1], LANES64):
            summed = splat(0.0)
            for view in range(table.shape[1]):
                if sources[view, t] >= 0:
                    summed += load(table, (words[np.uint64(sources[view, t])], view, label))
            store(scores, (t, label), summed)


@kernel
def _score_tokens(
    lookup: Lookup, sources: Ints, codes: Ints, slots: Ints, room: Ints, marked: Bools,
    scores: Floats,
) -> None:  # fmt: skip
    marks, targets = room[CODES], room[TARGETS]
    for row in range(len(slots)):
        seen, own, count = sources[slots[row, 1]], codes[slots[row, 2]], np.uint64(0)
        for t in range(len(scores)):
            marks[count], targets[count] = own[seen[t]], t
            count += np.uint64((seen[t] >= 0) & (own[seen[t]] >= 0))
        for i in range(count):
            marked[np.uint64(targets[i])] = True
        add_weights(lookup, slots[row, 0], room, np.int64(count), scores)


class Scorer:
    def __init__(self, extractor: Extractor, weights: Weights, labels: int) -> None:
        self.extractor, self.weights = extractor, weights
        self.strings = Strings(weights.strings)
        self.index = KeyTable(weights.keys)
        self._width = round_up(labels, LANES64)
        self._lookup = lookup_for(weights, self.index, len(extractor.slots), self._width)
        self._dense = [
            template.weighted(self._by_code(slot, template.size))
            for slot, template in extractor.dense.items()
        ]

    @property
    def bytes_per_word(self) -> int:
        dense = sum(each.bytes_per_word for each in self.extractor.dense.values())
        return self.extractor.word_views * self._width * 8 + dense

    def scores(self, batch: Batch) -> Floats:
        """(tokens, labels and some padding), from all but the second pass's templates."""
        table, sources = batch.types.column(self._word_scores), batch.once(self.extractor.sources)
        scores = aligned_zeros((len(batch), self._width))
        _sum_words(table, batch.words, sources, scores)
        self.add(batch, self.extractor.first_pass_slots, scores)
        for weighted in self._dense:
            scores += weighted(batch)
        return scores

    def add(self, batch: Batch, slots: Ints, scores: Floats) -> Ints:
        """Add what these of the extractor's token slots give. Returns the tokens that they mark."""
        if (codes := self.extractor.token_codes(batch, slots)) is None:
            return batch.words[:0]
        sources, marked = batch.once(self.extractor.sources), np.zeros(len(scores), bool)
        _score_tokens(self._lookup, sources, codes, slots, room_for(len(scores)), marked, scores)
        return marked.nonzero()[0]

    def _by_code(self, slot: int, size: int) -> Floats:
        """(codes, labels and some padding): the weights of a slot's first codes."""
        rows, room = aligned_zeros((size, self._width)), room_for(size)
        room[CODES] = room[TARGETS] = np.arange(size)
        add_weights(self._lookup, slot, room, size, rows)
        return rows

    def _word_scores(self, words: list[str]) -> Floats:
        table = aligned_zeros((len(words), self.extractor.word_views, self._width))
        for owners, codes, values, slots in self.extractor.word_marks(words, self.strings):
            if values is None:
                self._add_marks(owners, codes, slots, table)
            else:
                by_code = aligned_zeros((len(codes), *table.shape[1:]))
                self._add_marks(np.arange(len(codes)), codes, slots, by_code)
                _add_products(by_code, owners, values, slots, table)
        return table

    def _add_marks(self, owners: Ints, codes: Ints, slots: Ints, table: Floats) -> None:
        room, rows = room_for(len(codes)), table.reshape(-1, self._width)
        _score_words(self._lookup, owners, codes, slots, table.shape[1], room, rows)
