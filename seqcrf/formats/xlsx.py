"""Excel workbooks, through openpyxl. common/tables.py says what the rows and columns mean."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import IO, Any

from seqcrf.base.errors import InputError
from seqcrf.formats.common import headers, tables
from seqcrf.formats.common.extras import bytes_of, library
from seqcrf.formats.common.sheet import as_sheet, pieces_of
from seqcrf.formats.common.source import Source
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document

_MOST_CHARACTERS, _MOST_ROWS = 32_767, 1_048_576  # Excel's limits, for a cell and a sheet
# A workbook spells a character that XML would lose as _x000D_, which openpyxl leaves to its caller.
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_TO_ESCAPE = re.compile(f"[\0-\x08\x0b-\x1f\ufffe\uffff]|(?={_ESCAPE.pattern})_")


def read(source: Source) -> Iterator[Document]:
    rows = _rows(source)
    if header := next(rows, None):
        yield from tables.read_rows(source, header, rows)


def _rows(source: Source) -> Iterator[Any]:
    """The header of the first visible sheet, and then the rows of all that have that header."""
    wanted = None
    with bytes_of(source, "Excel") as stream, closing(_opened(stream, data_only=True)) as book:
        for sheet in sorted(book.worksheets, key=lambda each: each.sheet_state != "visible"):
            rows = _cells(sheet)
            first = list(islice(rows, headers.ROWS_ABOVE))
            names = [[tables.cell_text(_value(cell)).strip() for cell in row] for _, row in first]
            if not any(map(any, names)):
                continue
            at = headers.header_row(names, source.reading)
            header = [] if at is None else names[at]
            if wanted is None:
                if at is None:
                    raise tables.no_text_column(source, next(filter(any, names)))
                yield (wanted := header)
            elif sheet.sheet_state != "visible" or _named(header) != _named(wanted):
                source.left_out.add("sheets that are hidden, or have other columns than the first")
                continue
            below = islice(chain(first, rows), names.index(header) + 1, None)
            yield from _values(source, wanted, below, _formulas(stream, sheet.title))


def _opened(stream: IO[bytes], data_only: bool) -> Any:
    return library("openpyxl", "xlsx").load_workbook(stream, read_only=True, data_only=data_only)


def _cells(sheet: Any) -> Iterator[tables.Row]:
    sheet.reset_dimensions()  # some programs state them wrongly, and rows would be lost
    return enumerate(sheet.iter_rows(), 1)


def _formulas(stream: IO[bytes], title: str) -> Iterator[tables.Row]:
    """The sheet with formulas in place of their results. It is opened only if it is read."""
    with closing(_opened(stream, data_only=False)) as book:
        yield from _cells(book[title])


def _named(header: list[str]) -> list[tuple[int, str]]:
    return [each for each in enumerate(headers.plain_names(header)) if each[1]]


def _values(
    source: Source, header: list[str], rows: Iterator[tables.Row], formulas: Iterator[tables.Row]
) -> Iterator[tables.Row]:
    """pandas saves a note that opens with = as a formula, whose result is missing or 0."""
    text, *_ = headers.text_columns(header, source.reading)
    for number, cells in rows:
        values = [*map(_value, cells), *[None] * (len(header) - len(cells))]
        is_stored = text < len(cells) and hasattr(cells[text], "row")
        if is_stored and cells[text].data_type == "n" and not values[text]:
            typed = next(own for at, own in formulas if at == number)[text]
            if typed.data_type == "f":
                values[text] = _value(typed)
                source.left_out.add("results that the text's formulas lack (read as typed)")
        yield number, values


def _value(cell: Any) -> Any:
    """A number keeps the zeros that its format shows before it, as a record number's does."""
    if type(value := cell.value) is str:
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value


def write(documents: Iterable[Document], out: IO[bytes], losses: Losses) -> None:
    openpyxl = library("openpyxl", "xlsx")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("mentions")
    sheet.freeze_panes = "A2"

    def cell(value: Any, name: str) -> Any:
        if value is None or (isinstance(value, int | float) and abs(value) < 1e15):  # 15 digits
            return value
        text = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", tables.cell_text(value))
        if len(text.encode("utf-16-le")) > 2 * _MOST_CHARACTERS:
            limit = f"the {_MOST_CHARACTERS:,} characters that a cell can hold"
            raise InputError(f"document {name!r} has more than {limit}; write .csv or .parquet")
        made = openpyxl.cell.WriteOnlyCell(sheet, text)
        made.data_type, made.number_format = "s", "@"  # text, even if it opens with =
        return made

    with as_sheet(pieces_of(documents)) as table:
        try:
            for number, row in enumerate(chain([table.header], table.rows()), 1):
                if number > _MOST_ROWS:
                    raise InputError(f"a sheet holds {_MOST_ROWS:,} rows; write .csv or .parquet")
                sheet.append([cell(value, row[0]) for value in row])
        finally:
            book.save(out)  # which also deletes openpyxl's temporary file
