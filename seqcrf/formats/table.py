"""The table of formats: who reads and writes each, the names it goes by, and what it can hold."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from seqcrf.formats import conll, highlight, jsonl, plain, pubtator
from seqcrf.formats.source import Source
from seqcrf.formats.target import Losses
from seqcrf.text.document import Document

EVERYTHING = "*"


@dataclass(frozen=True)
class Format:
    read: Callable[[Source], Iterator[Document]] | None = None
    write: Callable[[Iterable[Document], IO[str], Losses], None] | None = None
    suffixes: str = ""
    holds: str = ""  # fields of Document and Span, and keys of meta
    # A format that is a folder gives, in place of `write`, a document's files by their suffixes.
    files: Callable[[Document, Losses], dict[str, str]] | None = None


FORMATS = {
    "text": Format(plain.read_text, plain.write_text, ".txt", "id"),
    "lines": Format(plain.read_lines, plain.write_lines, ".lines"),
    "jsonl": Format(jsonl.read, jsonl.write, ".jsonl .ndjson .json", EVERYTHING),
    "pubtator": Format(
        pubtator.read,
        pubtator.write,
        ".pubtator",
        "id spans identifier title_end relations mention_columns",
    ),
    "conll": Format(
        conll.read, conll.write, ".conll .iob .iob2 .bio", "spans sentences columns comments"
    ),
    "highlight": Format(write=highlight.write, holds=EVERYTHING),
}
READABLE = [name for name, format in FORMATS.items() if format.read]
WRITABLE = [name for name, format in FORMATS.items() if format.write or format.files]
