"""XML, streamed one record at a time. No entity is expanded and no DTD is fetched."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from seqcrf.formats.common.source import Source

MAX_DEPTH = 100
_MAX_TAG = 1_000_000  # characters in one tag or comment, which expat scans anew with each block
_OPENING_TAG = re.compile(r"<([A-Za-z_][\w:.-]*)")


def root_name(head: str) -> str | None:
    found = _OPENING_TAG.search(head) if head.lstrip().startswith("<") else None
    return found and found[1]


def inner_text(element: Element | None) -> str:
    if element is None:
        return ""
    return "".join(element.itertext()) if len(element) else element.text or ""


class _Records:
    """Builds a tree for each element of these names, and keeps nothing of the rest."""

    def __init__(self, source: Source, names: set[str]) -> None:
        self.source, self.names = source, names
        self.finished: list[tuple[int, Element]] = []
        self.builder: TreeBuilder | None = None
        self.depth = self.record_depth = self.record_line = self.record_byte = 0
        self.parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self.refuse_entity
        parser.specified_attributes = True  # defaults from a DTD could be repeated without end

    def refuse_entity(self, name: str, *_: object) -> None:
        message = f"the XML entity {name[:50]!r} is not expanded here; write out its characters"
        raise self.source.error(message, self.parser.CurrentLineNumber)

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            message = f"XML is nested deeper than the limit of {MAX_DEPTH}; flatten it"
            raise self.source.error(message, self.parser.CurrentLineNumber)
        if self.builder is None and name in self.names:
            self.builder, self.record_depth = TreeBuilder(), self.depth
            self.parser.CharacterDataHandler = self.builder.data
            self.record_line = self.parser.CurrentLineNumber
            self.record_byte = self.parser.CurrentByteIndex
        if self.builder:
            self.builder.start(name, attributes)

    def end(self, name: str) -> None:
        if self.builder:
            element = self.builder.end(name)
            if self.depth == self.record_depth:
                self.finished.append((self.record_line, element))
                self.builder = self.parser.CharacterDataHandler = None
        self.depth -= 1


def records(source: Source, roots: set[str], names: set[str]) -> Iterator[tuple[int, Element]]:
    """Each element with one of `names`, and its line."""
    if root_name(source.head) not in roots | names:
        raise source.error(f"expected XML that opens with <{min(roots)}>; check the format")
    found, fed = _Records(source, names), 0
    parser = found.parser
    try:
        for block in source.blocks():
            data = (block if fed else block.lstrip()).encode(errors="surrogateescape")
            parser.Parse(data)
            fed += len(data)
            yield from found.finished
            found.finished.clear()
            if found.builder:
                source.check_size(fed - found.record_byte, found.record_line)
            if fed - parser.CurrentByteIndex > _MAX_TAG:
                message = f"an XML tag is longer than the limit of {_MAX_TAG:,} bytes; close it"
                raise source.error(message, parser.CurrentLineNumber)
        parser.Parse(b"", True)
        yield from found.finished
    except expat.ExpatError as error:
        yield from found.finished
        message = f"not well-formed UTF-8 XML ({expat.ErrorString(error.code)}); mend it"
        raise source.error(f"{message}, as nothing after this can be read", error.lineno) from None
