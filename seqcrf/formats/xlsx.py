"""Excel workbooks, through openpyxl. common/tables.py says what the rows and columns mean."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import IO, Any

from seqcrf.base.errors import InputError
from seqcrf.formats.common import headers, tables
from seqcrf.formats.common.extras import bytes_of, library
from seqcrf.formats.common.source import Source
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document

_MOST_CHARACTERS, _MOST_ROWS = 32_767, 1_048_576  # Excel's limits, for a cell and a sheet
# A workbook spells a character that XML would lose as _x000D_, which openpyxl leaves to its caller.
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_TO_ESCAPE = re.compile(f"[\0-\x08\x0b-\x1f\ufffe\uffff]|(?={_ESCAPE.pattern})_")


def read(source: Source) -> Iterator[Document]:
    rows = _rows(source)
    first = list(islice(rows, headers.ROWS_ABOVE))
    names = [[tables.as_text(cell).strip() for cell in cells] for _, cells in first]
    if not any(map(any, names)):
        return
    if (at := headers.header_row(names, source.reading)) is None:
        error = tables.no_text_column(source, next(filter(any, names)))
        raise InputError(f"{error}. Only the first sheet is read, so put the table there")
    header = names[at]
    padded = ((n, cells + [None] * (len(header) - len(cells))) for n, cells in chain(first, rows))
    yield from tables.read_rows(source, header, islice(padded, at + 1, None))


def _rows(source: Source) -> Iterator[tuple[int, list[Any]]]:
    """Of the first sheet that is not hidden."""
    load = library("openpyxl", "xlsx").load_workbook
    with (
        bytes_of(source, "Excel") as stream,
        closing(load(stream, read_only=True, data_only=True)) as book,
    ):
        sheet, *others = sorted(book.worksheets, key=lambda each: each.sheet_state != "visible")
        source.left_out.add("sheets after a workbook's first", len(others))
        sheet.reset_dimensions()  # some programs state them wrongly, and rows would be lost
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, list(map(_unescaped, cells))


def _unescaped(cell: Any) -> Any:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), cell) if type(cell) is str else cell


def write(documents: Iterable[Document], out: IO[bytes], losses: Losses) -> None:
    openpyxl = library("openpyxl", "xlsx")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("mentions")
    sheet.freeze_panes = "A2"

    def cell(value: Any, name: str) -> Any:
        if value is None or (isinstance(value, int | float) and abs(value) < 1e15):  # 15 digits
            return value
        text = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", tables.as_text(value))
        if len(text.encode("utf-16-le")) > 2 * _MOST_CHARACTERS:
            limit = f"the {_MOST_CHARACTERS:,} characters that a cell can hold"
            raise InputError(f"document {name!r} has more than {limit}; write .csv or .parquet")
        made = openpyxl.cell.WriteOnlyCell(sheet, text)
        made.data_type, made.number_format = "s", "@"  # text, even if it opens with =
        return made

    with tables.as_rows(documents) as (header, rows):
        try:
            for number, row in enumerate(chain([header], rows), 1):
                if number > _MOST_ROWS:
                    raise InputError(f"a sheet holds {_MOST_ROWS:,} rows; write .csv or .parquet")
                sheet.append([cell(value, row[0]) for value in row])
        finally:
            book.save(out)  # which also deletes openpyxl's temporary file
