"""Reading BioC, as XML or JSON. Both pass through one plain record, in the shape of the JSON.

A document's text is its passages, or their sentences, each at its offset, with spaces in the gaps.
Offsets count characters unless only UTF-8 bytes fit the words quoted. A mention with several
locations follows the rule in fragments.py.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from operator import attrgetter
from typing import Any
from xml.etree.ElementTree import Element

from seqcrf.formats.common import elements, meta
from seqcrf.formats.common.fragments import spans_of
from seqcrf.formats.common.infons import details_of, label_of
from seqcrf.formats.common.mentions import offset
from seqcrf.formats.common.shapes import expect, json_values
from seqcrf.formats.common.source import MAX_CHARACTERS, Flaw, Source
from seqcrf.text.document import Document
from seqcrf.text.span import Span

Record = dict[str, Any]

MAX_GAP = 10_000  # characters between passages; a wider gap is closed up to this
_LIST_OF = {
    tag: f"{tag}s" for tag in ("passage", "sentence", "annotation", "location", "relation", "node")
}
_NUMBERS, _STRINGS = {"offset", "length"}, {"id", "text", "refid", "role"}


def read(source: Source) -> Iterator[Document]:
    for number, (line, raw, to_record) in enumerate(_raw_documents(source), 1):
        yield from source.parse(line, _document, raw, to_record, source.numbered(number))


def _raw_documents(source: Source) -> Iterator[tuple[int, Any, Callable[[Any], Record]]]:
    """Each document's line, its element or JSON value, and what makes a record of that."""
    if source.head.lstrip().startswith("<"):
        for line, element in elements.records(source, {"collection"}, {"document"}):
            yield line, element, _from_xml
        return
    for line, value in json_values(source):
        yield from ((line, each, _from_json) for each in _json_documents(value))


def _json_documents(value: Any) -> Iterator[Any]:
    """The documents in a collection, a list of either, or a download from PubTator 3."""
    if isinstance(value, dict):
        value = value.get("documents", value.get("PubTator3", value))
    if isinstance(value, list):
        for each in value:
            yield from _json_documents(each)
    else:
        yield value


def _from_xml(element: Element) -> Record:
    record: Record = {"infons": {}}
    for key, value in element.items():
        if key in _NUMBERS:
            record[key] = offset(value)
        elif key in _STRINGS:
            record[key] = value
    for child in element[:]:
        tag = child.tag
        if tag == "infon":
            record["infons"][child.get("key", "")] = child.text or ""
        elif tag in _LIST_OF:
            record.setdefault(_LIST_OF[tag], []).append(_from_xml(child))
        elif tag in _STRINGS:
            record[tag] = elements.inner_text(child)
        elif tag in _NUMBERS:
            record[tag] = offset(elements.inner_text(child))
    return record


def _from_json(value: Any) -> Record:
    return expect(_tidied(value), meta.BIOC_RECORD, "the document")


def _tidied(value: Any) -> Any:
    """Exports write null for what is absent, and numbers where the standard has strings."""
    if type(value) is list:
        return list(map(_tidied, value))
    if type(value) is not dict:
        return value
    record = {}
    for key, item in value.items():
        if type(item) in (list, dict):
            item = _tidied(item)
        if key == "infons" and type(item) is dict:
            item = {name: str(each) for name, each in item.items()}
        if item is not None:
            record[key] = str(item) if key in ("id", "refid") else item
    return record


@dataclass
class _Piece:
    """A passage's or sentence's text, at `offset` in the file and `start` in the document."""

    offset: int
    start: int
    text: str
    in_bytes: bool

    @cached_property
    def _bytes_before(self) -> list[int]:
        return list(accumulate(map(_utf8_size, self.text), initial=0))

    def place(self, at: int) -> int:
        at -= self.offset
        if self.in_bytes and at > 0 and not self.text.isascii():
            characters = bisect_right(self._bytes_before, at) - 1
            if characters < len(self.text) and self._bytes_before[characters] != at:
                raise Flaw(f"offset {at + self.offset} is inside a character; correct it")
            at += characters - self._bytes_before[characters]
        return self.start + at


