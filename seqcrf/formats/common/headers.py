"""A table's header: which row it is, and which of its columns hold the text and the id."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from seqcrf.formats.common.options import Reading

ROWS_ABOVE = 10  # the most, of titles and blanks, that may stand above a header
# Column names without spaces, underscores or capitals. Those of the second kind may also name a
# column such as the type of a document, so they count only if no other could be the text.
_TEXT_NAMES = ("text", "notetext", "reporttext", "documenttext", "fulltext")
_LOOSE_NAMES = (
    *("abstract", "transcription", "body", "content", "narrative"),
    *("note", "notes", "report", "document", "sentence"),
)
_ID_NAMES = ("id", "noteid", "docid", "documentid", "reportid", "pmid", "rowid", "recordid")
_DELIMITERS = ",\t;|"
_ID_ENDS = re.compile(f'[Ii][Dd][ "]*([{_DELIMITERS}]|$)')  # as each of _ID_NAMES does
_NOT_IN_NAME = re.compile(r"[\s_-]")
_PATIENT = re.compile(
    r"(patient|pat|pt|subject|person)(id|no|num|number|mrn)|patient|mrn|nhsnumber"
)


def plain_names(cells: Sequence[str]) -> list[str]:
    return [_NOT_IN_NAME.sub("", cell).lower() for cell in cells]


def _columns(header: Sequence[str], names: Sequence[str]) -> list[int]:
    plain = plain_names(header)
    return [at for name in names for at, each in enumerate(plain) if each == name]


def _named(header: Sequence[str], name: str) -> list[int]:
    return [header.index(name)] if name in header else _columns(header, plain_names([name]))


def text_columns(header: Sequence[str], reading: Reading) -> list[int]:
    """The columns that may be the text. Unless there is just one, the user must say."""
    if reading.text_column:
        return _named(header, reading.text_column)
    if sure := _columns(header, ["text"]) or _columns(header, _TEXT_NAMES):
        return sure
    loose = _columns(header, _LOOSE_NAMES)
    rivals = [at for at, name in enumerate(plain_names(header)) if name.endswith(("text", "txt"))]
    return loose and loose + rivals


def id_column(header: Sequence[str], reading: Reading) -> int | None:
    found = _named(header, reading.id_column) if reading.id_column else _columns(header, _ID_NAMES)
    return found[0] if found else None


def header_row(rows: Sequence[Sequence[str]], reading: Reading) -> int | None:
    """Which of a table's first rows names its text column.

    A row below the first is data, even if a cell of it says "Report", unless all above it are
    titles, which are narrower than it, or it also names an id.
    """
    found: list[tuple[bool, bool, int]] = []
    widest = 0
    for at, row in enumerate(rows[:ROWS_ABOVE]):
        filled = [place for place, cell in enumerate(row, 1) if cell]
        width = max(filled, default=0)
        if text_columns(row, reading):
            has_id = id_column(row, Reading()) is not None
            is_sure = bool(reading.text_column or _columns(row, _TEXT_NAMES))
            below_titles = widest < width and (is_sure or widest <= 1)
            if not widest or below_titles or has_id or reading.text_column:
                found.append((has_id, len(filled) > 1, -at))
            elif is_sure and widest == 1:  # a title above the only column
                found.append((False, False, -at))
            elif (
                is_sure
                and found
                and not found[0][0]
                and not _columns(rows[-found[0][2]], _TEXT_NAMES)
            ):
                return None  # "Notes, March" above "mrn,text", or a header above data: who knows?
        widest = max(widest, width)
    return -max(found)[2] if found else None


class Header(NamedTuple):
    lines_above: int
    delimiter: str


def find(lines: list[str], reading: Reading) -> Header | None:
    """In delimited text, under the delimiter that gives it the most columns."""
    found = []
    for delimiter in _DELIMITERS:
        rows = [[cell.strip(' "') for cell in line.split(delimiter)] for line in lines[:ROWS_ABOVE]]
        if (at := header_row(rows, reading)) is not None:
            found.append((len(rows[at]), Header(at, delimiter)))
    return max(found, key=lambda each: each[0])[1] if found else None


def opens_a_table(lines: list[str], reading: Reading) -> bool:
    """Without a suffix to go by, the first line must name an id and a text, or the given column."""
    if not (lines and (reading.text_column or reading.id_column or _ID_ENDS.search(lines[0]))):
        return False
    found = find(lines[:1], reading)
    if not found:
        return False
    header = [cell.strip(' "') for cell in lines[0].split(found.delimiter)]
    return bool(reading.text_column) or id_column(header, reading) is not None


def names_patients(column: str) -> bool:
    return bool(_PATIENT.fullmatch(plain_names([column])[0]))
