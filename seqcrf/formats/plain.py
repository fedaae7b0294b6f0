"""Plain text: a document a file (`text`), or a document a line (`lines`)."""

from collections.abc import Iterable, Iterator
from typing import IO

from seqcrf.formats.common.source import FilledLine, Source
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document


def read_text(source: Source) -> Iterator[Document]:
    yield from source.parse(None, Document, source.name, source.text())


def read_lines(source: Source, lines: Iterable[FilledLine] | None = None) -> Iterator[Document]:
    for _, number, line in lines or source.filled_lines():
        yield from source.parse(number, Document, source.numbered(number), line)


def write_text(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    for number, document in enumerate(documents):
        if number:
            losses.add("document boundaries (now blank lines)")
            out.write("\n\n")
        out.write(document.text)


def write_lines(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    for document in documents:
        losses.add("empty documents (now blank lines)", not document.text.strip())
        out.write(losses.one_line(document.text) + "\n")
