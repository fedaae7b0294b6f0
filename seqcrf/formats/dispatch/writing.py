"""Documents to a file, a folder or standard output."""

import gzip
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.formats.common import meta, standoff
from seqcrf.formats.common.folders import write_folder
from seqcrf.formats.common.source import stem_and_suffix
from seqcrf.formats.common.target import Losses
from seqcrf.formats.dispatch.detect import format_named
from seqcrf.formats.dispatch.table import EVERYTHING, FORMATS, WRITABLE
from seqcrf.text.document import Document

# What losing each part of a document is called, and how much of it a document has.
_PARTS: dict[str, tuple[str, Callable[[Document], int]]] = {
    "id": ("document ids", lambda _: 1),
    "spans": ("mentions", lambda d: len(d.spans)),
    "identifier": ("identifiers", lambda d: sum([s.identifier is not None for s in d.spans])),
    "confidence": ("confidences", lambda d: sum([s.confidence is not None for s in d.spans])),
    "sentences": ("documents' own tokens", lambda d: d.sentences is not None),
}


def write(
    documents: Iterable[Document],
    path: files.PathName | None,
    format: str | None = None,
    inputs: files.Paths = (),
) -> Losses:
    """Write documents as they come, and return what the format could not hold.

    With no path, or "-", they go to standard output. With no format, the path's suffix gives it,
    else it is JSON Lines. An existing file is replaced only once the new one is whole, and never if
    it is among `inputs`, the files and folders that the documents come from.
    """
    target = None if path is None or str(path) == files.STANDARD_STREAM else Path(path)
    format = format or (target and format_named(target)) or "jsonl"
    if format == "bioc" and target and stem_and_suffix(target)[1] == ".json":
        format = "bioc-json"
    if format not in WRITABLE:
        raise InputError(f"cannot write the format {format!r}; choose from {', '.join(WRITABLE)}")
    losses = Losses()
    read = standoff.with_partners(files.expand(inputs)) if target and target.exists() else []
    chosen = FORMATS[format]
    documents = _checked(documents, chosen.holds.split(), losses)
    try:
        if chosen.write:
            if target:
                files.check_writable(target, read)
            with _output(target) as out:
                chosen.write(documents, out, losses)
        elif target and chosen.files:
            write_folder(documents, target, chosen.files, losses, read)
        else:
            raise InputError(f"{format} is a folder of files; name one with -o")
    except UnicodeEncodeError as error:
        near = ascii(error.object[max(error.start - 20, 0) : error.end + 20])
        raise InputError(f"not UTF-8 text near {near}; save the input as UTF-8") from None
    return losses


def _checked(documents: Iterable[Document], holds: list[str], losses: Losses) -> Iterator[Document]:
    for document in documents:
        size = len(document.text)
        for span in document.spans:
            if not 0 <= span.start < span.end <= size:
                raise InputError(
                    f"document {document.id!r} has a span {span.start}-{span.end} that is not a "
                    "stretch of its text; correct the offsets"
                )
        if EVERYTHING not in holds:
            _count_losses(document, holds, losses)
        yield document


def _count_losses(document: Document, holds: list[str], losses: Losses) -> None:
    for key, (what, count) in _PARTS.items():
        if key not in holds:
            losses.add(what, count(document))
    for key, value in document.meta.items():
        if key not in holds:
            what = meta.KEYS[key][1] if key in meta.KEYS else f"meta[{key!r}]"
            losses.add(what, len(value) if key in meta.COUNTED_BY_ITEM else 1)


@contextmanager
def _output(path: Path | None) -> Iterator[IO[str]]:
    """A UTF-8 stream that leaves line ends alone, whatever the platform and locale."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="strict", newline="")
        yield sys.stdout
        sys.stdout.flush()
    elif path.suffix.lower() == ".gz":
        with (
            files.replacing(path, binary=True) as raw,
            gzip.GzipFile("", "wb", 6, raw, mtime=0) as packed,
            io.TextIOWrapper(packed, "utf-8", newline="") as out,
        ):
            yield out
    else:
        with files.replacing(path) as out:
            yield out
