"""Writing a folder with files for each document, named after its id but never outside it."""

import os
import re
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from seqcrf import files
from seqcrf.errors import InputError
from seqcrf.formats.target import Losses
from seqcrf.text.document import Document

_UNSAFE = re.compile(
    r"[^\w .,+=()-]|^[. -]|[. ]$|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))", re.I
)
_MAX_NAME_BYTES = 200


def write_folder(
    documents: Iterable[Document],
    folder: Path,
    files_of: Callable[[Document, Losses], dict[str, str]],
    losses: Losses,
    inputs: Iterable[Path],
) -> None:
    """Nothing in the folder changes until every file is whole. Its other files stay."""
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file, but this format is a folder; name one", folder)
    hidden = f".seqcrf.{os.urandom(4).hex()}.part"
    if not folder.is_dir():
        files.check_writable(folder)
    draft = (folder if folder.is_dir() else folder.parent) / hidden
    read = {path.resolve() for path in inputs}
    draft.mkdir()
    try:
        for number, document in enumerate(documents, 1):
            name = _UNSAFE.sub("_", document.id).encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
            while not name or (draft / f"{name}.txt").exists():
                name += f"_{number}"
            losses.add("ids that are repeated or unfit for a file's name", name != document.id)
            contents = files_of(document, losses)
            _protect_text(folder / f"{name}.txt", contents[".txt"])
            for suffix, content in contents.items():
                final = folder / f"{name}{suffix}"
                if suffix != ".txt" and final.resolve() in read:
                    files.check_writable(final, [final])
                _write(draft / final.name, content, final)
        if not folder.is_dir():
            draft.rename(folder)
            return
        # Annotations go first: after a kill, a text without them would read as having no mentions.
        for path in sorted(draft.iterdir(), key=lambda path: (path.stem, path.suffix == ".txt")):
            path.replace(folder / path.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write(draft: Path, content: str, final: Path) -> None:
    with open(draft, "wb") as stream:
        stream.write(content.encode())
        if final.is_file():  # it must be on the disk before it takes a good file's place
            shutil.copymode(final, draft)
            stream.flush()
            os.fsync(stream.fileno())


def _protect_text(path: Path, text: str) -> None:
    """The folder may be the one that holds the only copy of the notes."""
    if path.exists() and path.read_bytes().decode("utf-8-sig", "replace") != text:
        raise InputError("this would be replaced by a different text; choose another folder", path)
