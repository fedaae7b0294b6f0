"""JSON Lines: an object a line with "id", "text" and "spans"; also other tools' JSON exports."""

import json
from collections.abc import Iterable, Iterator
from typing import IO, Any

from seqcrf.formats import label_studio
from seqcrf.formats.common import headers, meta
from seqcrf.formats.common.shapes import expect, is_spread_over_lines, json_values, values_in
from seqcrf.formats.common.source import FilledLine, Flaw, Source, excerpt
from seqcrf.formats.common.span_lists import SpanReader, is_declined, key_among, to_item
from seqcrf.formats.common.target import Losses, free_name
from seqcrf.text.document import Document, Sentence

_OWN_KEY = "seqcrf"  # holds tokens and meta, so that a conversion through JSON Lines loses nothing
_OWN_SHAPE = {
    "sentences": [[(int, int)]],
    "meta": {key: shape for key, (shape, _) in meta.KEYS.items()},
}
_ENCODER = json.JSONEncoder(ensure_ascii=False)
# JSON allows these inside a string, but str.splitlines would cut the line there.
_SEPARATORS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def read(source: Source, lines: Iterable[FilledLine] | None = None) -> Iterator[Document]:
    """Given `lines`, only those are read."""
    return label_studio.one_for_each_task(_documents(source, lines), source.left_out)


def _documents(source: Source, lines: Iterable[FilledLine] | None) -> Iterator[Document]:
    spans = SpanReader(source)
    for line, number, record in _records(source, lines):
        if is_declined(record):
            source.left_out.add('records whose "answer" is "reject" or "ignore"')
        else:
            yield from source.parse(
                line, _named_document, record, source.numbered(number), source, spans
            )


def _records(source: Source, lines: Iterable[FilledLine] | None) -> Iterator[tuple[int, str, Any]]:
    """Each with its line and its number, which in JSON Lines depends on no other line's content."""
    if is_spread_over_lines(source):
        for number, (line, record) in enumerate(_flattened(json_values(source)), 1):
            yield line, str(number), record
        return
    for number, line, text in lines or source.filled_lines():
        for place, (_, record) in enumerate(_flattened(values_in(source, text, line)), 1):
            yield line, f"{number}.{place}" if place > 1 else str(number), record


def _flattened(values: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    for line, value in values:
        for record in value if isinstance(value, list) else [value]:
            yield line, record


def _named_document(record: Any, *more: Any) -> Document:
    """Label Studio's export is all one line, so a flaw names its task."""
    try:
        return _document(record, *more)
    except Flaw as flaw:
        if isinstance(record, dict) and (task := label_studio.task_number(record)) is not None:
            raise Flaw(f"task {excerpt(task)}: {flaw.message}", flaw.line) from None
        raise


def _document(record: Any, default_id: str, source: Source, spans: SpanReader) -> Document:
    fields, reading = dict(expect(record, dict, "the record")), source.reading
    if label_studio.is_task(fields):
        fields, annotated = label_studio.flattened(fields, reading.text_column, source.left_out)
    else:
        annotated = not label_studio.awaits_annotation(fields)
    text_key = _key(fields, reading.text_column, "--text-column", ("text", "data"))
    if text_key is None:
        keys = excerpt(list(fields))
        raise Flaw(f'no "text" among the keys {keys}; name the right one with --text-column')
    text = expect(fields.pop(text_key), str, f'"{text_key}"')
    id_key = _key(fields, reading.id_column, "--id-column", ("id",))
    name = fields[id_key] if id_key else None
    if id_key and not headers.names_patients(id_key):  # by that field, a patient's notes count once
        del fields[id_key]
    document = Document(default_id if name is None else str(name), text, spans.take(text, fields))
    own = expect(fields.pop(_OWN_KEY, {}), _OWN_SHAPE, f'"{_OWN_KEY}"')
    document.meta = own.get("meta", {})
    document.annotated = annotated and own.get("annotated") is not False
    if "sentences" in own:
        document.sentences = _sentences(own["sentences"], text)
        document.per_token = own.get("per_token") is True
    if fields:
        document.meta["fields"] = fields
    return document


def _key(
    fields: dict[str, Any], given: str | None, option: str, usual: tuple[str, ...]
) -> str | None:
    found = key_among(fields, (given, given.strip().lower()) if given else usual)
    if given and found is None:
        raise Flaw(f'no "{given}" among the keys {excerpt(list(fields))}; check {option}')
    return found


def _sentences(listed: list[list[list[int]]], text: str) -> list[Sentence]:
    at = 0
    for sentence in listed:
        for start, end in sentence:
            if not at <= start < end <= len(text):
                raise Flaw(f"token {start}-{end} is out of order or outside the text; correct it")
            at = end
    return [[(start, end) for start, end in sentence] for sentence in listed if sentence]


def to_record(document: Document) -> dict[str, Any]:
    spans = [to_item(document.text, span) for span in document.spans]
    record: dict[str, Any] = {"id": document.id, "text": document.text, "spans": spans}
    for key, value in document.meta.get("fields", {}).items():
        record[free_name(key, (*record, _OWN_KEY))] = value
    own: dict[str, Any] = {} if document.annotated else {"annotated": False}
    if document.sentences is not None:
        own |= {"sentences": document.sentences, "per_token": document.per_token}
    if rest := {key: value for key, value in document.meta.items() if key != "fields"}:
        own["meta"] = rest
    return record | {_OWN_KEY: own} if own else record


def write(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    for document in documents:
        line = _ENCODER.encode(to_record(document))
        for separator, escape in _SEPARATORS.items():
            line = line.replace(separator, escape)
        out.write(line + "\n")
