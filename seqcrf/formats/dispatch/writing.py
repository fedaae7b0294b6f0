"""Documents to a file, a folder or standard output."""

import gzip
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, TextIO, cast

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.formats.common import meta, sheet, standoff
from seqcrf.formats.common.folders import write_folder
from seqcrf.formats.common.source import stem_and_suffix
from seqcrf.formats.common.target import UNANNOTATED, Losses
from seqcrf.formats.dispatch.detect import format_named
from seqcrf.formats.dispatch.listing import FOREIGN
from seqcrf.formats.dispatch.table import EVERYTHING, FORMATS, WRITABLE, Format
from seqcrf.text.document import Document


def _counter(field: str) -> Callable[[Document], int]:
    return lambda document: sum(getattr(span, field) is not None for span in document.spans)


# What losing each part of a document is called, and how much of it a document has.
_PARTS: dict[str, tuple[str, Callable[[Document], int]]] = {
    "id": ("document ids", lambda _: 1),
    "spans": ("mentions", lambda d: len(d.spans)),
    "identifier": ("identifiers", _counter("identifier")),
    "name": ("concepts' names", _counter("name")),
    "confidence": ("confidences", _counter("confidence")),
    "link_confidence": ("links' confidences", _counter("link_confidence")),
    "attributes": ("span attributes", lambda d: sum(len(s.attributes or ()) for s in d.spans)),
    "annotated": (UNANNOTATED, lambda d: not d.annotated),
    "sentences": ("documents' own tokens", lambda d: d.sentences is not None),
}


def write(
    documents: Iterable[Document],
    path: files.PathName | None,
    format: str | None = None,
    inputs: files.Paths = (),
    labels: Iterable[str] = (),
) -> Losses:
    """Write documents as they come, and return what the format could not hold.

    With no path, or "-", they go to standard output. With no format, the path's suffix gives it,
    else it is JSON Lines. An existing file is replaced only once the new one is whole, and never if
    it is among `inputs`, the files and folders that the documents come from. brat's editor is set
    up to offer `labels`, besides those that the documents have.
    """
    return Destination(path, format, inputs, labels).write(documents)


class Destination:
    """Where `write` writes, and in which format."""

    def __init__(
        self,
        path: files.PathName | None,
        format: str | None,
        inputs: files.Paths,
        labels: Iterable[str] = (),
    ) -> None:
        self._labels = labels
        self.target = None if path is None or str(path) == files.STANDARD_STREAM else Path(path)
        self.format = FORMATS[_format_for(self.target, format)]
        exists = self.target and self.target.exists()
        self._read = _files_read(inputs, self.target) if self.target and exists else []
        if self.format.files and not self.target:
            raise InputError(f"{format} is a folder of files; name one with -o")
        if self.target and not self.format.files:
            if str(path).endswith(("/", os.sep)):
                raise InputError("this is a folder's name; name a file, or use --to brat", path)
            files.check_writable(self.target, self._read)

    def write(self, documents: Iterable[Document]) -> Losses:
        if self.target and self.format.files:
            documents = _checked(documents, self.format, losses := Losses())
            with _encodable():
                write_folder(
                    documents, self.target, self.format.files, losses, self._read, self._labels
                )
            return losses
        with _output(self.target, self.format.binary) as out:
            return write_stream(documents, out, self.format)

    def piece_of(self, documents: list[Document]) -> tuple[Any, Losses]:
        """As much of their writing as can be done apart from the others, and so on any core."""
        if self.format.by_line:
            with io.TextIOWrapper(raw := io.BytesIO(), "utf-8", newline="") as text:
                losses = write_stream(documents, text, self.format)
                text.flush()
                return raw.getvalue(), losses
        if self.format.join:
            return sheet.piece_of(_checked(documents, self.format, losses := Losses())), losses
        return documents, Losses()

    def join(self, pieces: Iterable[Any], each: Callable[..., Any]) -> Losses:
        """Write what `piece_of` has made, in order. `each` is a `map`, which may use more cores."""
        if not (self.format.by_line or self.format.join):
            return self.write(chain.from_iterable(pieces))
        with _output(self.target, False) as out, _encodable():
            if self.format.join:
                self.format.join(pieces, out, each)
            else:
                cast(TextIO, out).buffer.writelines(pieces)
        return Losses()


def write_stream(documents: Iterable[Document], out: IO[Any], format: Format) -> Losses:
    assert format.write
    with _encodable():
        format.write(_checked(documents, format, losses := Losses()), out, losses)
    return losses


def _format_for(target: Path | None, format: str | None) -> str:
    suffix, named = (stem_and_suffix(target)[1], format_named(target)) if target else ("", None)
    format = format or named or "jsonl"
    if format not in WRITABLE:
        raise InputError(f"cannot write the format {format!r}; choose from {', '.join(WRITABLE)}")
    if suffix in FOREIGN or (named and FORMATS[named].binary and named != format):
        raise InputError(f"{format} is not a {suffix} file; choose another name or format", target)
    return "bioc-json" if format == "bioc" and suffix == ".json" else format


def _files_read(inputs: files.Paths, target: Path) -> list[Path]:
    paths = files.expand(inputs)
    if target.is_file() and stem_and_suffix(target.resolve())[1] not in (
        ".txt",
        *standoff.FORMAT_OF,
    ):
        return paths  # it is no partner of any, and looking for those is slow
    return paths + [partner for path in paths for partner in standoff.partners(path)]


@contextmanager
def _encodable() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError as error:
        near = ascii(error.object[max(error.start - 20, 0) : error.end + 20])
        raise InputError(files.wrong_encoding(None, f"near {near}")) from None


def _checked(documents: Iterable[Document], format: Format, losses: Losses) -> Iterator[Document]:
    holds = format.holds.split()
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
def _output(path: Path | None, binary: bool) -> Iterator[IO[Any]]:
    """Bytes, or UTF-8 with its line ends left alone, whatever the platform and locale."""
    if path is None:
        if binary:
            raise InputError("this format is not text; name a file with -o")
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="strict", newline="")
        with files.naming("standard output"):
            yield sys.stdout
            sys.stdout.flush()
    elif path.suffix.lower() == ".gz":
        if binary:
            raise InputError("this format is compressed already; leave out .gz", path)
        with (
            files.replacing(path, binary=True) as raw,
            gzip.GzipFile("", "wb", 6, raw, mtime=0) as packed,
            io.TextIOWrapper(packed, "utf-8", newline="") as out,
        ):
            yield out
    else:
        with files.replacing(path, binary) as out:
            yield out
