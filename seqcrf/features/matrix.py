"""A batch's attributes as the matrix that the CRF trains on."""

from functools import cache

import numpy as np

from seqcrf.base.arrays import Bools, Floats, Ints, bounds_of
from seqcrf.crf.attributes import Attributes, Matrix
from seqcrf.features.batch import Batch
from seqcrf.features.extractor import Extractor, WordMarks, key
from seqcrf.features.privacy import Privacy
from seqcrf.native.tables import KeyTable


class _Columns:
    """Gives each new attribute the next column."""

    def __init__(self) -> None:
        self.keys: list[Ints] = [np.zeros(0, np.int64)]
        self.count = 0

    def take(self, slot: int, codes: KeyTable, wanted: Bools | None) -> Ints:
        """The column of each code that went into the table, or -1 where it is not wanted."""
        wanted = np.ones(len(codes.keys), bool) if wanted is None else wanted
        columns = np.where(wanted, wanted.cumsum(dtype=np.int32) + (self.count - 1), -1)
        self.keys.append(key(slot, codes.keys[wanted]))
        self.count += len(self.keys[-1])
        return columns[codes.numbers]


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


def attribute_matrix(
    extractor: Extractor, batch: Batch, privacy: Privacy | None = None
) -> tuple[Attributes, Ints]:
    """The attributes, and the key of each. With `privacy`, those that it forbids are left out.

    A bundle is one word seen through one view.
    """
    columns, sources, words = _Columns(), extractor.sources(batch), len(batch.types.words)
    uses, bundle_of = _bundles(batch, sources[: extractor.word_views])
    direct = _of_tokens(extractor, batch, sources, columns, privacy)

    @cache
    def documents_of_words(privacy: Privacy, view: int) -> Matrix:
        tokens = sources[view][sources[view] >= 0]
        return privacy.occurrences(batch.words[tokens], tokens, words)

    entries: list[tuple[Floats, Ints, Ints]] = []
    for marks in extractor.word_marks(batch.types.words, batch.strings):
        owners, codes, amounts = _one_by_one(marks)
        for slot, view in marks.slots:
            bundles = bundle_of[owners, view]
            (kept,) = ((bundles >= 0) & (codes >= 0)).nonzero()
            table, common = KeyTable(codes[kept]), None
            if privacy and extractor.template(slot).private:
                marked = (np.ones(len(kept), bool), (table.numbers, owners[kept]))
                words_of_codes = Matrix(marked, (len(table.keys), words))
                common = privacy.is_common(words_of_codes @ documents_of_words(privacy, view))
            own = columns.take(slot, table, common)
            kept = kept[own >= 0]
            entries.append((amounts[kept], bundles[kept], own[own >= 0]))
    values, rows, numbers = map(np.concatenate, zip(*entries, strict=True))
    entries.clear()
    bundled = Matrix((values, (rows, numbers)), shape=(uses.shape[1], columns.count))
    dense = None
    for slot, template in extractor.dense.items():
        dense = template.read(batch) if dense is None else np.hstack([dense, template.read(batch)])
        columns.keys.append(key(slot, np.arange(template.size)))
    attributes = Attributes(_by_rows(direct, columns.count), uses, bundled, dense)
    return attributes, np.concatenate(columns.keys)


def _bundles(batch: Batch, sources: Ints) -> tuple[Matrix, Ints]:
    """tokens x bundles, and the bundle of each word and view."""
    views = np.arange(len(sources))
    seen = np.append(batch.words, -1).astype(np.int32)[sources.T]  # (tokens, views)
    used = np.zeros((len(batch.types.words) + 1, len(views)), bool)  # the last row takes the -1s
    used[seen, views] = True
    used[-1] = False
    bundle_of = np.where(used, used.cumsum(dtype=np.int32).reshape(used.shape) - 1, -1)
    return _by_rows(bundle_of[seen, views], int(used.sum())), bundle_of


def _of_tokens(
    extractor: Extractor, batch: Batch, sources: Ints, columns: _Columns, privacy: Privacy | None
) -> Ints:
    """(tokens, token slots): each token's own columns."""
    direct = np.full((len(batch), len(extractor.token_slots)), -1, np.int32)
    if (codes := extractor.token_codes(batch)) is None:
        return direct
    for own, (slot, view, row) in zip(direct.T, extractor.token_slots, strict=True):
        here = np.append(codes[row], -1)[sources[view]]
        table, common = KeyTable(here[here >= 0]), None
        if privacy and extractor.template(slot).private:
            tokens = sources[view][here >= 0]
            # A token's code may spell the next word too, so that word has to count as well.
            items = np.where(np.append(privacy.documents, 0)[tokens + 1] >= 0, table.numbers, -1)
            common = privacy.is_common(privacy.occurrences(items, tokens, len(table.keys)))
        own[here >= 0] = columns.take(slot, table, common)
    return direct
