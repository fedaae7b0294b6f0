"""Formats that keep a text and its annotations in separate files: finding one from another."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from seqcrf.formats.common.source import Flaw, Source, opened, pass_or_raise, stem_and_suffix
from seqcrf.text.document import Document

SUFFIXES = {"brat": (".ann", ".a1", ".a2"), "i2b2": (".con", ".ast")}
FORMAT_OF = {suffix: name for name, suffixes in SUFFIXES.items() for suffix in suffixes}
_FOLDERS = {".txt": "txt", ".ann": "ann", ".con": "concept", ".ast": "ast"}

Rows = list[tuple[int, str]]  # the lines that are not blank, numbered from 0 through all the files
Annotate = Callable[[Source, Document, Rows], object]


def is_split_by_kind(folder: str) -> bool:
    """Whether a folder is one of several such as txt/ and concept/."""
    return os.path.basename(folder or os.getcwd()) in _FOLDERS.values()


def partner(path: Path, suffix: str) -> Path | None:
    """The file of this name with another suffix, beside it or in a folder such as ../concept."""
    stem, home = stem_and_suffix(path)[0], os.path.dirname(path)
    folders = [home]
    if suffix in _FOLDERS and is_split_by_kind(home):
        folders.append(os.path.join(home, "..", _FOLDERS[suffix]))
    for folder in folders:
        for ending in suffix, suffix.upper(), f"{suffix}.gz":
            if os.path.isfile(found := os.path.join(folder, stem + ending)):
                return Path(found)
    return None


def partners(path: Path) -> list[Path]:
    """The other files that reading this one may open."""
    own = stem_and_suffix(path)[1]
    suffixes = [".txt", *FORMAT_OF] if own in FORMAT_OF else FORMAT_OF
    return [found for suffix in suffixes if suffix != own and (found := partner(path, suffix))]


def read_together(source: Source, format: str, annotate: Annotate) -> Iterator[Document]:
    """The document of a text and its annotation files, of which `source` is any one.

    `annotate` takes the text's file, the document, and the rows of them all.
    """
    is_text = source.suffix not in SUFFIXES[format]
    found = [] if source.is_stdin else [partner(source.path, s) for s in SUFFIXES[format]]
    paths = found[:1] if format == "brat" and any(found[:1]) else list(filter(None, found))
    text_path = source.path if is_text else partner(source.path, ".txt")
    if not (paths and text_path):
        wanted = SUFFIXES[format][0] if text_path else ".txt"
        raise source.error(f"there is no {wanted} file of the same name; put it beside this one")
    places, rows = list[tuple[Source, int]](), Rows()
    for path in filter(None, paths):
        with opened(path, source.reading) as notes:
            for number, line in notes.lines():
                if line.strip():
                    rows.append((len(places), line.strip()))
                    places.append((notes, number))
    with opened(text_path, source.reading, source.on_error) as text:
        text.left_out = source.left_out
        for document in text.parse(None, Document, source.name, text.text()):
            try:
                for number, line in rows:
                    text.check_unicode(line, number)
                annotate(text, document, rows)
            except Flaw as flaw:
                notes, number = places[flaw.line or 0]
                pass_or_raise(notes.error(flaw.message, number), source.on_error)
            else:
                yield document
