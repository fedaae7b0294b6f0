"""A batch's attributes as the matrix that the CRF trains on."""

import numpy as np

from seqcrf.base.arrays import Floats, Ints, bounds_of
from seqcrf.crf.attributes import Attributes, Matrix
from seqcrf.features.batch import Batch
from seqcrf.features.extractor import Extractor, WordMarks, key
from seqcrf.native.tables import KeyTable


class _Columns:
    """Gives each new attribute the next column."""

    def __init__(self) -> None:
        self.keys: list[Ints] = [np.zeros(0, np.int64)]
        self.count = 0

    def take(self, slot: int, codes: Ints) -> Ints:
        table = KeyTable(codes)
        self.keys.append(key(slot, table.keys))
        self.count += len(table.keys)
        return (table.numbers + (self.count - len(table.keys))).astype(np.int32)


def _by_rows(columns: Ints, width: int) -> Matrix:
    """Ones, a byte each, at (row, columns[row, k]) wherever that column is not negative."""
    present = columns >= 0
    bounds = bounds_of(present.sum(axis=1))
    entries = (np.ones(bounds[-1], np.int8), columns[present], bounds.astype(np.int32))
    return Matrix(entries, shape=(len(columns), width))


def _one_by_one(marks: WordMarks) -> tuple[Ints, Ints, Floats]:
    """The owner, code and value of each mark."""
    owners, codes, values, _ = marks
    if values is None:
        return owners, codes, np.ones(len(codes))
    return owners.repeat(len(codes)), np.tile(codes, len(owners)), values.ravel().astype(float)


def attribute_matrix(extractor: Extractor, batch: Batch) -> tuple[Attributes, Ints]:
    """The attributes, and the key of each. A bundle is one word seen through one view."""
    columns = _Columns()
    uses, bundle_of, direct = _of_tokens(extractor, batch, columns)
    entries: list[tuple[Floats, Ints, Ints]] = []
    for marks in extractor.word_marks(batch.types.words, batch.strings):
        owners, codes, amounts = _one_by_one(marks)
        for slot, view in marks.slots:
            bundles = bundle_of[owners, view]
            kept = (bundles >= 0) & (codes >= 0)
            entries.append((amounts[kept], bundles[kept], columns.take(slot, codes[kept])))
    values, rows, numbers = map(np.concatenate, zip(*entries, strict=True))
    entries.clear()
    bundled = Matrix((values, (rows, numbers)), shape=(uses.shape[1], columns.count))
    return Attributes(_by_rows(direct, columns.count), uses, bundled), np.concatenate(columns.keys)


def _of_tokens(extractor: Extractor, batch: Batch, columns: _Columns) -> tuple[Matrix, Ints, Ints]:
    """tokens x bundles, the bundle of each word and view, and each token's own columns."""
    sources, views = extractor.sources(batch), np.arange(extractor.word_views)
    seen = np.append(batch.words, -1).astype(np.int32)[sources[: len(views)].T]  # (tokens, views)
    used = np.zeros((len(batch.types.words) + 1, len(views)), bool)  # the last row takes the -1s
    used[seen, views] = True
    used[-1] = False
    bundle_of = np.where(used, used.cumsum(dtype=np.int32).reshape(used.shape) - 1, -1)

    codes = extractor.token_codes(batch)
    direct = np.full((len(batch), len(extractor.token_slots)), -1, np.int32)
    for own, (slot, view, row) in zip(direct.T, extractor.token_slots, strict=True):
        here = np.append(codes[row], -1)[sources[view]]
        own[here >= 0] = columns.take(slot, here[here >= 0])
    return _by_rows(bundle_of[seen, views], int(used.sum())), bundle_of, direct
