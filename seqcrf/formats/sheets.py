"""CSV and TSV: a header, then a row for each document, with a text column and perhaps an id column.

With start, end and label columns there is a row for each mention. A document's later rows repeat
its id, and leave its text blank or repeat it.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice, starmap
from operator import itemgetter
from typing import IO, Any, NamedTuple

from seqcrf.formats.common.mentions import mention, offset
from seqcrf.formats.common.options import AS_USUAL, Reading
from seqcrf.formats.common.source import MAX_CHARACTERS, Flaw, Source, shown
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document

COLUMNS = ["id", "text", "start", "end", "label", "mention", "identifier", "confidence"]
# Column names without spaces, underscores or capitals, the likeliest first.
_TEXT_NAMES = (
    *("text", "notetext", "reporttext", "documenttext", "fulltext", "abstract", "transcription"),
    *("body", "content", "narrative", "note", "notes", "report", "document", "sentence"),
)
_ID_NAMES = ("id", "noteid", "docid", "documentid", "reportid", "pmid", "rowid", "recordid")
_MISSING = {"na", "n/a", "nan", "null"}
_DELIMITERS = ",\t;|"
_LINES_ABOVE_HEADER = 10
# What a spreadsheet would run, and what would look like our own guard against that.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_NOT_IN_NAME = re.compile(r"[\s_-]")

# A line's number, its cells, and their values: those of COLUMNS, and then any others.
Row = tuple[int, list[str], Sequence[str]]


def _plain_names(header: list[str]) -> list[str]:
    return [_NOT_IN_NAME.sub("", cell).lower() for cell in header]


def _column(plain: list[str], names: Iterable[str]) -> int | None:
    return next((plain.index(name) for name in names if name in plain), None)


class Header(NamedTuple):
    lines_above: int
    delimiter: str
    has_id: bool


def _names(given: str | None, usual: Sequence[str]) -> Sequence[str]:
    return _plain_names([given]) if given else usual


def find_header(lines: list[str], reading: Reading = AS_USUAL) -> Header | None:
    """The first that names a text and an id, since a title such as "Notes" may stand above it.
    Failing that, the first that names a text.
    """
    first = None
    for at, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for delimiter in _DELIMITERS:
            plain = _plain_names([cell.strip(' "') for cell in line.split(delimiter)])
            if _column(plain, _names(reading.text_column, _TEXT_NAMES)) is not None:
                found = Header(at, delimiter, _column(plain, _ID_NAMES) is not None)
                if found.has_id:
                    return found
                first = first or found
    return first


def recognises(lines: list[str]) -> bool:
    """Without a suffix to go by, the first line must name both an id and a text."""
    found = find_header(lines[:1])
    return bool(found and found.has_id)


class _Columns:
    def __init__(self, header: list[str], reading: Reading) -> None:
        self.width, self.guarded = len(header), header[: len(COLUMNS)] == COLUMNS
        plain = _plain_names(header)
        self.text = _column(plain, _names(reading.text_column, _TEXT_NAMES))
        mentions = [_column(plain, [name]) for name in COLUMNS[2:]]
        if None in mentions[:3]:
            mentions = [None] * len(mentions)
        known = [_column(plain, _names(reading.id_column, _ID_NAMES)), self.text, *mentions]
        others = [at for at, name in enumerate(header) if name and at not in known]
        self.other_names = [header[at] for at in others]
        self.named = max((at + 1 for at, name in enumerate(header) if name), default=0)
        self._padding = [""] * (self.width + 1)  # an absent column reads the last of these
        self._pick = itemgetter(*(-1 if at is None else at for at in known + others))

    def row(self, line: int, cells: list[str]) -> Row:
        values = self._pick(cells + self._padding)
        if self.guarded and "'" in "".join(values):
            values = [v[1:] if v[:1] == "'" and _FORMULA.match(v) else v for v in values]
        return line, cells, values


def _number(cell: str) -> str:
    """The cell, or "" for a spreadsheet's ways to say that there is none."""
    return "" if cell.strip().lower() in _MISSING else cell


