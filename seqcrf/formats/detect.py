"""Which format a file is in, from its name and first lines."""

import re
from pathlib import Path

from seqcrf.formats import conll, plain, pubtator
from seqcrf.formats.source import Source, unzipped
from seqcrf.formats.table import FORMATS

_JSON = re.compile(r'\s*\[?\s*\{\s*"')


def format_named(path: Path) -> str | None:
    """The format that a file's suffix stands for."""
    suffix = unzipped(path).suffix.lower()
    return next((name for name, each in FORMATS.items() if suffix in each.suffixes.split()), None)


def detect(source: Source) -> str:
    named = format_named(source.path)
    if named and named != "text":
        return named
    lines = source.head_lines()
    if _JSON.match(source.head) or sum(bool(_JSON.match(line)) for line in lines) * 2 > len(lines):
        return "jsonl"
    if any(map(pubtator.TEXT_LINE.match, lines)):
        return "pubtator"
    if conll.recognises(lines) or unzipped(source.path).suffix.lower() == ".tsv":
        return "conll"
    return "lines" if plain.holds_a_document_a_line(source) else "text"
