"""Files and folders as a stream of text, for learning from text that needs no labels."""

from collections.abc import Iterable, Iterator

from seqcrf.base import files
from seqcrf.formats.common.options import Reading
from seqcrf.formats.common.source import Flaw, Source, opened
from seqcrf.formats.dispatch.detect import detect
from seqcrf.formats.dispatch.listing import inputs
from seqcrf.formats.dispatch.reading import PLAIN, checked_reading, documents_of


def pieces_of_files(paths: files.Paths, reading: Reading, size: int) -> Iterator[str | None]:
    """The text in pieces of at most `size` characters, with None after each document.

    Plain text may be of any length. A corpus gives its documents' text without their annotations.
    """
    checked_reading(reading)
    for each in inputs(paths):
        with opened(each.path, reading) as source:
            format = reading.format or detect(source, each.partners)
            if format in PLAIN or (each.partners and source.suffix == ".txt"):
                documents: Iterable[Iterable[str]] = [_blocks(source)]
            else:
                documents = ([document.text] for document in documents_of(source, format))
            for blocks in documents:
                yield from (b[at : at + size] for b in blocks for at in range(0, len(b), size))
                yield None


def _blocks(source: Source) -> Iterator[str]:
    for block in source.blocks():
        if "\0" in block:
            raise source.error(files.wrong_encoding(source.reading.encoding, "(it has NUL bytes)"))
        try:
            source.check_unicode(block)
        except Flaw as flaw:
            raise source.error(flaw.message) from None
        yield block
