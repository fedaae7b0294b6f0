"""Files and folders to documents."""

from collections.abc import Iterator
from pathlib import Path

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.formats import conll
from seqcrf.formats.common import standoff
from seqcrf.formats.common.options import Reading
from seqcrf.formats.common.source import OnError, opened, report
from seqcrf.formats.dispatch.detect import detect
from seqcrf.formats.dispatch.table import FORMATS, READABLE
from seqcrf.text.document import Document


def stream(
    paths: files.Paths,
    format: str | None = None,
    on_error: OnError | None = None,
    *,
    encoding: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
) -> Iterator[Document]:
    """The documents of some files and folders, one at a time; "-" is standard input.

    A bad document raises InputError, or is passed to `on_error` as one and left out. A name that
    does not exist raises at once, before anything is read.
    """
    if format is not None and format not in READABLE:
        raise InputError(f"cannot read the format {format!r}; choose from {', '.join(READABLE)}")
    reading = Reading(format, encoding, text_column, id_column)
    inputs = standoff.one_of_each_pair(files.expand(paths))
    return (document for path in inputs for document in _read_file(path, reading, on_error))


def _read_file(path: Path, reading: Reading, on_error: OnError | None) -> Iterator[Document]:
    try:
        with opened(path, reading, on_error) as source:
            reader = FORMATS[reading.format or detect(source)].read
            if reader is None:
                raise source.error("HTML is written, not read; save its text, or use --from text")
            yield from reader(source)
    except InputError as error:
        report(error, on_error)
    except OSError as error:
        report(InputError(f"{error.strerror or error}", error.filename or path), on_error)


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
    return list(
        stream(paths, format, encoding=encoding, text_column=text_column, id_column=id_column)
    )


def read_gold_and_predicted(
    paths: files.Paths, encoding: str | None = None
) -> tuple[list[Document], list[Document]]:
    """Both sides of CoNLL files whose rows end in a gold tag and a predicted tag."""
    gold, predicted = [], []
    for path in files.expand(paths):
        with opened(path, Reading(encoding=encoding)) as source:
            truth, guess = conll.read_gold_and_predicted(source)
        gold += truth
        predicted += guess
    return gold, predicted
