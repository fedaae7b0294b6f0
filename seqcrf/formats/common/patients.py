"""Whose note a document is, where a table's column or a JSON key says so."""

from collections.abc import Hashable, Sequence

from seqcrf.formats.common.headers import names_patients, plain_names
from seqcrf.formats.common.tables import cell_text
from seqcrf.text.document import Document


def columns(documents: Sequence[Document]) -> list[str]:
    return list({name: None for each in documents for name in each.meta.get("fields", ())})


def patient_columns(documents: Sequence[Document]) -> list[str]:
    return [name for name in columns(documents) if names_patients(name)]


def values_of(documents: Sequence[Document], column: str) -> list[str]:
    """Blank where there is none. Files may differ in how they spell a column's name, in the case
    of its values, and in keeping a number's leading zeros."""
    wanted = plain_names([column])
    names = sorted({name for name in ["id", *columns(documents)] if plain_names([name]) == wanted})
    rows = ({"id": each.id} | each.meta.get("fields", {}) for each in documents)
    cells = ("".join(cell_text(row.get(name)).strip().casefold() for name in names) for row in rows)
    return [cell.lstrip("0") or cell[:1] for cell in cells]


def numbered(keys: Sequence[Hashable]) -> list[int]:
    """One number for equal keys, but a number of its own for each None."""
    numbers: dict[Hashable, int] = {}
    own = ((None, at) if key is None else key for at, key in enumerate(keys))
    return [numbers.setdefault(key, len(numbers)) for key in own]


def patients_by(documents: Sequence[Document], column: str) -> list[int]:
    """A number for each document. One with no value is taken for a patient's only note."""
    return numbered([value or None for value in values_of(documents, column)])
