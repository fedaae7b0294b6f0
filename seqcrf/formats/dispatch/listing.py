"""Which of the files named, or found in folders, hold documents."""

import logging
import os
import re
from pathlib import Path
from typing import NamedTuple

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.base.tabulation import some
from seqcrf.formats.common import standoff
from seqcrf.formats.common.source import stem_and_suffix

# Suffixes of files that are neither plain text nor in a format that is read here.
FOREIGN = {
    *(".pdf", ".rtf", ".doc", ".docx", ".odt", ".pages", ".ppt", ".pptx", ".msg", ".eml"),
    *(".xls", ".xlsm", ".ods", ".feather", ".arrow", ".pkl", ".pickle", ".npy", ".npz", ".spacy"),
    *(".db", ".sqlite", ".zip", ".tar", ".tgz", ".7z", ".rar", ".bz2", ".xz", ".zst"),
    *(".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".svg", ".dcm", ".wav", ".mp3"),
    *(".mp4", ".exe", ".dll", ".lnk", ".pyc", ".seqcrf", ".checkpoint", ".bin", ".vec"),
}
_BESIDE_DOCUMENTS = FOREIGN | {
    *(".html", ".htm", ".ini", ".conf", ".cfg", ".yaml", ".yml", ".toml", ".dtd", ".key", ".rel"),
    *(".py", ".ipynb", ".r", ".sh", ".bat", ".sql", ".bak", ".orig", ".tmp", ".swp"),
}
_ABOUT_DOCUMENTS = re.compile(
    r"(read_?me|licen[cs]e|copying|changelog|citation)(\.\w+)?$|~\$|.*~$", re.IGNORECASE
)
# Left out even if named, as by notes/*. The last three lie beside Parquet files.
_SYSTEM_FILES = ("desktop.ini", "thumbs.db", "_success", "_metadata", "_common_metadata")


class Input(NamedTuple):
    path: Path
    name: str  # its path below the folder that was named
    partners: list[Path]  # the other files of its document, such as a text's .ann


def inputs(paths: files.Paths, but: Path | None = None) -> list[Input]:
    """A file for each document or corpus. What else a folder holds is named in a warning.

    The folder `but` is passed over where it lies inside another.
    """
    found: list[tuple[Path, str, str]] = []
    strays, named, links = [], set[Path](), list[Path]()
    for top in map(Path, files.each_of(paths)):
        is_folder, above = top.is_dir(), len(str(top / "x")) - 1
        skipped = (
            but.resolve() if but and is_folder and top.resolve() in but.resolve().parents else None
        )
        for path in files.expand(top, links):
            if skipped and skipped in path.resolve().parents:
                continue
            name, suffix = path.name, stem_and_suffix(path)[1]
            is_stray = suffix in _BESIDE_DOCUMENTS or _ABOUT_DOCUMENTS.match(name)
            if name.lower() in _SYSTEM_FILES or (is_folder and is_stray):
                strays.append(path)
            else:
                found.append((path, str(path)[above:] if is_folder else name, suffix))
        named |= set() if is_folder else {top}
    is_standoff = any(suffix in standoff.FORMAT_OF for _, _, suffix in found)
    names = [str(path) for path in strays if not (is_standoff and path.suffix == ".conf")]
    if names and not found:
        raise InputError(f"no documents here, only {some(names)}; save them as plain text")
    if names:
        logging.getLogger("seqcrf").warning("Left out, as not documents: %s.", some(names))
    if links:
        message = "Left out, as links to folders or to nothing; name them to read them: %s."
        logging.getLogger("seqcrf").warning(message, some(list(map(str, links))))
    listed = []
    for path, name, suffix in found:
        # Looking for partners costs as much as reading a note, so it is spared where none can be.
        may_have = is_standoff or path in named or standoff.is_split_by_kind(os.path.dirname(path))
        may_have = may_have and (suffix == ".txt" or suffix in standoff.FORMAT_OF)
        listed.append(Input(path, name, standoff.partners(path) if may_have else []))
    return _one_of_each_document(listed) if is_standoff else listed


def _one_of_each_document(listed: list[Input]) -> list[Input]:
    """The text if it is there, else the first of its annotation files."""
    is_notes = [stem_and_suffix(each.path)[1] in standoff.FORMAT_OF for each in listed]
    pairs = list(zip(listed, is_notes, strict=True))
    read = {files.identity(path) for each, notes in pairs if not notes for path in each.partners}
    kept = []
    for each, notes in pairs:
        if not (notes and files.identity(each.path) in read):
            kept.append(each)
            read.update(map(files.identity, each.partners))
    return kept
