"""Inputs cut into parts of like size, so that each core can read one by itself.

A part is some small files, some lines of a file that has a document on each, or else documents
that had to be read here. How inputs are cut does not depend on the number of cores.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from seqcrf.base.errors import InputError
from seqcrf.formats.common.options import Reading
from seqcrf.formats.common.shapes import is_spread_over_lines
from seqcrf.formats.common.source import FilledLine, Source
from seqcrf.formats.common.target import Losses
from seqcrf.formats.dispatch.listing import Input
from seqcrf.formats.dispatch.reading import documents_of, marked, read_file
from seqcrf.formats.dispatch.table import FORMATS
from seqcrf.text.document import Document

CHARACTERS = 150_000  # in a part
_EACH = 40  # is added for each file, line or document, so that empty ones fill a part too
_GZIP_RATIO = 5
_SPAN_LIST = re.compile(r'"\s*:\s*\[\s*[\[{]')
_ESCAPED_CR_OR_EMOJI = re.compile(r"\\(?:r|u000[dD]|u[dD][89abAB])")


class _Lines(NamedTuple):
    path: Path
    format: str
    lines: list[FilledLine]


@dataclass
class Part:
    reading: Reading
    some_annotated: bool
    items: list[Input | _Lines | Document | InputError] = field(default_factory=list)
    size: int = 0

    def documents(self, errors: list[InputError], left_out: Losses) -> Iterator[Document]:
        for item in self.items:
            if isinstance(item, Input):
                for each in read_file(item, self.reading, errors.append, left_out):
                    yield marked(*each, self.some_annotated)
            elif isinstance(item, _Lines):
                source = Source(item.path, StringIO(), self.reading, errors.append)
                source.left_out, read = left_out, FORMATS[item.format].read
                for document in read(source, item.lines) if read else ():
                    yield marked(document, item.format, self.some_annotated)
            elif isinstance(item, InputError):
                errors.append(item)
            else:
                yield item


def parts(listed: Sequence[Input], reading: Reading, left_out: Losses) -> Iterator[Part]:
    """`left_out` gains what the documents that are read here cannot hold."""
    some_annotated = any(each.partners for each in listed)
    part = Part(reading, some_annotated)

    def add(item: Input | _Lines | Document | InputError, size: int = 0) -> None:
        part.items.append(item)
        part.size += size + _EACH

    def cut() -> Iterator[Part]:
        nonlocal part
        if part.size >= CHARACTERS:
            full, part = part, Part(reading, some_annotated)
            yield full

    for file in listed:
        if (size := _size_of(file.path)) < CHARACTERS:
            add(file, size)
        else:
            for item, format in read_file(file, reading, add, left_out, _lines_or_documents):
                if isinstance(item, Document):
                    add(marked(item, format, some_annotated), len(item.text))
                else:
                    add(*item)
                yield from cut()
        yield from cut()
    if part.items:
        yield part


def _size_of(path: Path) -> int:
    """A pipe may be of any size, and only this process can read it."""
    if not os.path.isfile(name := str(path)) or name == "-" or name.startswith("/dev/"):
        return CHARACTERS
    return os.path.getsize(name) * (_GZIP_RATIO if name.lower().endswith(".gz") else 1)


def _lines_or_documents(source: Source, format: str) -> Iterator[Document | tuple[_Lines, int]]:
    read = FORMATS[format].read
    if not (read and FORMATS[format].by_line) or is_spread_over_lines(source):
        yield from documents_of(source, format)
        return
    lines, size, rest = list[FilledLine](), 0, source.filled_lines()
    try:
        for line in rest:
            if format == "jsonl" and _bears_on_others(line[2]):
                rest = chain([line], rest)
                break
            lines.append(line)
            size += len(line[2]) + _EACH
            if size >= CHARACTERS:
                yield _Lines(source.path, format, lines), size
                lines, size = [], 0
    except Exception:
        if lines:  # a fault in the file costs none of the lines before it
            yield _Lines(source.path, format, lines), size
        raise
    if lines:
        yield _Lines(source.path, format, lines), size
    yield from read(source, rest)


def _bears_on_others(line: str) -> bool:
    """Whether later records may be read in its light: it is one of a Label Studio task's
    annotations, or it shows how the file's offsets count CRLF and emoji."""
    if '"annotation_id"' in line:
        return True
    has_emoji = not line.isascii() and len(line.encode("utf-16-le", "replace")) > 2 * len(line)
    is_unusual = has_emoji or ("\\" in line and _ESCAPED_CR_OR_EMOJI.search(line))
    return bool(is_unusual and _SPAN_LIST.search(line))
