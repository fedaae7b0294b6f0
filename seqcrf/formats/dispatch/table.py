"""The table of formats: who reads and writes each, the names it goes by, and what it can hold."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from seqcrf.formats import (
    bioc,
    bioc_writer,
    brat,
    conll,
    conllu,
    highlight,
    html,
    i2b2,
    jsonl,
    plain,
    pubmed,
    pubtator,
    sheets,
)
from seqcrf.formats.common.source import Source
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document

EVERYTHING = "*"
_BIOC = "id spans identifier confidence title_end bioc"
_SHEET = "id spans identifier confidence fields"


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
    "conllu": Format(conllu.read, conllu.write, ".conllu", "id spans sentences conllu"),
    "brat": Format(
        brat.read, None, ".ann", "id spans identifier brat_mentions brat_rows", brat.files
    ),
    "i2b2": Format(i2b2.read, None, ".con", "id spans sentences", i2b2.files),
    "bioc": Format(bioc.read, bioc_writer.write_xml, ".xml .bioc", _BIOC),
    "bioc-json": Format(bioc.read, bioc_writer.write_json, ".biocjson", _BIOC),
    "pubmed": Format(pubmed.read),
    "csv": Format(sheets.read, sheets.write_csv, ".csv", _SHEET),
    "tsv": Format(sheets.read, sheets.write_tsv, ".tsv", _SHEET),
    "html": Format(None, html.write, ".html .htm", EVERYTHING),
    "highlight": Format(write=highlight.write, holds=EVERYTHING),
}
READABLE = [name for name, format in FORMATS.items() if format.read]
WRITABLE = [name for name, format in FORMATS.items() if format.write or format.files]
