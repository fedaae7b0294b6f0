"""CSV and TSV. common/tables.py says what the rows and columns mean."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from seqcrf.formats.common import headers, tables
from seqcrf.formats.common.sheet import Piece, as_sheet, pieces_of
from seqcrf.formats.common.source import MAX_CHARACTERS, Source, split_lines
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document

# What a spreadsheet would run, and what would look like our own guard against that.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_LIKE_AN_ID = re.compile(r"(?=\D*\d)[\w-]{1,64}")
_QUOTING = 'put the cell in double quotes, and write each " inside it as ""'


def read(source: Source) -> Iterator[Document]:
    if not source.head.strip():
        return
    lines = source.head_lines()
    found = headers.find(lines, source.reading)
    if not found:
        raise tables.no_text_column(source, next(filter(str.strip, lines), ""))
    rows = _rows(source, *found)
    _, header = next(rows)
    if header[: len(tables.COLUMNS)] == tables.COLUMNS:
        header = list(map(_unguarded, header))
        rows = ((line, list(map(_unguarded, cells))) for line, cells in rows)
    else:
        rows = (_not_run_together(source, row, found.delimiter) for row in rows)
    yield from tables.read_rows(source, header, rows)


def _rows(source: Source, skip: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    lines = chain.from_iterable(io.StringIO(block, newline="") for block in source.line_blocks())
    reader = csv.reader(
        islice(lines, skip, None),
        delimiter=delimiter,
        strict=True,
        skipinitialspace=delimiter == ",",
    )
    line = skip + 1
    try:
        for row in reader:
            yield line, row
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise source.error(f"this row cannot be read ({error}); {_QUOTING}", line) from None


def _not_run_together(
    source: Source, row: tuple[int, list[str]], delimiter: str
) -> tuple[int, list[str]]:
    """Refuse a row whose every line looks like a row: two stray quotes have joined them."""
    line, cells = row
    if "\n" not in (whole := delimiter.join(cells)) and "\r" not in whole:
        return row
    lines = list(filter(None, split_lines(whole)))
    parts = [each.split(delimiter, len(cells)) for each in lines]
    if len(parts) > 1 and len(cells) > 1 and all(len(each) >= len(cells) for each in parts):
        tabs_agree = delimiter == "\t" and all(len(each) == len(cells) for each in parts)
        ends_whole = "\n" not in cells[-1]
        if (tabs_agree and ends_whole) or all(_LIKE_AN_ID.fullmatch(each[0]) for each in parts):
            message = f'a " on this line seems to join {len(parts)} rows into one; {_QUOTING}'
            raise source.error(f"{message}, or if it is one row, save it as .xlsx or JSON", line)
    return row


def _guarded(value: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running a cell."""
    if value is None or isinstance(value, (int, float)):
        return "" if value is None else value
    text = value if isinstance(value, str) else tables.cell_text(value)
    return "'" + text if _FORMULA.match(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def write_csv(documents: Iterable[Document], out: IO[str], losses: Losses, by: str = ",") -> None:
    join_csv(pieces_of(documents), out, map, by)


def join_csv(
    pieces: Iterable[Piece], out: IO[str], each: Callable[..., Iterable[str]], by: str = ","
) -> None:
    """`each` may be a `map` that uses several cores."""

    def spelt(rows: Iterable[list[Any]]) -> str:
        writer = csv.writer(text := io.StringIO(), delimiter=by, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_guarded, row) for row in rows)
        return text.getvalue()

    with as_sheet(pieces) as sheet:
        out.write(spelt([sheet.header]))
        out.writelines(each(lambda batch: spelt(sheet.rows_in(batch)), sheet.batches()))


write_tsv, join_tsv = partial(write_csv, by="\t"), partial(join_csv, by="\t")
