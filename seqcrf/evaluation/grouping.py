"""Which documents must stay on one side of a split, or a model is tested on what it has seen."""

import re
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from seqcrf.base.arrays import Ints, owners_of
from seqcrf.base.errors import InputError
from seqcrf.formats.common.headers import plain_names
from seqcrf.formats.common.tables import as_text
from seqcrf.formats.common.target import some
from seqcrf.native.tables import StringTable
from seqcrf.text.copies import sentence_hashes
from seqcrf.text.document import Document
from seqcrf.text.normalise import fold
from seqcrf.text.tokeniser import Tokeniser

_PATIENT = re.compile(
    r"(patient|pat|pt|subject|person)(id|no|num|number|mrn)|patient|mrn|nhsnumber"
)
# A sentence in over a tenth of the texts is boilerplate. That count stays within these bounds.
_BOILERPLATE = 5, 100


def groups(documents: Sequence[Document], by: str | None = None) -> Ints:
    """A number for each document, shared by copies and near copies, and by documents with one
    value in the column `by`. That is by default any column whose name means a patient."""
    return _joined(len(documents), [_links(copies(documents)), *_patients(documents, by)])


def copies(documents: Sequence[Document]) -> Ints:
    """A number for each document, shared only by copies and near copies."""
    texts = _numbered([_bare(each.text) for each in documents])
    firsts = np.unique(texts, return_index=True)[1]
    near = firsts[_near_copies([documents[at].text for at in firsts])]
    return _joined(len(documents), [_links(texts), near])


def _patients(documents: Sequence[Document], by: str | None) -> Iterator[Ints]:
    for column in [by] if by else patient_columns(documents):
        values = _values(documents, column)
        if by and not all(values):
            raise _missing(documents, by, values)
        yield _links(_numbered([value or at for at, value in enumerate(values)]))


def _joined(count: int, links: list[Ints]) -> Ints:
    one, other = np.hstack(links)
    graph = sparse.coo_array((np.ones(len(one)), (one, other)), (count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)


def patient_columns(documents: Sequence[Document]) -> list[str]:
    return [name for name in _columns(documents) if _PATIENT.fullmatch(plain_names([name])[0])]


def _columns(documents: Sequence[Document]) -> list[str]:
    return list({name: None for each in documents for name in each.meta.get("fields", ())})


def _values(documents: Sequence[Document], column: str) -> list[str]:
    """Files may differ in how they spell a column's name, and in the case of its values."""
    (wanted,) = plain_names([column])
    names = {name for name in ["id", *_columns(documents)] if plain_names([name]) == [wanted]}
    rows = ({"id": each.id} | each.meta.get("fields", {}) for each in documents)
    return ["".join(_bare(as_text(row.get(name))) for name in sorted(names)) for row in rows]


def _missing(documents: Sequence[Document], column: str, values: list[str]) -> InputError:
    if not any(values):
        columns = some(["id", *_columns(documents)])
        return InputError(f"no document has a value for {column!r}; choose from {columns}")
    return InputError(
        f"{values.count(''):,} of {len(values):,} documents, such as "
        f"{documents[values.index('')].id!r}, have no {column!r}; give each one"
    )


def _bare(text: str) -> str:
    return fold("".join(text.split()))


def _numbered(keys: Sequence[Hashable]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)


def _links(numbers: Ints) -> Ints:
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
    folded = _numbered(list(map(fold, words.strings())))[typed]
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
