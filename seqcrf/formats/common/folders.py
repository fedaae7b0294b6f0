"""Writing a folder with files for each document, named after its id but never outside it."""

import os
import re
import shutil
from codecs import BOM_UTF8
from collections.abc import Callable, Container, Iterable
from pathlib import Path

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.formats.common.target import Losses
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
    is_new = not folder.is_dir()
    if is_new:
        files.check_writable(folder)
    draft = (folder.parent if is_new else folder) / f".seqcrf.{os.urandom(4).hex()}.part"
    read, changed = set(map(files.identity, inputs)), []
    draft.mkdir()
    try:
        for number, document in enumerate(documents, 1):
            stem = _UNSAFE.sub("_", document.id).encode()[:_MAX_NAME_BYTES].decode(errors="ignore")
            while not stem or os.path.exists(f"{draft}/{stem}.txt"):
                stem += f"_{number}"
            losses.add("ids that are repeated or unfit for a file's name", stem != document.id)
            contents = files_of(document, losses)
            # Annotations go first: after a kill, a text alone would read as having no mentions.
            for suffix in sorted(contents, key=".txt".__eq__):
                name, content = stem + suffix, contents[suffix].encode()
                with open(f"{draft}/{name}", "wb") as stream:
                    stream.write(content)
                if not is_new and _prepare(draft / name, content, folder / name, read):
                    changed.append(name)
        if is_new:
            draft.rename(folder)
        for name in changed:
            (draft / name).replace(folder / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _prepare(draft: Path, new: bytes, final: Path, read: Container[object]) -> bool:
    """Make a draft ready to take the place of `final`. Returns whether it needs to."""
    if not final.exists():
        return True
    if final.suffix != ".txt" and files.identity(final) in read:
        files.check_writable(final, [final])
    old = final.read_bytes()
    if old == new:
        return False
    # The folder may be the one that holds the only copy of the notes.
    if final.suffix == ".txt" and old.removeprefix(BOM_UTF8) != new:
        raise InputError("this would be replaced by a different text; choose another folder", final)
    with open(draft, "ab") as stream:
        os.fsync(stream.fileno())  # it must be on the disk before it takes a good file's place
    shutil.copymode(final, draft)
    return True
