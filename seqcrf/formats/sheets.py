"""CSV and TSV: a header, then a row for each document, with a text column and perhaps an id column.

With start, end and label columns there is a row for each mention. A document's later rows repeat
its id, and leave its text blank or repeat it.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from seqcrf.formats.source import MAX_CHARACTERS, Flaw, Source, mention, offset, shown
from seqcrf.formats.target import Losses
from seqcrf.text.document import Document

COLUMNS = ["id", "text", "start", "end", "label", "mention", "identifier", "confidence"]
# Column names without spaces, underscores or capitals, the likeliest first.
_TEXT_NAMES = (
    *("text", "notetext", "reporttext", "documenttext", "fulltext", "abstract", "transcription"),
    *("body", "content", "narrative", "note", "notes", "report", "document", "sentence"),
)
_ID_NAMES = ("id", "noteid", "docid", "documentid", "reportid", "pmid", "rowid", "recordid")
_NUMBERS, _MISSING = ("start", "end", "confidence"), ("na", "n/a", "nan", "null")
_DELIMITERS = ",\t;|"
_LINES_ABOVE_HEADER = 10
# What a spreadsheet would run, and what would look like our own guard against that.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")

Row = tuple[int, list[str]]


def _column(header: list[str], names: Iterable[str]) -> int | None:
    plain = [re.sub(r"[\s_-]", "", cell).lower() for cell in header]
    return next((plain.index(name) for name in names if name in plain), None)


def find_header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The header's index among the lines, the delimiter and the columns' names."""
    found = []
    for at, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for delimiter in _DELIMITERS:
            header = [cell.strip(' "') for cell in line.split(delimiter)]
            if _column(header, _TEXT_NAMES) is not None:
                found.append((at, delimiter, header))
    # A title such as "Notes" may stand above the real header.
    sure = (each for each in found if _column(each[2], _ID_NAMES) is not None)
    return next(sure, found[0] if found else None)


def recognises(lines: list[str]) -> bool:
    """Without a suffix to go by, the first line must name both an id and a text."""
    found = find_header(lines[:1])
    return bool(found and _column(found[2], _ID_NAMES) is not None)


class _Columns:
    def __init__(self, header: list[str]) -> None:
        self.header = header
        self.guarded = header[: len(COLUMNS)] == COLUMNS
        self.at = {name: _column(header, [name]) for name in COLUMNS}
        self.at |= {"text": _column(header, _TEXT_NAMES), "id": _column(header, _ID_NAMES)}
        if None in (self.at["start"], self.at["end"], self.at["label"]):
            self.at |= dict.fromkeys(COLUMNS[2:])
        self.others = [at for at, name in enumerate(header) if name and at not in self.at.values()]

    def value(self, row: list[str], at: int | None) -> str:
        cell = row[at] if at is not None and at < len(row) else ""
        return cell[1:] if self.guarded and cell[:1] == "'" and _FORMULA.match(cell) else cell

    def get(self, row: list[str], name: str) -> str:
        cell = self.value(row, self.at[name])
        return "" if name in _NUMBERS and cell.strip().lower() in _MISSING else cell

    def continues(self, first: list[str], row: list[str]) -> bool:
        return (
            bool(self.get(row, "start"))
            and self.get(row, "id") == self.get(first, "id")
            and self.get(row, "text") in ("", self.get(first, "text"))
            and not (self.guarded and self.get(row, "text"))  # our own files never repeat it
        )


def read(source: Source) -> Iterator[Document]:
    if not source.head.strip():
        return
    found = find_header(source.head_lines())
    if not found:
        first = shown(source.head_lines()[0])
        raise source.error(f'no column of {first} is named as text; name that column "text"', 1)
    above, delimiter, _ = found
    rows = _rows(source, above, delimiter)
    columns = _Columns([cell.strip() for cell in next(rows)[1]])
    if columns.at["text"] is None:
        raise source.error('the header is badly quoted; name one column "text"', above + 1)
    group: list[Row] = []
    number = 0
    for row in chain(rows, [None]):
        if group and (row is None or not columns.continues(group[0][1], row[1])):
            number += 1
            yield from source.parse(group[0][0], _document, source.numbered(number), group, columns)
            group = []
        if row:
            group.append(row)


def _rows(source: Source, skip: int, delimiter: str) -> Iterator[Row]:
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
            if any(map(str.strip, row)):
                yield line, row
            line = skip + reader.line_num + 1
    except csv.Error as error:
        remedy = 'put the cell in double quotes, and write each " inside it as ""'
        raise source.error(f"this row cannot be read ({error}); {remedy}", line) from None


def _document(default_id: str, rows: list[Row], columns: _Columns) -> Document:
    first = rows[0][1]
    document = Document(columns.get(first, "id").strip() or default_id, columns.get(first, "text"))
    if columns.others:
        fields = {columns.header[at]: columns.value(first, at) for at in columns.others}
        document.meta["fields"] = fields
    named = max(at for at, name in enumerate(columns.header) if name) + 1
    for line, row in rows:
        if any(map(str.strip, row[named:])) and len(row) > len(columns.header):
            raise Flaw("this row has more cells than the header; put its text in quotes", line)
        if len(row) <= (columns.at["text"] or 0):
            raise Flaw(
                "this row ends before its text; put any text with line breaks in quotes", line
            )
        start, end, label, quoted, identifier, score = (columns.get(row, n) for n in COLUMNS[2:])
        if (start + end).strip() or label.strip().lower() not in ("", *_MISSING):
            start, end = start.removesuffix(".0"), end.removesuffix(".0")  # from a data frame
            span = mention(
                document.text, offset(start, line), offset(end, line), label, quoted, line
            )
            span.identifier, span.confidence = identifier.strip() or None, _confidence(score, line)
            document.spans.append(span)
    return document


def _confidence(cell: str, line: int) -> float | None:
    try:
        value = float(cell.replace(",", ".")) if cell.strip() else None
    except ValueError:
        value = -1
    if value is not None and not 0 <= value <= 1:
        raise Flaw(f"the confidence is {shown(cell)}; give a number from 0 to 1", line)
    return value


def _as_text(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running a cell."""
    if isinstance(cell, int | float):
        return cell
    text = "" if cell is None else str(cell)
    return "'" + text if _FORMULA.match(text) else text


def write_csv(
    documents: Iterable[Document], out: IO[str], losses: Losses, delimiter: str = ","
) -> None:
    writer = csv.writer(out, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    documents = iter(documents)
    opening = list(islice(documents, 1))  # its other fields become the other columns
    others = [key for each in opening for key in each.meta.get("fields", {}) if key not in COLUMNS]
    writer.writerow(map(_as_text, COLUMNS + others))
    for document in chain(opening, documents):
        fields = document.meta.get("fields", {})
        losses.add("other fields", len(fields.keys() - set(others)))
        mentions: list[list[Any]] = [
            [s.start, s.end, s.label, document.text[s.start : s.end], s.identifier, s.confidence]
            for s in document.spans
        ]
        text, extra = document.text, list(map(fields.get, others))
        for cells in mentions or [[""] * 6]:
            writer.writerow(map(_as_text, [document.id, text, *cells, *extra]))
            text, extra = "", [""] * len(others)


def write_tsv(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    write_csv(documents, out, losses, "\t")
