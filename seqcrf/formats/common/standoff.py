"""Formats that keep a text and its annotations in two files: finding one from the other."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from seqcrf.base import files
from seqcrf.formats.common.source import Source, opened, stem_and_suffix
from seqcrf.text.document import Document

ANNOTATION_SUFFIXES = {"brat": ".ann", "i2b2": ".con"}
_FOLDERS = {".txt": "txt", ".ann": "ann", ".con": "concept"}
_UNREAD_BESIDE = {".ann": {".conf"}, ".con": {".ast", ".rel"}}  # settings, assertions, relations


def partner(path: Path, suffix: str) -> Path | None:
    """The file of this name with another suffix, beside it or in a folder such as ../concept."""
    stem, home = stem_and_suffix(path)[0], os.path.dirname(path)
    folders = [home]
    if os.path.basename(home or os.getcwd()) in _FOLDERS.values():
        folders.append(os.path.join(home, "..", _FOLDERS[suffix]))
    for folder in folders:
        for ending in suffix, suffix.upper(), f"{suffix}.gz":
            if os.path.isfile(found := os.path.join(folder, stem + ending)):
                return Path(found)
    return None


def with_partners(paths: list[Path]) -> list[Path]:
    """The paths, and the other files that reading them may open."""
    found = [partner(path, suffix) for path in paths for suffix in _partner_suffixes(path)]
    return [*paths, *filter(None, found)]


def _partner_suffixes(path: Path) -> list[str]:
    annotations = list(ANNOTATION_SUFFIXES.values())
    return [".txt"] if stem_and_suffix(path)[1] in annotations else annotations


def one_of_each_pair(paths: list[Path]) -> list[Path]:
    """The paths, less annotation files that will be read with their text."""
    suffixes = [stem_and_suffix(path)[1] for path in paths]
    present = _UNREAD_BESIDE.keys() & set(suffixes)
    if not present:
        return paths
    named = {files.identity(path) for path in paths}
    unread = set().union(*(_UNREAD_BESIDE[suffix] for suffix in present))
    return [
        path
        for path, suffix in zip(paths, suffixes, strict=True)
        if suffix not in unread
        and not (
            suffix in present and (text := partner(path, ".txt")) and files.identity(text) in named
        )
    ]


def read_pair(
    source: Source, suffix: str, build: Callable[[str, str, list[tuple[int, str]]], Document]
) -> Iterator[Document]:
    """`build` takes an id, the text, and the annotations' lines. `source` is either file."""
    is_annotations = stem_and_suffix(source.path)[1] == suffix
    wanted = ".txt" if is_annotations else suffix
    path = None if source.is_stdin else partner(source.path, wanted)
    if path is None:
        raise source.error(f"there is no {wanted} file of the same name; put it beside this one")
    with opened(path, source.reading, source.on_error) as other:
        text, notes = (other, source) if is_annotations else (source, other)
        lines = [(number, line) for number, line in notes.lines() if line.strip()]
        yield from notes.parse(None, build, source.name, text.text(), lines)