def read(source: Source) -> Iterator[Document]:
    if not source.head.strip():
        return
    found = find_header(source.head_lines(), source.reading)
    if not found:
        first = shown(source.head_lines()[0])
        raise source.error(f'no column of {first} is named as text; name that column "text"', 1)
    above, delimiter, _ = found
    rows = _rows(source, above, delimiter)
    columns = _Columns([cell.strip() for cell in next(rows)[1]], source.reading)
    if columns.text is None:
        raise source.error('the header is badly quoted; name one column "text"', above + 1)
    for number, group in enumerate(_groups(starmap(columns.row, rows), columns), 1):
        yield from source.parse(group[0][0], _document, source.numbered(number), group, columns)


def _groups(rows: Iterable[Row], columns: _Columns) -> Iterator[list[Row]]:
    """The rows of each document."""
    group: list[Row] = []
    first_name = first_text = None
    for row in rows:
        name, text, start = row[2][:3]
        repeats = text == first_text and not columns.guarded  # our own files never repeat it
        if not (name == first_name and (not text or repeats) and _number(start)):
            if group:
                yield group
            group, first_name, first_text = [], name, text
        group.append(row)
    if group:
        yield group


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
            if row and (row[0].strip() or any(map(str.strip, row))):
                yield line, row
            line = skip + reader.line_num + 1
    except csv.Error as error:
        remedy = 'put the cell in double quotes, and write each " inside it as ""'
        raise source.error(f"this row cannot be read ({error}); {remedy}", line) from None


def _document(default_id: str, rows: list[Row], columns: _Columns) -> Document:
    first = rows[0][2]
    name, text = first[:2]
    document = Document(name.strip() or default_id, text)
    if columns.other_names:
        others = first[len(COLUMNS) :]
        document.meta["fields"] = dict(zip(columns.other_names, others, strict=True))
    for line, cells, values in rows:
        if len(cells) > columns.width and any(map(str.strip, cells[columns.named :])):
            raise Flaw("this row has more cells than the header; put its text in quotes", line)
        if len(cells) <= (columns.text or 0):
            raise Flaw(
                "this row ends before its text; put any text with line breaks in quotes", line
            )
        start, end, label, quoted, identifier, score = values[2 : len(COLUMNS)]
        if not (start.isdecimal() and end.isdecimal()):
            start, end = _number(start), _number(end)
            if not (start + end + _number(label)).strip():
                continue
            start, end = start.removesuffix(".0"), end.removesuffix(".0")  # from a data frame
        span = mention(text, offset(start, line), offset(end, line), label, quoted, line)
        span.identifier = identifier.strip() or None
        if score and _number(score).strip():
            span.confidence = _confidence(score, line)
        document.spans.append(span)
    return document


def _confidence(cell: str, line: int) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(cell.replace(",", "."))) <= 1:
            return value
    raise Flaw(f"the confidence is {shown(cell)}; give a number from 0 to 1", line)


def _cell(value: Any) -> str:
    """All but a number is quoted. A leading apostrophe stops a spreadsheet from running a cell."""
    if value is None:
        return '""'
    if type(value) is not str:
        if isinstance(value, int | float):
            return str(value)
        value = str(value)
    if not value[:1].isalnum() and _FORMULA.match(value):
        value = "'" + value
    return '"' + value.replace('"', '""') + '"'


def write_csv(documents: Iterable[Document], out: IO[str], losses: Losses, by: str = ",") -> None:
    """`by` parts the cells. With all text quoted, the csv module would only double the time."""
    documents = iter(documents)
    opening = list(islice(documents, 1))  # its other fields become the other columns
    others = [key for each in opening for key in each.meta.get("fields", {}) if key not in COLUMNS]
    out.write(by.join(map(_cell, COLUMNS + others)) + "\r\n")
    name_cell, blanks = lru_cache(1024)(_cell), f'{by}""' * len(others)
    for document in chain(opening, documents):
        name, text, fields = _cell(document.id), document.text, document.meta.get("fields", {})
        losses.add("other fields", len(fields.keys() - others))
        mentions = [
            f"{s.start}{by}{s.end}{by}{name_cell(s.label)}{by}{_cell(text[s.start : s.end])}{by}"
            f"{name_cell(s.identifier)}{by}{_cell(s.confidence)}"
            for s in document.spans
        ] or [by.join(['""'] * len(COLUMNS[2:]))]
        first = by.join([name, _cell(text), mentions[0], *map(_cell, map(fields.get, others))])
        later = [f'{name}{by}""{by}{each}{blanks}' for each in mentions[1:]]
        out.write("\r\n".join([first, *later, ""]))


def write_tsv(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    write_csv(documents, out, losses, "\t")