def _utf8_size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _document(raw: Any, to_record: Callable[[Any], Record], default_id: str) -> Document:
    record = to_record(raw)
    if "passages" not in record:
        raise Flaw("a BioC document needs passages; add one, or check the format")
    name = record.get("id", "").strip() or default_id
    try:
        return _Layout(record, in_bytes=False).document(name)
    except Flaw as flaw:
        try:
            return _Layout(record, in_bytes=True).document(name)
        except Flaw:
            raise Flaw(f"in document {name}, {flaw.message}") from None


class _Layout:
    """A record's text laid end to end, under one way of counting."""

    def __init__(self, record: Record, in_bytes: bool) -> None:
        self.record, self.in_bytes = record, in_bytes
        self.pieces: list[_Piece] = []
        self.own: dict[int, list[_Piece]] = {id(record): self.pieces}  # each part's pieces
        texts, end, file_end = [], 0, None
        for passage in record["passages"]:
            first = len(self.pieces)
            has_text = passage.get("text") or not passage.get("sentences")
            for part in [passage] if has_text else passage["sentences"]:
                at, text = part.get("offset", 0), part.get("text", "")
                gap = 0 if file_end is None else min(at - file_end, MAX_GAP)
                gap = 1 if gap < 0 else gap  # every passage may count from 0
                self.pieces.append(_Piece(at, end + gap, text, in_bytes))
                self.own[id(part)] = self.pieces[-1:]
                texts += [" " * gap, text]
                end += gap + len(text)
                file_end = at + (_utf8_size(text) if in_bytes else len(text))
                if end > MAX_CHARACTERS:
                    raise Flaw(f"the text passes the limit of {MAX_CHARACTERS:,} characters")
            self.own[id(passage)] = self.pieces[first:]
        self.text = "".join(texts)
        self.spans: list[Span] = []

    def document(self, name: str) -> Document:
        outline = self._outline(self.record, self.pieces)
        document = Document(name, self.text, self.spans, meta={"bioc": outline})
        for passage in outline["passages"][:1]:
            if passage["infons"].get("type") in ("title", "front"):
                document.meta["title_end"] = passage["length"]
        return document

    def _outline(self, part: Record, pieces: list[_Piece]) -> Record:
        """The part without its text, and with offsets into the document's."""
        if id(part) in self.own and (pieces := self.own[id(part)]):
            start, end = pieces[0].start, pieces[-1].start + len(pieces[-1].text)
        else:  # a sentence that repeats some of its passage's text
            start = _place(pieces, part.get("offset", 0)) if pieces else 0
            end = start + len(part.get("text", ""))
        inner = "passages" if part is self.record else "sentences"
        return {
            "infons": part.get("infons", {}),
            "relations": part.get("relations", []),
            "offset": start,
            "length": end - start,
            inner: [self._outline(each, pieces) for each in part.get(inner, ())],
            "annotations": self._annotations(part.get("annotations", []), pieces),
        }

    def _annotations(self, annotations: list[Record], pieces: list[_Piece]) -> list[Record]:
        """Their outlines. Their spans join the document's."""
        text, outlines = self.text, []
        for annotation in annotations:
            infons, quoted = annotation.get("infons", {}), annotation.get("text")
            fragments, locations = [], []
            for location in annotation.get("locations", ()):
                start = location.get("offset", -1)
                end = start + location.get("length", 0)
                start, end = _place(pieces, start), _place(pieces, end)
                fragments.append([start, end])
                locations.append({"offset": start, "length": end - start})
            if len(fragments) > 1 and quoted == text[min(fragments)[0] : max(fragments)[1]]:
                quoted = None  # the words between fragments may be quoted too
            for span in spans_of(text, fragments, label_of(infons), quoted) if fragments else ():
                self.spans.append(replace(span, **details_of(infons)))
            name = annotation.get("id", "")
            outlines.append({"id": name, "infons": infons, "locations": locations})
        return outlines


def _place(pieces: list[_Piece], at: int) -> int:
    """Where an offset of the file lies in the document."""
    if not pieces:
        raise Flaw("an annotation has no text to point into; add the passage")
    return pieces[bisect_right(pieces, at, 1, key=attrgetter("offset")) - 1].place(at)
