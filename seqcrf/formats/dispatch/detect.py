"""Which format a file is in, from its name and first lines."""

import re
from collections.abc import Sequence
from pathlib import Path

from seqcrf.formats import conllu, pubmed, pubtator
from seqcrf.formats.common import conll_layout, elements, headers, standoff
from seqcrf.formats.common.source import Source, stem_and_suffix
from seqcrf.formats.dispatch.table import FORMATS

_JSON = re.compile(r'\s*+\[?\s*+\{\s*"')
_BIOC_KEY = re.compile(r'(?<!\\)"(documents|passages|PubTator3)"\s*:\s*\[')
_OWN_KEY = re.compile(r'(?<!\\)"spans"\s*:')
_BY_SUFFIX = {suffix: name for name, each in FORMATS.items() for suffix in each.suffixes.split()}
_UNREAD = {  # by how a file opens
    "%PDF-": "this is a PDF file; save its text as a .txt file",
    "{\\rtf": "this is an RTF file; save it as plain text",
    "#FORMAT=WebAnno": "WebAnno TSV is not read; export the project as CoNLL 2002 or BioC",
}


def format_named(path: Path) -> str | None:
    """The format that a file's suffix stands for."""
    return _BY_SUFFIX.get(stem_and_suffix(path)[1])


def detect(source: Source, partners: Sequence[Path] = ()) -> str:
    """`partners` are the annotation files beside it."""
    named = _BY_SUFFIX.get(source.suffix)
    if named == "text" and partners:
        return standoff.FORMAT_OF[stem_and_suffix(partners[0])[1]]
    for opening, message in _UNREAD.items():
        if source.head.startswith(opening):
            raise source.error(message)
    if named not in (None, "text", "jsonl", "bioc", "conll", "tsv"):  # these vary in content
        return named
    lines = source.head_lines()
    root = elements.root_name(source.head)
    if root in pubmed.ROOTS | pubmed.RECORDS:
        return "pubmed"
    if root == "collection" or (root and (named == "bioc" or "<?xml" in source.head[:100])):
        if root not in ("collection", "document"):
            raise source.error(
                f"XML that opens with <{root}> is neither BioC nor PubMed's; extract its text, or "
                "use --from text to read it with its tags"
            )
        return "bioc"
    objects = sum(bool(_JSON.match(line)) for line in lines) if "{" in source.head else 0
    if named == "jsonl" or _JSON.match(source.head) or objects * 2 > len(list(filter(None, lines))):
        is_bioc = _BIOC_KEY.search(source.head) and not _OWN_KEY.search(source.head)
        return "bioc" if is_bioc else "jsonl"
    if named == "bioc":
        return named
    if conllu.recognises(lines):
        return "conllu"
    if named == "conll":
        return named
    if pubtator.recognises(lines):
        return "pubtator"
    if conll_layout.recognises(lines):
        return "conll"
    if named == "tsv":
        is_table = source.reading.text_column or not conll_layout.has_short_cells(lines)
        return "tsv" if is_table or headers.find(lines, source.reading) else "conll"
    return "csv" if headers.opens_a_table(lines, source.reading) else "text"
