"""CSV and TSV: a header, then a row for each document, with a text column and perhaps an id column.

With start, end and label columns there is a row for each mention. A document's later rows repeat
its id, and leave its text blank or repeat it.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, starmap
from operator import itemgetter
from typing import IO, Any, NamedTuple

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
_MISSING = {"na", "n/a", "nan", "null"}
_DELIMITERS = ",\t;|"
_LINES_ABOVE_HEADER = 10
# What a spreadsheet would run, and what would look like our own guard against that.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")
_NOT_IN_NAME = re.compile(r"[\s_-]")


class _Row(NamedTuple):
    line: int
    cells: list[str]  # as they stand in the file
    values: Sequence[str]  # those of COLUMNS, and then the others


def _column(header: list[str], names: Iterable[str]) -> int | None:
    plain = [_NOT_IN_NAME.sub("", cell).lower() for cell in header]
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
        self.width, self.guarded = len(header), header[: len(COLUMNS)] == COLUMNS
        self.text = _column(header, _TEXT_NAMES)
        mentions = [_column(header, [name]) for name in COLUMNS[2:]]
        if None in mentions[:3]:
            mentions = [None] * len(mentions)
        known = [_column(header, _ID_NAMES), self.text, *mentions]
        others = [at for at, name in enumerate(header) if name and at not in known]
        self.other_names = [header[at] for at in others]
        self.named = max((at + 1 for at, name in enumerate(header) if name), default=0)
        self._padding = [""] * (self.width + 1)  # an absent column reads the last of these
        self._pick = itemgetter(*(-1 if at is None else at for at in known + others))

    def row(self, line: int, cells: list[str]) -> _Row:
        values = self._pick(cells + self._padding)
        if self.guarded and "'" in "".join(values):
            values = [v[1:] if v[:1] == "'" and _FORMULA.match(v) else v for v in values]
        return _Row(line, cells, values)

    def continues(self, first: _Row, row: _Row) -> bool:
        name, text, start = row.values[:3]
        repeats = not self.guarded and text == first.values[1]  # our own files never repeat it
        return name == first.values[0] and (not text or repeats) and bool(_number(start))


def _number(cell: str) -> str:
    """The cell, or "" for a spreadsheet's ways to say that there is none."""
    return "" if cell.strip().lower() in _MISSING else cell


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
    if columns.text is None:
        raise source.error('the header is badly quoted; name one column "text"', above + 1)
    for number, group in enumerate(_groups(starmap(columns.row, rows), columns), 1):
        yield from source.parse(group[0].line, _document, source.numbered(number), group, columns)


def _groups(rows: Iterable[_Row], columns: _Columns) -> Iterator[list[_Row]]:
    """The rows of each document."""
    group: list[_Row] = []
    for row in rows:
        if group and not columns.continues(group[0], row):
            yield group
            group = []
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
            if any(map(str.strip, row)):
                yield line, row
            line = skip + reader.line_num + 1
    except csv.Error as error:
        remedy = 'put the cell in double quotes, and write each " inside it as ""'
        raise source.error(f"this row cannot be read ({error}); {remedy}", line) from None


def _document(default_id: str, rows: list[_Row], columns: _Columns) -> Document:
    name, text = rows[0].values[:2]
    document = Document(name.strip() or default_id, text)
    if columns.other_names:
        others = rows[0].values[len(COLUMNS) :]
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


def _as_text(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running a cell."""
    if type(cell) is not str:
        if isinstance(cell, int | float):
            return cell
        cell = "" if cell is None else str(cell)
    return "'" + cell if not cell[:1].isalnum() and _FORMULA.match(cell) else cell


def write_csv(
    documents: Iterable[Document], out: IO[str], losses: Losses, delimiter: str = ","
) -> None:
    writer = csv.writer(out, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    documents = iter(documents)
    opening = list(islice(documents, 1))  # its other fields become the other columns
    others = [key for each in opening for key in each.meta.get("fields", {}) if key not in COLUMNS]
    writer.writerow(map(_as_text, COLUMNS + others))
    blanks = [""] * len(others)
    for document in chain(opening, documents):
        fields = document.meta.get("fields", {})
        losses.add("other fields", len(fields.keys() - set(others)))
        name, text = _as_text(document.id), document.text
        rows: list[list[Any]] = []
        for span in document.spans:
            words = map(_as_text, (span.label, text[span.start : span.end], span.identifier or ""))
            score = "" if span.confidence is None else span.confidence
            rows.append([name, "", span.start, span.end, *words, score, *blanks])
        rows = rows or [[name, *[""] * (len(COLUMNS) - 1)]]
        rows[0][1], rows[0][len(COLUMNS) :] = _as_text(text), map(_as_text, map(fields.get, others))
        writer.writerows(rows)


def write_tsv(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    write_csv(documents, out, losses, "\t")
