"""Reading BioC, as XML or JSON. Both pass through one plain record, in the shape of the JSON.

A document's text is its passages, or their sentences, each at its offset, with spaces in the gaps.
Offsets count characters unless only UTF-8 bytes fit the words quoted. A mention with several
locations follows brat's rule.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any
from xml.etree.ElementTree import Element

from seqcrf.formats import elements, meta
from seqcrf.formats.brat import spans_of
from seqcrf.formats.shapes import expect, json_values
from seqcrf.formats.source import MAX_CHARACTERS, Flaw, Source, offset
from seqcrf.text.document import Document, Span

Record = dict[str, Any]

MAX_GAP = 10_000  # characters between passages; a wider gap is closed up to this
LISTS = ("passages", "sentences", "annotations", "locations", "relations", "nodes")
_IDENTIFIER_KEYS = ("identifier", "mesh", "concept_id", "conceptid", "cui")


def read(source: Source) -> Iterator[Document]:
    found: Iterable[tuple[int, Any]]
    if source.head.lstrip().startswith("<"):
        found = elements.records(source, {"collection"}, {"document"})
    else:
        found = ((n, each) for n, value in json_values(source) for each in _json_documents(value))
    for number, (line, record) in enumerate(found, 1):
        yield from source.parse(line, _document, record, source.numbered(number))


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
    for key, value in [*element.items(), *((c.tag, elements.inner_text(c)) for c in element)]:
        if key in ("offset", "length"):
            record[key] = offset(value)
        elif key in ("id", "text", "refid", "role"):
            record[key] = value
    for child in element:
        if child.tag == "infon":
            record["infons"][child.get("key", "")] = child.text or ""
        elif f"{child.tag}s" in LISTS:
            record.setdefault(f"{child.tag}s", []).append(_from_xml(child))
    return record


def _from_json(value: Any) -> Any:
    """Exports write null for what is absent, and numbers where the standard has strings."""
    if isinstance(value, list):
        return list(map(_from_json, value))
    if not isinstance(value, dict):
        return value
    record = {key: _from_json(item) for key, item in value.items() if item is not None}
    if isinstance(record.get("infons"), dict):
        record["infons"] = {key: str(item) for key, item in record["infons"].items()}
    return record | {key: str(record[key]) for key in ("id", "refid") if key in record}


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


def _document(raw: Any, default_id: str) -> Document:
    record = _from_xml(raw) if isinstance(raw, Element) else _from_json(raw)
    expect(record, meta.BIOC_RECORD, "the document")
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
        outline = {"infons": part.get("infons", {}), "relations": part.get("relations", [])}
        if id(part) in self.own and (pieces := self.own[id(part)]):
            start, end = pieces[0].start, pieces[-1].start + len(pieces[-1].text)
        else:  # a sentence that repeats some of its passage's text
            start = self._place(part.get("offset", 0), pieces) if pieces else 0
            end = start + len(part.get("text", ""))
        outline |= {"offset": start, "length": end - start}
        for key in ("passages",) if part is self.record else ("sentences",):
            outline[key] = [self._outline(each, pieces) for each in part.get(key, [])]
        outline["annotations"] = [self._annotation(a, pieces) for a in part.get("annotations", [])]
        return outline

    def _place(self, at: int, pieces: list[_Piece]) -> int:
        if not pieces:
            raise Flaw("an annotation has no text to point into; add the passage")
        return pieces[max(bisect_right(pieces, at, key=lambda p: p.offset) - 1, 0)].place(at)

    def _annotation(self, annotation: Record, pieces: list[_Piece]) -> Record:
        infons, fragments = annotation.get("infons", {}), []
        for location in annotation.get("locations", []):
            start = location.get("offset", -1)
            edges = start, start + location.get("length", 0)
            fragments.append([self._place(at, pieces) for at in edges])
        if fragments:
            quoted = annotation.get("text")
            if quoted and len(fragments) > 1:  # the words between fragments may be quoted too
                whole = self.text[min(fragments)[0] : max(fragments)[1]]
                quoted = None if quoted == whole else quoted
            spans = spans_of(self.text, fragments, label_of(infons), quoted)
            lowered = {key.lower(): value for key, value in infons.items()}
            for span in spans:
                span.identifier = next(filter(None, map(lowered.get, _IDENTIFIER_KEYS)), None)
                if re.fullmatch(r"[01](\.\d+)?|\d(\.\d+)?e-\d+", infons.get("confidence", "")):
                    span.confidence = min(float(infons["confidence"]), 1.0)
            self.spans += spans
        return {
            "id": annotation.get("id", ""),
            "infons": infons,
            "locations": locations_of(fragments),
        }


def label_of(infons: dict[str, str]) -> str:
    return next((value for key, value in infons.items() if key.lower() == "type"), "") or "Entity"


def locations_of(fragments: list[list[int]]) -> list[Record]:
    return [{"offset": start, "length": end - start} for start, end in fragments]
