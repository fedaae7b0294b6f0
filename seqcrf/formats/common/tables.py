"""Documents as the rows of a table, whatever file holds it.

A table has a row for each document or, with start, end and label columns, for each mention. Then a
document's later rows repeat its id, and leave its text blank or repeat it. With a `link_confidence`
column, `name` is a concept's, and later columns are a span's attributes. So are `negated`
and the like, wherever they stand. Any others are fields of the document.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from seqcrf.formats import label_studio
from seqcrf.formats.common import headers
from seqcrf.formats.common.mentions import mention, offset
from seqcrf.formats.common.source import Flaw, Source, excerpt
from seqcrf.formats.common.span_lists import SpanReader, as_attribute, lists_spans
from seqcrf.formats.common.target import free_name
from seqcrf.text.document import Document
from seqcrf.text.span import USUAL, Span

COLUMNS = ["id", "text", "start", "end", "label", "mention", "identifier", "confidence"]
LINK_COLUMNS = ["name", "link_confidence"]
_MISSING = {"", "na", "n/a", "nan", "null"}

Row = tuple[int, Sequence[Any]]  # a line's number, and its cells


def cell_text(cell: Any) -> str:
    if type(cell) is str:
        return cell
    if isinstance(cell, float) and cell.is_integer():  # as a data frame has 3
        return str(int(cell))
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return "" if cell is None else str(cell)


def no_text_column(source: Source, first: object) -> Exception:
    if given := source.reading.text_column:
        return source.error(f"{excerpt(first)} has no column {given!r}; check --text-column", 1)
    remedy = "name it with --text-column"
    return source.error(
        f"it is not clear which column of {excerpt(first)} is the text; {remedy}", 1
    )


def read_rows(source: Source, header: Sequence[str], rows: Iterable[Row]) -> Iterator[Document]:
    table = _Table(source, [name.strip() for name in header])
    documents = (
        document
        for number, group in enumerate(table.groups(rows), 1)
        for document in source.parse(group[0][0], table.document, source.numbered(number), group)
    )
    return label_studio.one_for_each_task(documents, source.left_out)


class _Table:
    def __init__(self, source: Source, header: list[str]) -> None:
        self.source, self.header, self.spans = source, header, SpanReader(source)
        self.named = max((at + 1 for at, name in enumerate(header) if name), default=0)
        self.is_ours = header[: len(COLUMNS)] == COLUMNS
        reading, plain = source.reading, headers.plain_names(header)
        texts, self.id = headers.text_columns(header, reading), headers.id_column(header, reading)
        if len(texts) != 1:
            raise no_text_column(source, [header[at] for at in texts] or header)
        if reading.id_column and self.id is None:
            message = f"{excerpt(header)} has no column {reading.id_column!r}; check --id-column"
            raise source.error(message, 1)
        self.text, self.title = texts[0], None
        attributes: dict[int, str] = {}
        self.of_span: dict[str, int] = {}
        if {"start", "end", "label"} <= set(plain):
            source.lists_mentions = True
            self.of_span = {name: plain.index(name) for name in COLUMNS[2:] if name in plain}
            if "linkconfidence" in plain:
                at = self.of_span["link_confidence"] = plain.index("linkconfidence")
                self.of_span |= {"name": plain.index("name")} if "name" in plain else {}
                attributes = {i: name for i, name in enumerate(header) if i > at and name}
            for name in USUAL:
                if name in plain and not (self.is_ours and plain.index(name) in attributes):
                    attributes[header.index(name) if name in header else plain.index(name)] = name
        elif plain[self.text] == "abstract" and "title" in plain and not reading.text_column:
            self.title = plain.index("title")
        known = {self.id, self.text, self.title, *self.of_span.values()}
        if self.id is not None and headers.names_patients(header[self.id]):
            known.remove(self.id)  # a field too, by which a patient's notes count as one
        self.attributes = {at: name for at, name in attributes.items() if at not in known}
        self.fields: dict[str, int] = {}
        for at, name in enumerate(header):
            if name and at not in known and at not in self.attributes:
                self.fields[free_name(name, self.fields)] = at

    def groups(self, rows: Iterable[Row]) -> Iterator[list[Row]]:
        """The rows of each document. Blank rows are skipped."""
        group: list[Row] = []
        for row in rows:
            if any(cell_text(cell).strip() for cell in row[1]):
                if group and not self._continues(group[0][1], row[1]):
                    yield group
                    group = []
                group.append(row)
        if group:
            yield group

    def _continues(self, first: Sequence[Any], cells: Sequence[Any]) -> bool:
        text = _cell(cells, self.text)
        return (
            not _is_missing(_cell(cells, self.of_span.get("start")))
            and _cell(cells, self.id) == _cell(first, self.id)
            and (not text or (text == _cell(first, self.text) and not self.is_ours))
        )

    def document(self, default_id: str, rows: list[Row]) -> Document:
        first = rows[0][1]
        document = Document(_cell(first, self.id).strip() or default_id, _cell(first, self.text))
        fields = {name: _field(name, first, at) for name, at in self.fields.items()}
        document.annotated = not label_studio.awaits_annotation(fields)
        document.spans = self.spans.take(document.text, fields)
        if self.title is not None and not document.spans:
            title = _cell(first, self.title).strip()
            document.text = f"{title} {document.text}" if document.text else title
            document.meta["title_end"] = len(title)
        elif self.title is not None:  # the offsets count from the abstract
            fields[self.header[self.title]] = _cell(first, self.title)
        if fields:
            document.meta["fields"] = fields
        for line, cells in rows:
            self._check(line, cells, first)
            given = {name: _cell(cells, at) for name, at in self.of_span.items()}
            if not all(_is_missing(given.get(name, "")) for name in ("start", "end", "label")):
                document.spans.append(self._span(document.text, given, cells, line))
        return document

    def _check(self, line: int, cells: Sequence[Any], first: Sequence[Any]) -> None:
        unnamed = any(cell_text(cell).strip() for cell in cells[self.named :])
        if unnamed and (len(cells) > len(self.header) or self.named == 1):
            raise Flaw("this row has more cells than the header; put its text in quotes", line)
        if len(cells) <= self.text:
            raise Flaw(
                "this row ends before its text; put any text with line breaks in quotes", line
            )
        self.source.left_out.add("rows' cells in columns that have no name", unnamed)
        for name, at in self.fields.items() if cells is not first else ():
            if _cell(cells, at) not in ("", _cell(first, at)):
                self.source.left_out.add(f"cells of {excerpt(name)} below a document's first row")

    def _span(self, text: str, given: dict[str, str], cells: Sequence[Any], line: int) -> Span:
        start, end = (offset(given[name].removesuffix(".0"), line) for name in ("start", "end"))
        if not text:
            remedy = "keep a document's rows together, with its text on the first"
            raise Flaw(f"this mention's document has no text; {remedy}", line)
        span = mention(text, start, end, given["label"], given.get("mention"), line)
        span.identifier = given.get("identifier", "").strip() or None
        span.name = given.get("name") or None
        span.confidence = _probability(given.get("confidence", ""), line)
        span.link_confidence = _probability(given.get("link_confidence", ""), line)
        filled = [at for at in self.attributes if _cell(cells, at)]
        span.attributes = {self.attributes[at]: as_attribute(cells[at]) for at in filled} or None
        return span


def _cell(cells: Sequence[Any], at: int | None) -> str:
    return "" if at is None or at >= len(cells) else cell_text(cells[at])


def _is_missing(cell: str) -> bool:
    return cell.strip().lower() in _MISSING


def _field(name: str, cells: Sequence[Any], at: int) -> Any:
    """A value that JSON can hold. A cell may list spans, as in Label Studio's CSV."""
    cell = _cell(cells, at)
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            if lists_spans(name, listed := json.loads(cell)):
                return listed
    if lists_spans(name, None) and not cell:
        return None
    return cells[at] if cell and type(cells[at]) in (bool, int) else cell


def _probability(cell: str, line: int) -> float | None:
    if _is_missing(cell):
        return None
    with suppress(ValueError):
        if 0 <= (value := float(cell.replace(",", "."))) <= 1:
            return value
    raise Flaw(f"the confidence is {excerpt(cell)}; give a number from 0 to 1", line)
