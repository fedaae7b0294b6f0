"""Which documents must stay on one side of a split, or a model is tested on what it has seen."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from seqcrf.base.arrays import Ints, owners_of
from seqcrf.base.errors import InputError
from seqcrf.base.tabulation import some
from seqcrf.formats.common.patients import (
    columns,
    numbered,
    patient_columns,
    patients_by,
    values_of,
)
from seqcrf.native.tables import StringTable
from seqcrf.text.copies import sentence_hashes
from seqcrf.text.document import Document
from seqcrf.text.normalise import fold
from seqcrf.text.tokeniser import Tokeniser

# A sentence in over a tenth of the texts is boilerplate. That count stays within these bounds.
_BOILERPLATE = 5, 100


def groups(documents: Sequence[Document], by: str | None = None) -> Ints:
    """A number for each document, shared by copies and near copies, and by documents with one
    value in the column `by`. That is by default any column whose name means a patient."""
    return _joined(len(documents), [_links(copies(documents)), *_patients(documents, by)])


def copies(documents: Sequence[Document]) -> Ints:
    """A number for each document, shared only by copies and near copies."""
    texts = numbered([fold("".join(each.text.split())) for each in documents])
    firsts = np.unique(texts, return_index=True)[1]
    near = firsts[_near_copies([documents[at].text for at in firsts])]
    return _joined(len(documents), [_links(texts), near])


def _patients(documents: Sequence[Document], by: str | None) -> Iterator[Ints]:
    for column in [by] if by else patient_columns(documents):
        values = values_of(documents, column)
        if by and not all(values):
            raise _missing(documents, by, values)
        yield _links(patients_by(documents, column))


def _joined(count: int, links: list[Ints]) -> Ints:
    one, other = np.hstack(links)
    graph = sparse.coo_array((np.ones(len(one)), (one, other)), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def _missing(documents: Sequence[Document], column: str, values: list[str]) -> InputError:
    if not any(values):
        names = some(["id", *columns(documents)])
        return InputError(f"no document has a value for {column!r}; choose from {names}")
    return InputError(
        f"{values.count(''):,} of {len(values):,} documents, such as "
        f"{documents[values.index('')].id!r}, have no {column!r}; give each one"
    )


def _links(numbers: Ints | list[int]) -> Ints:
    """(2, items): each item, and the first with its number."""
    return np.array([np.arange(len(numbers)), np.unique(numbers, return_index=True)[1][numbers]])


def _near_copies(texts: list[str]) -> Ints:
    """(2, pairs): texts whose shared sentences hold over half the tokens of each, boilerplate
    apart."""
    tokens = Tokeniser().split(texts)
    if not len(tokens):
        return np.zeros((2, 0), np.int64)
    words = StringTable()
    typed = words.add(tokens.characters, tokens.starts, tokens.ends)
    folded = np.array(numbered(list(map(fold, words.strings()))))[typed]
    _, first, sentences = np.unique(
        sentence_hashes(folded, tokens.sentences), return_index=True, return_inverse=True
    )
    owners = owners_of(tokens.documents)[tokens.sentences[:-1]]
    holds = sparse.csc_array((np.ones(len(owners), bool), (owners, sentences)))
    telling = np.diff(holds.indptr) <= np.clip(len(texts) // 10, *_BOILERPLATE)
    holds, lengths = holds[:, telling], np.diff(tokens.sentences)[first][telling]
    shared = (holds.multiply(lengths) @ holds.T).tocoo()
    own = shared.diagonal()
    alike = 2 * shared.data > np.maximum(own[shared.row], own[shared.col])
    return np.array([shared.row[alike], shared.col[alike]], np.int64)
