"""The table of formats: who reads and writes each, the names it goes by, and what it can hold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from seqcrf.formats import (
    bioc,
    bioc_writer,
    brat,
    conll,
    conllu,
    delimited,
    highlight,
    html,
    i2b2,
    jsonl,
    label_studio,
    parquet,
    plain,
    pubmed,
    pubtator,
    xlsx,
)
from seqcrf.formats.common.folders import FilesOf
from seqcrf.text.document import Document

EVERYTHING = "*"
_SPANS = "id spans identifier name confidence link_confidence attributes"
_BIOC, _SHEET = f"{_SPANS} title_end bioc", f"{_SPANS} fields"


@dataclass(frozen=True)
class Format:
    read: Callable[..., Iterator[Document]] | None = None
    write: Callable[..., None] | None = None
    suffixes: str = ""
    holds: str = ""  # fields of Document and Span, and keys of meta
    # A format that is a folder gives, in place of `write`, a document's files by their suffixes.
    files: FilesOf | None = None
    binary: bool = False  # then `write` takes a stream of bytes
    by_line: bool = False  # then `read` may be given some lines, and outputs may be joined
    join: Callable[..., None] | None = None  # like `write`, from the pieces of a sheet
    borrowed: str = ""  # the suffix for its files, if it has none of its own

    @property
    def suffix(self) -> str:
        """For an output that seqcrf names. A folder has none."""
        return "" if self.files else self.borrowed or self.suffixes.partition(" ")[0]


FORMATS = {
    "text": Format(plain.read_text, plain.write_text, ".txt", "id annotated"),
    "lines": Format(plain.read_lines, plain.write_lines, ".lines", "annotated", by_line=True),
    "jsonl": Format(jsonl.read, jsonl.write, ".jsonl .ndjson .json", EVERYTHING, by_line=True),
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
        brat.read,
        None,
        ".ann .a1 .a2",
        "id spans annotated identifier name attributes brat_mentions brat_rows brat_attributes",
        brat.files,
    ),
    "i2b2": Format(
        i2b2.read, None, ".con .ast", "id spans annotated attributes sentences", i2b2.files
    ),
    "bioc": Format(bioc.read, bioc_writer.write_xml, ".xml .bioc", _BIOC),
    "bioc-json": Format(bioc.read, bioc_writer.write_json, ".biocjson", _BIOC),
    "pubmed": Format(pubmed.read),
    "csv": Format(delimited.read, delimited.write_csv, ".csv", _SHEET, join=delimited.join_csv),
    "tsv": Format(delimited.read, delimited.write_tsv, ".tsv", _SHEET, join=delimited.join_tsv),
    "xlsx": Format(xlsx.read, xlsx.write, ".xlsx", _SHEET, binary=True),
    "parquet": Format(parquet.read, parquet.write, ".parquet", _SHEET, binary=True),
    "label-studio": Format(
        jsonl.read, label_studio.write, holds=f"{_SHEET} annotated", borrowed=".json"
    ),
    "html": Format(None, html.write, ".html .htm", EVERYTHING),
    "highlight": Format(write=highlight.write, holds=EVERYTHING, borrowed=".txt"),
}
READABLE = [name for name, format in FORMATS.items() if format.read]
WRITABLE = [name for name, format in FORMATS.items() if format.write or format.files]
