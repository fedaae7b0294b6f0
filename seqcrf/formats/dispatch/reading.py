"""Files and folders to documents."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.formats import conll
from seqcrf.formats.common.options import Reading
from seqcrf.formats.common.source import OnError, Source, opened, report
from seqcrf.formats.common.target import Losses
from seqcrf.formats.dispatch.detect import detect
from seqcrf.formats.dispatch.listing import Input, inputs
from seqcrf.formats.dispatch.table import FORMATS, READABLE
from seqcrf.text.document import Document

PLAIN = ("text", "lines")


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
    reading, listed = checked(Reading(format, encoding, text_column, id_column)), inputs(paths)
    some_annotated = any(each.partners for each in listed)
    return (marked(*each, some_annotated) for each in _read_all(listed, reading, on_error))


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
    reading = checked(Reading(format, encoding, text_column, id_column))
    found = list(_read_all(inputs(paths), reading, None))
    some_annotated = any(document.spans for document, _ in found)
    return [marked(*each, some_annotated) for each in found]


def checked(reading: Reading) -> Reading:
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
    listed: Iterable[Input], reading: Reading, on_error: OnError | None
) -> Iterator[tuple[Document, str]]:
    left_out = Losses()
    for each in listed:
        yield from read_file(each, reading, on_error, left_out)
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
    reader: Callable[[Source, str], Iterator[Any]] = documents_of,
) -> Iterator[tuple[Any, str]]:
    """Each document, and the file's format. `left_out` gains what documents cannot hold."""
    try:
        with opened(file.path, reading, on_error) as source:
            source.left_out, format = left_out, reading.format or detect(source, file.partners)
            for document in reader(source, format):
                yield document, format
    except InputError as error:
        report(error, on_error)
    except OSError as error:
        report(InputError(f"{error.strerror or error}", error.filename or file.path), on_error)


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
