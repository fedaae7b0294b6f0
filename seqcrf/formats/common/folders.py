"""Writing a folder with files for each document, named after its id but never outside it."""

import hashlib
import logging
import os
import re
import shutil
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.base.tabulation import some
from seqcrf.formats import brat_conf
from seqcrf.formats.common import receipts
from seqcrf.formats.common.target import UNANNOTATED, Losses
from seqcrf.text.document import Document

# A document's files by their suffixes, given whether its text's file has a byte-order mark.
FilesOf = Callable[[Document, Losses, bool], dict[str, str]]

_UNSAFE = re.compile(
    r"[^\w .,+=()-]|^[. -]|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))", re.I
)
_MAX_NAME_BYTES = 200


def write_folder(
    documents: Iterable[Document],
    folder: Path,
    files_of: FilesOf,
    losses: Losses,
    inputs: Iterable[Path],
    labels: Iterable[str] = (),
) -> None:
    """Nothing in the folder changes until every file is whole. Its other files stay, and so do
    annotations that someone has made or corrected."""
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file, but this format is a folder; name one", folder)
    if not folder.is_dir():
        files.check_writable(folder)
    draft = _Draft(folder, inputs)
    try:
        with files.naming(folder):
            draft.home.mkdir()
            for number, document in enumerate(documents, 1):
                stem = draft.stem_for(document.id, number)
                losses.add("ids that are repeated or unfit for a file's name", stem != document.id)
                draft.add_document(stem, document, files_of, losses)
            if any(draft.home.glob("*.ann")):
                settings = brat_conf.describing(draft.brat_rows(), labels)
                draft.add({brat_conf.NAME: settings.encode()})
            draft.finish()
    finally:
        shutil.rmtree(draft.home, ignore_errors=True)
    if kept := [name for name in draft.kept if name != brat_conf.NAME]:
        message = (
            "%s: kept what was edited or made by others; delete it to have it written anew: %s"
        )
        logging.getLogger("seqcrf").warning(message, folder, some(kept))


class _Draft:
    """The files that are to go in a folder, in a hidden one until all are whole."""

    def __init__(self, folder: Path, inputs: Iterable[Path]) -> None:
        self.folder, self.is_new = folder, not folder.is_dir()
        self.home = Path(files.draft_of((folder.parent if self.is_new else folder) / "seqcrf"))
        self.kept: list[str] = []
        self._read = set(map(files.identity, inputs))
        self._old, self._new = receipts.Receipts(folder), list[receipts.Receipt]()
        self._moving: list[str] = []
        self._stems: set[str] = set()

    def stem_for(self, name: str, number: int) -> str:
        stem = _UNSAFE.sub("_", name).encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
        while not stem or stem.casefold() in self._stems:  # as Windows and macOS compare names
            stem += f"_{number}"
        self._stems.add(stem.casefold())
        return stem

    def add_document(
        self, stem: str, document: Document, files_of: FilesOf, losses: Losses
    ) -> None:
        path = self.folder / f"{stem}.txt"
        old = path.read_bytes() if path.exists() else None
        contents = files_of(document, losses, bool(old and old.startswith(BOM_UTF8)))
        text = contents.pop(".txt").encode()
        losses.add(UNANNOTATED, bool(document.spans) and not document.annotated)
        if not (document.annotated or document.spans):
            contents = {}  # an empty file would say that it has no mentions
        # The folder may be the one that holds the only copy of the notes.
        if old is not None and old.removeprefix(BOM_UTF8) != text:
            raise InputError(
                "this would be replaced by a different text; choose another folder", path
            )
        # Annotations go first: after a kill, a text alone would read as never annotated.
        self.add(
            {
                stem + suffix: content.encode()
                for suffix, content in contents.items()
                if content or suffix != ".ast" or path.with_name(stem + suffix).exists()
            }
        )
        if old is None:
            self._write(path.name, text)

    def add(self, contents: dict[str, bytes]) -> None:
        """All of these files, or none if one would replace a file that is not as we left it."""
        new = {name: hashlib.sha256(content).hexdigest() for name, content in contents.items()}
        old = {name: receipts.checksum_of(self.folder / name) for name in contents}
        for name in filter(old.get, contents):
            if name != brat_conf.NAME and files.identity(self.folder / name) in self._read:
                files.check_writable(self.folder / name, [self.folder / name])
            if old[name] not in [new[name], *(each.get("checksum") for each in self._old.of[name])]:
                return self.kept.append(name)
        for name, content in contents.items():
            if old[name] != new[name]:
                self._write(name, content)
                self._new.append({"name": name, "checksum": new[name]})

    def _write(self, name: str, content: bytes) -> None:
        with files.create(self.home / name, self.folder / name) as stream:
            stream.write(content)
            if (self.folder / name).exists():  # be on the disk before taking a good file's place
                stream.flush()
                os.fsync(stream.fileno())
        self._moving.append(name)

    def brat_rows(self) -> Iterator[str]:
        """Of all the .ann files that the folder will have."""
        paths = {
            path.name: path for home in (self.folder, self.home) for path in home.glob("*.ann")
        }
        for path in paths.values():
            yield from path.read_text("utf-8-sig", "replace").splitlines()

    def finish(self) -> None:
        if self.is_new:
            receipts.save(self.home, self._new)
            self.home.rename(self.folder)
            return
        self._old.files.append(receipts.save(self.folder, self._new))
        for name in self._moving:
            (self.home / name).replace(self.folder / name)
        self._old.settle(self._new)
