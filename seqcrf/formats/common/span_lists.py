"""Spans as JSON lists them: ours, Prodigy's, spaCy's, doccano's and Label Studio's."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from seqcrf.formats.common.mentions import mention
from seqcrf.formats.common.offsets import Counting, Place, by_quotes
from seqcrf.formats.common.shapes import expect
from seqcrf.formats.common.source import Flaw, Source, excerpt
from seqcrf.text.span import Span, trimmed

DETAILS = ("confidence", "identifier", "name", "link_confidence", "attributes")
_LIST_KEYS = ("spans", "entities", "ents", "mentions", "label", "labels", "annotations")
_START, _END = ("start_char", "start_offset", "start"), ("end_char", "end_offset", "end")
_LABEL = ("label", "labels", "type")
_UNDERSTOOD = {*_START, *_END, *_LABEL, *DETAILS, "text", "answer"}


def key_among(keys: Iterable[str], names: Sequence[str]) -> str | None:
    """The key with the first of these names, in any letter case."""
    spelt = {key.strip().lower(): key for key in keys} | {key: key for key in keys}
    return next((spelt[name] for name in names if name in spelt), None)


def is_declined(record: Any) -> bool:
    """Prodigy exports what was turned down beside what was accepted."""
    return isinstance(record, dict) and record.get("answer") in ("reject", "ignore")


def lists_spans(key: str, value: Any) -> bool:
    """The same keys may hold the classes of a whole document, which are passed through."""
    key = key.strip().lower()
    if key == "spans" or not isinstance(value, list):
        return key == "spans"
    if key in _LIST_KEYS:
        return not value or any(map(_is_span, value))
    # Label Studio's key is whatever a project calls its labels.
    return bool(value) and isinstance(value[0], dict) and {"start", "labels"} <= value[0].keys()


def _is_span(item: Any) -> bool:
    if isinstance(item, dict):
        return key_among(item, _START + _END) is not None
    if not isinstance(item, list) or len(item) < 3:
        return False
    start, end, label = item[:3]
    if isinstance(label, str):
        return not isinstance(start, str) or start.isdecimal()
    return len(item) == 3 and type(start) is type(end) is int and start < end > 1


class SpanReader:
    """For one file, whose earlier documents may show how its offsets count."""

    def __init__(self, source: Source) -> None:
        self._source, self._left_out, self._counting = source, source.left_out, Counting()

    def take(self, text: str, fields: dict[str, Any]) -> list[Span]:
        """The spans that these fields list. Those fields are removed."""
        keys = [key for key, value in fields.items() if lists_spans(key, value)]
        if keys or "annotation_id" in fields:  # Label Studio leaves out an empty list
            self._source.lists_mentions = True
        items = [item for key in keys for item in self._items(key, fields.pop(key))]

        def build(place: Place) -> list[Span]:
            return [span for item in items for span in _spans(text, item, place)]

        if all(item.get("text") for item in items):
            return by_quotes(text, build)
        return self._counting.by_words(text, build, own=keys == ["spans"])

    def _items(self, key: str, listed: Any) -> Iterator[dict[str, Any]]:
        if isinstance(listed, dict):  # spaCy's groups of spans
            groups = expect(listed, {str: list}, excerpt(key)).values()
            listed = [item for group in groups for item in group]
        for item in [] if listed is None else expect(listed, list, excerpt(key)):
            if isinstance(item, list):
                self._left_out.add("values after a span's label", len(item[3:]))
                item = dict(zip(("start", "end", "label"), item, strict=False))
            item = {k.strip().lower(): v for k, v in expect(item, dict, "a span").items()}
            if is_declined(item):
                self._left_out.add('spans whose "answer" is "reject" or "ignore"')
                continue
            for other in sorted(item.keys() - _UNDERSTOOD):
                self._left_out.add(f"spans' {excerpt(other)}", item[other] not in (None, ""))
            yield item


def _first(item: dict[str, Any], names: Sequence[str]) -> Any:
    return next((item[name] for name in names if name in item), None)


def _spans(text: str, item: dict[str, Any], place: Place) -> Iterator[Span]:
    start = place(_whole(_first(item, _START), 'a span\'s "start"'))
    end = place(_whole(_first(item, _END), 'a span\'s "end"'))
    labels, quoted = _first(item, _LABEL), expect(item.get("text") or "", str, 'a span\'s "text"')
    for label in (labels or [""]) if isinstance(labels, list) else [labels]:
        label = str(label) if type(label) is int else expect(label, str, 'a span\'s "label"')
        span = mention(text, start, end, label, quoted)
        span.identifier, span.name = _string(item.get("identifier")), _string(item.get("name"))
        span.confidence = _probability(item, "confidence")
        span.link_confidence = _probability(item, "link_confidence")
        given = expect(item.get("attributes") or {}, dict, 'a span\'s "attributes"').items()
        span.attributes = {k: as_attribute(v) for k, v in given if v is not None} or None
        yield span if quoted else trimmed(text, span)  # a mouse takes in a space unseen


def _whole(value: Any, name: str) -> int:
    """Data frames write 3 as 3.0, and some exports as "3"."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        return int(value)
    whole = isinstance(value, float) and value.is_integer()
    return int(value) if whole else expect(value, int, name)


def _string(value: Any) -> str | None:
    if isinstance(value, list):
        return "|".join(map(str, value)) or None
    return None if value is None else str(value)


def _probability(item: dict[str, Any], key: str) -> float | None:
    value = item.get(key)
    if value is None or (type(value) in (int, float) and 0 <= value <= 1):
        return value
    raise Flaw(f'"{key}" is {excerpt(value)}; it must be a number from 0 to 1')


def as_attribute(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def to_item(text: str, span: Span) -> dict[str, Any]:
    """A span as JSON. What is not known is left out."""
    words = text[span.start : span.end]
    item: dict[str, Any] = {
        "start": span.start,
        "end": span.end,
        "label": span.label,
        "text": words,
    }
    for key in DETAILS:
        if (value := getattr(span, key)) is not None and value != {}:
            item[key] = value
    return item
