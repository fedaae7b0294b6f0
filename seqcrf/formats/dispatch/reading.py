"""Files and folders to documents."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.formats import conll
from seqcrf.formats.common.options import Reading
from seqcrf.formats.common.source import OnError, Source, opened, pass_or_raise
from seqcrf.formats.common.target import Losses
from seqcrf.formats.dispatch.detect import detect
from seqcrf.formats.dispatch.listing import Input, inputs
from seqcrf.formats.dispatch.table import FORMATS, READABLE
from seqcrf.text.document import Document

Reader = Callable[[Source, str], Iterator[Any]]  # given a file and its format

PLAIN = ("text", "lines")
# These may have no place for mentions. JSON always has one, though it may leave an empty list out.
_MAY_BE_RAW = (*PLAIN, "csv", "tsv", "xlsx", "parquet", "pubmed")


def stream(
    paths: files.Paths,
    format: str | None = None,
    on_error: OnError | None = None,
    *,
    encoding: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
) -> Iterator[Document]:
    """`read`, one document at a time; "-" is standard input.

    A bad document raises InputError, or is passed to `on_error` as one and left out. A name that
    does not exist raises at once, before anything is read.
    """
    reading = checked_reading(Reading(format, encoding, text_column, id_column))
    listed = inputs(paths)
    some_annotated = any(each.partners for each in listed)
    found = _read_all(listed, reading, on_error, documents_of)
    return (marked(*each, some_annotated) for each in found)


def read(
    paths: files.Paths,
    format: str | None = None,
    *,
    encoding: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
) -> list[Document]:
    """All the documents of some files and folders.

    Each file's `format` is found unless given. Files are UTF-8 unless `encoding` names another.
    `text_column` and `id_column` name a table's columns, or the keys of JSON records.
    """
    reading = checked_reading(Reading(format, encoding, text_column, id_column))
    found = [each for each, _ in _read_all(inputs(paths), reading, None, _whole_file)]
    documents = [document for own, _ in found for document in own]
    if any(document.spans for document in documents):
        for document in (document for own, is_raw in found if is_raw for document in own):
            document.annotated = False
    return documents


def _whole_file(source: Source, format: str) -> Iterator[tuple[list[Document], bool]]:
    """Its documents, and whether it has no place for mentions."""
    documents = list(documents_of(source, format))
    yield documents, format in _MAY_BE_RAW and not source.lists_mentions


def checked_reading(reading: Reading) -> Reading:
    if reading.format not in (None, *READABLE):
        choices = ", ".join(READABLE)
        raise InputError(f"cannot read the format {reading.format!r}; choose from {choices}")
    files.codec(reading.encoding)
    return reading


def marked(document: Document, format: str, some_annotated: bool) -> Document:
    """Plain text among annotated documents is one that nobody has annotated yet."""
    if some_annotated and format in PLAIN:
        document.annotated = False
    return document


def _read_all(
    listed: Iterable[Input], reading: Reading, on_error: OnError | None, reader: Reader
) -> Iterator[tuple[Any, str]]:
    left_out = Losses()
    for each in listed:
        yield from read_file(each, reading, on_error, left_out, reader)
    say_left_out(left_out)


def say_left_out(left_out: Losses) -> None:
    if left_out:
        logging.getLogger("seqcrf").warning("Not read: %s.", left_out)


def documents_of(source: Source, format: str) -> Iterator[Document]:
    if (reader := FORMATS[format].read) is None:
        raise source.error("HTML is written, not read; save its text, or use --from text")
    return reader(source)


def read_file(
    file: Input,
    reading: Reading,
    on_error: OnError | None,
    left_out: Losses,
    reader: Reader = documents_of,
) -> Iterator[tuple[Any, str]]:
    """Each document, and the file's format. `left_out` gains what documents cannot hold."""
    try:
        with opened(file.path, reading, on_error) as source:
            source.left_out, format = left_out, reading.format or detect(source, file.partners)
            for document in reader(source, format):
                yield document, format
    except InputError as error:
        pass_or_raise(error, on_error)
    except OSError as error:
        pass_or_raise(
            InputError(f"{error.strerror or error}", error.filename or file.path), on_error
        )


def read_gold_and_predicted(
    paths: files.Paths, encoding: str | None = None
) -> tuple[list[Document], list[Document]]:
    """Both sides of CoNLL files whose rows end in a gold tag and a predicted tag."""
    gold, predicted = [], []
    for each in inputs(paths):
        with opened(each.path, Reading(encoding=encoding)) as source:
            truth, guess = conll.read_gold_and_predicted(source)
        gold += truth
        predicted += guess
    return gold, predicted
