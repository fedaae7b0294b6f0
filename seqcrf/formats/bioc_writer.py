"""Writing BioC, as XML or JSON, through the plain record that bioc.py reads."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import partial
from itertools import count
from typing import IO
from xml.etree import ElementTree

from seqcrf.formats.bioc import Record
from seqcrf.formats.common.fragments import Unclaimed
from seqcrf.formats.common.infons import label_of, with_details
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document
from seqcrf.text.span import Span

_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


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
            span = self.unclaimed.claim(fragments, label_of(infons))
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
        infons = with_details(infons, span) if span else infons
        locations = [{"offset": start, "length": end - start} for start, end in fragments]
        words = " ".join([self.text[start:end] for start, end in fragments])
        return {"id": name, "infons": infons, "locations": locations, "text": words}

    def _add(self, spans: list[Span]) -> None:
        """Each span goes in the passage or sentence that holds it, else in the document."""
        names = (name for name in map(str, count(1)) if name not in self.names)
        homes = [part for part in self.parts if part.get("text")]
        starts = [part["offset"] for part in homes]
        for span in spans:
            at = bisect_right(starts, span.start) - 1
            fits = at >= 0 and span.end <= starts[at] + len(homes[at]["text"])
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


def _element(name: str, record: Record) -> ElementTree.Element:
    """With children in the order of BioC.dtd."""
    element = ElementTree.Element(name)
    add = partial(ElementTree.SubElement, element)
    if name == "document":
        add("id").text = record["id"]
    elif "id" in record:
        element.set("id", record["id"])
    for key, value in record["infons"].items():
        add("infon", key=key).text = value
    if "offset" in record:
        add("offset").text = str(record["offset"])
    for each in record.get("locations", ()):
        add("location", offset=str(each["offset"]), length=str(each["length"]))
    if "text" in record and not record.get("sentences"):
        add("text").text = record["text"]
    for each in record.get("nodes", ()):
        add("node", each)
    for inner in "passage", "sentence", "annotation", "relation":
        element.extend([_element(inner, each) for each in record.get(f"{inner}s", ())])
    return element


def write_xml(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    out.write('<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE collection SYSTEM "BioC.dtd">\n')
    out.write("<collection>\n<source>seqcrf</source>\n<date/>\n<key/>\n")
    for document in documents:
        ElementTree.indent(element := _element("document", _Filler(document, losses).record))
        xml = ElementTree.tostring(element, "unicode").replace("\r", "&#13;")  # parsers drop it
        out.write(losses.replace(_NOT_IN_XML, " ", xml, "control characters (now spaces)") + "\n")
    out.write("</collection>\n")
