"""BioC, as XML or JSON. Both pass through the same plain record, which has the shape of the JSON.

A document's text is its passages, or their sentences, each at its offset, with spaces in the gaps.
Offsets count characters unless only UTF-8 bytes fit the words quoted. A mention with several
locations follows brat's rule.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, count
from typing import IO, Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from seqcrf.formats import elements, meta
from seqcrf.formats.brat import Unclaimed, spans_of
from seqcrf.formats.shapes import expect, json_values
from seqcrf.formats.source import MAX_CHARACTERS, Flaw, Source, offset
from seqcrf.formats.target import Losses
from seqcrf.text.document import Document, Span

Record = dict[str, Any]

MAX_GAP = 10_000  # characters between passages; a wider gap is closed up to this
_LISTS = ("passages", "sentences", "annotations", "locations", "relations", "nodes")
_ATTRIBUTES = {
    "annotation": "id",
    "relation": "id",
    "location": "offset length",
    "node": "refid role",
}
_IDENTIFIER_KEYS = ("identifier", "mesh", "concept_id", "conceptid", "cui")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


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
        elif f"{child.tag}s" in _LISTS:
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
            spans = spans_of(self.text, fragments, _label(infons), quoted)
            lowered = {key.lower(): value for key, value in infons.items()}
            for span in spans:
                span.identifier = next(filter(None, map(lowered.get, _IDENTIFIER_KEYS)), None)
                if re.fullmatch(r"[01](\.\d+)?|\d(\.\d+)?e-\d+", infons.get("confidence", "")):
                    span.confidence = min(float(infons["confidence"]), 1.0)
            self.spans += spans
        return {
            "id": annotation.get("id", ""),
            "infons": infons,
            "locations": _locations(fragments),
        }


def _label(infons: dict[str, str]) -> str:
    return next((value for key, value in infons.items() if key.lower() == "type"), "") or "Entity"


def _locations(fragments: list[list[int]]) -> list[Record]:
    return [{"offset": start, "length": end - start} for start, end in fragments]


def _extent(part: Record) -> list[int]:
    return [part.get("offset", 0), part.get("offset", 0) + part.get("length", 0)]


def _plain_outline(document: Document) -> Record:
    size, cut = len(document.text), document.meta.get("title_end", -1)
    if 0 <= cut < size and document.text[cut] == " ":
        title = {"infons": {"type": "title"}, "offset": 0, "length": cut}
        rest = {"infons": {"type": "abstract"}, "offset": cut + 1, "length": size - cut - 1}
        return {"passages": [title, rest]}
    return {"passages": [{"infons": {"type": "title"} if cut == size else {}, "length": size}]}


class _Filler:
    """Puts a document's text and spans into the outline that it was read with, or a plain one."""

    def __init__(self, document: Document, losses: Losses) -> None:
        self.text, self.unclaimed = document.text, Unclaimed(document)
        self.parts: list[Record] = []
        self.names: set[str] = set()
        outline = document.meta.get("bioc", {})
        if not self._covers(outline):
            losses.add("BioC passages that no longer fit the text", bool(outline))
            outline = _plain_outline(document)
        self.record: Record = {"id": document.id} | self._part(outline, "passages")
        self._add(self.unclaimed.rest())
        gone = self.names - {a["id"] for part in self.parts for a in part["annotations"]}
        for part in self.parts:
            old = part["relations"]
            part["relations"] = [r for r in old if not gone & {n["refid"] for n in r["nodes"]}]
            losses.add(
                "BioC relations of mentions that are gone", len(old) - len(part["relations"])
            )

    def _covers(self, outline: Record) -> bool:
        at = 0
        for passage in outline.get("passages", []):
            for start, end in map(_extent, passage.get("sentences") or [passage]):
                if not at <= start <= end <= len(self.text) or self.text[at:start].strip(" "):
                    return False
                at = end
        return "passages" in outline and at == len(self.text)

    def _part(self, outline: Record, inner: str | None) -> Record:
        part: Record = {"infons": outline.get("infons", {})}
        below = outline.get(inner, []) if inner else []
        if inner != "passages":
            start, end = _extent(outline)
            part |= {"offset": start, "text": "" if below else self.text[start:end]}
        if inner:
            part[inner] = [
                self._part(b, "sentences" if inner == "passages" else None) for b in below
            ]
        part["annotations"] = []
        for old in outline.get("annotations", []):
            name, infons = old.get("id", ""), old.get("infons", {})
            self.names.add(name)
            fragments = list(map(_extent, old.get("locations", [])))
            span = self.unclaimed.claim(fragments, _label(infons))
            if span or not fragments:
                part["annotations"].append(self._annotation(name, infons, fragments, span))
        part["relations"] = [
            {"id": relation.get("id", ""), "infons": relation.get("infons", {})}
            | {
                "nodes": [
                    {k: n.get(k, "") for k in ("refid", "role")} for n in relation.get("nodes", [])
                ]
            }
            for relation in outline.get("relations", [])
        ]
        self.parts.append(part)
        return part

    def _annotation(
        self, name: str, infons: dict[str, str], fragments: list[list[int]], span: Span | None
    ) -> Record:
        if span and span.identifier and span.identifier not in infons.values():
            infons = infons | {"identifier": span.identifier}
        if span and span.confidence is not None:
            infons = infons | {"confidence": str(span.confidence)}
        words = " ".join(self.text[start:end] for start, end in fragments)
        return {"id": name, "infons": infons, "locations": _locations(fragments), "text": words}

    def _add(self, spans: list[Span]) -> None:
        """Each span goes in the passage or sentence that holds it, else in the document."""
        names = (name for name in map(str, count(1)) if name not in self.names)
        homes = [part for part in self.parts if part.get("text")]
        for span in spans:
            at = bisect_right(homes, span.start, key=lambda part: part["offset"]) - 1
            fits = at >= 0 and span.end <= homes[at]["offset"] + len(homes[at]["text"])
            new = self._annotation(
                next(names), {"type": span.label}, [[span.start, span.end]], span
            )
            (homes[at] if fits else self.record)["annotations"].append(new)


def write_json(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    out.write('{\n"source": "seqcrf", "date": "", "key": "", "infons": {}, "documents": [')
    for number, document in enumerate(documents):
        record = json.dumps(_Filler(document, losses).record, ensure_ascii=False)
        out.write(("," if number else "") + "\n" + record)
    out.write("\n]}\n")


def _to_xml(name: str, record: Record) -> Element:
    """An element with its children in the order of BioC.dtd."""
    element = Element(name, {key: str(record[key]) for key in _ATTRIBUTES.get(name, "").split()})
    if name == "document":
        SubElement(element, "id").text = record["id"]
    for key, value in record.get("infons", {}).items():
        SubElement(element, "infon", key=key).text = value
    if name in ("passage", "sentence"):
        SubElement(element, "offset").text = str(record["offset"])
    element.extend(_to_xml("location", each) for each in record.get("locations", []))
    if "text" in record and not record.get("sentences"):
        SubElement(element, "text").text = record["text"]
    for key in _LISTS:
        if key != "locations":
            element.extend(_to_xml(key[:-1], each) for each in record.get(key, []))
    return element


def write_xml(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    out.write('<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n')
    out.write("<collection>\n<source>seqcrf</source>\n<date/>\n<key/>\n")
    for document in documents:
        element = _to_xml("document", _Filler(document, losses).record)
        indent(element)
        xml = tostring(element, "unicode").replace("\r", "&#13;")  # else a parser would drop it
        out.write(losses.replace(_NOT_IN_XML, " ", xml, "control characters (now spaces)") + "\n")
    out.write("</collection>\n")
