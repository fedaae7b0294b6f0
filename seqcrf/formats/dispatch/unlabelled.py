"""Files and folders as a stream of text, for learning from text that needs no labels."""

from collections.abc import Iterator
from pathlib import Path

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.formats.common import standoff
from seqcrf.formats.common.options import Reading
from seqcrf.formats.dispatch.detect import format_named
from seqcrf.formats.dispatch.reading import stream


def pieces_of_files(paths: files.Paths, reading: Reading, size: int) -> Iterator[str | None]:
    """The text in pieces of at most `size` characters, with None after each document.

    A file whose suffix names a corpus format gives its documents' text without the markup.
    """
    for path in standoff.one_of_each_pair(files.expand(paths)):
        if (reading.format or format_named(path)) in (None, "text", "lines"):
            yield from _pieces_of_plain(path, reading.encoding, size)
        else:
            for document in stream(path, **vars(reading)):
                yield from (
                    document.text[at : at + size] for at in range(0, len(document.text), size)
                )
                yield None


def _pieces_of_plain(path: Path, encoding: str | None, size: int) -> Iterator[str | None]:
    with files.open_text(path, encoding) as text:
        while piece := text.read(size):
            if "\0" in piece:
                raise InputError("not plain text (it has NUL bytes); save it as UTF-8", path)
            yield piece
    yield None
