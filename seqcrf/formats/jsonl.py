"""JSON Lines: an object a line with "id", "text" and "spans"; also Prodigy's and doccano's."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import IO, Any

from seqcrf.formats.common import meta
from seqcrf.formats.common.mentions import mention
from seqcrf.formats.common.options import Reading
from seqcrf.formats.common.shapes import expect, json_values
from seqcrf.formats.common.source import Flaw, Source, shown
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document, Sentence
from seqcrf.text.span import Span

_OWN_KEY = "seqcrf"  # holds tokens and meta, so that a conversion through JSON Lines loses nothing
_SPAN_KEYS = ("spans", "entities", "label", "labels", "annotations")
_SPAN_FIELDS = (  # what each may be called
    *(("start", "start_offset"), ("end", "end_offset"), ("label", "type")),
    *(("text",), ("identifier",), ("confidence",)),
    *(("name",), ("link_confidence",), ("attributes",)),
)
_DETAILS = ("confidence", "identifier", "name", "link_confidence", "attributes")
_OWN_SHAPE = {
    "sentences": [[(int, int)]],
    "meta": {key: shape for key, (shape, _) in meta.KEYS.items()},
}
_ENCODER = json.JSONEncoder(ensure_ascii=False)
# JSON allows these inside a string, but str.splitlines would cut the line there.
_SEPARATORS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def read(source: Source) -> Iterator[Document]:
    count = declined = 0
    for line, value in json_values(source):
        for record in value if isinstance(value, list) else [value]:
            count += 1
            if _declined(record):
                declined += 1
            else:
                yield from source.parse(
                    line, _document, record, source.numbered(count), source.reading
                )
    if declined:
        message = '%s: left out %d records whose "answer" is "reject" or "ignore"'
        logging.getLogger("seqcrf").warning(message, source.place, declined)


def _declined(record: Any) -> bool:
    """Prodigy exports the examples that were turned down beside those that were accepted."""
    return isinstance(record, dict) and record.get("answer") in ("reject", "ignore")


def _key(keys: Sequence[str], names: Sequence[str]) -> str | None:
    """The key with the first of these names, else with any of them in another letter case."""
    loose = (key for key in keys if key.strip().lower() in names)
    return next(chain(filter(keys.__contains__, names), loose), None)


# Most records of a file have the same keys, so what they stand for is worked out once.
@lru_cache(256)
def _record_keys(*keys: str) -> tuple[str | None, str | None, list[str]]:
    """Those of the text, the id and any spans."""
    lists = [key for key in keys if key.strip().lower() in _SPAN_KEYS]
    return _key(keys, ("text", "data")), _key(keys, ("id",)), lists


@lru_cache(256)
def _span_keys(*keys: str) -> tuple[str | None, ...]:
    return tuple(_key(keys, names) for names in _SPAN_FIELDS)


def _document(record: Any, default_id: str, reading: Reading) -> Document:
    fields = dict(expect(record, dict, "the record"))
    text_key, id_key, span_keys = _record_keys(*fields)
    text_key, id_key = reading.text_column or text_key, reading.id_column or id_key
    text, name = fields.pop(text_key, None), fields.pop(id_key, None)
    if text is None:
        raise Flaw(f'no "text" among the keys {shown(list(record))}; put the text under that key')
    document = Document(default_id if name is None else str(name), expect(text, str, '"text"'))
    for key in span_keys:
        if key.strip().lower() == "spans" or _lists_spans(fields[key]):
            items = fields.pop(key)
            if items is not None:
                listed = items if type(items) is list else expect(items, list, shown(key))
                document.spans += _spans(text, listed)
    if _OWN_KEY in fields:
        own = expect(fields.pop(_OWN_KEY), _OWN_SHAPE, f'"{_OWN_KEY}"')
        document.meta = own.get("meta", {})
        if "sentences" in own:
            document.sentences = _sentences(own["sentences"], text)
            document.per_token = own.get("per_token") is True
    if fields:
        document.meta["fields"] = fields
    return document


def _lists_spans(value: Any) -> bool:
    """doccano uses the same keys for the classes of a whole document, which are strings."""
    return isinstance(value, list) and not (value and all(isinstance(v, str) for v in value))


def _whole(value: Any, name: str) -> int:
    """Data frames write 3 as 3.0, and some exports as "3"."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        return int(value)
    whole = isinstance(value, float) and value.is_integer()
    return int(value) if whole else expect(value, int, name)


def _spans(text: str, items: list[Any]) -> Iterator[Span]:
    for item in items:
        if type(item) is list:
            item = dict(zip(("start", "end", "label"), item, strict=False))
        elif type(item) is not dict:
            expect(item, dict, "a span")
        elif "answer" in item and _declined(item):
            continue
        start, end, label, quoted, *details = map(item.get, _span_keys(*item))
        quoted = quoted or ""
        if not (type(start) is type(end) is int and type(label) is type(quoted) is str):
            start, end = _whole(start, 'a span\'s "start"'), _whole(end, 'a span\'s "end"')
            label = str(label) if type(label) is int else expect(label, str, 'a span\'s "label"')
            expect(quoted, str, 'a span\'s "text"')
        span = mention(text, start, end, label, quoted)
        _add_details(span, *details)
        yield span


def _add_details(
    span: Span, identifier: Any, confidence: Any, name: Any, link_confidence: Any, attributes: Any
) -> None:
    span.identifier = None if identifier is None else str(identifier)
    span.name = None if name is None else str(name)
    span.confidence = _probability(confidence, "confidence")
    span.link_confidence = _probability(link_confidence, "link_confidence")
    if attributes:
        given = expect(attributes, dict, 'a span\'s "attributes"').items()
        span.attributes = {key: _attribute(value) for key, value in given if value is not None}


def _probability(value: Any, key: str) -> float | None:
    if value is None or (type(value) in (int, float) and 0 <= value <= 1):
        return value
    raise Flaw(f'"{key}" is {shown(value)}; it must be a number from 0 to 1')


def _attribute(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else _ENCODER.encode(value)


def _sentences(listed: list[list[list[int]]], text: str) -> list[Sentence]:
    at = 0
    for sentence in listed:
        for start, end in sentence:
            if not at <= start < end <= len(text):
                raise Flaw(f"token {start}-{end} is out of order or outside the text; correct it")
            at = end
    return [[(start, end) for start, end in sentence] for sentence in listed if sentence]


def to_record(document: Document) -> dict[str, Any]:
    spans = []
    for span in document.spans:
        words = document.text[span.start : span.end]
        item: dict[str, Any] = {
            "start": span.start,
            "end": span.end,
            "label": span.label,
            "text": words,
        }
        details = {key: getattr(span, key) for key in _DETAILS}
        spans.append(
            item | {key: value for key, value in details.items() if value not in (None, {})}
        )
    record: dict[str, Any] = {"id": document.id, "text": document.text, "spans": spans}
    for key, value in document.meta.get("fields", {}).items():
        record.setdefault(key, value)
    own: dict[str, Any] = {}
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
