"""Documents laid out as a table to write. tables.py says what the rows and columns mean."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import IO, Any, NamedTuple

from seqcrf.base import files
from seqcrf.formats.common import headers
from seqcrf.formats.common.tables import COLUMNS, LINK_COLUMNS
from seqcrf.formats.common.target import free_name
from seqcrf.text.document import Document
from seqcrf.text.span import USUAL

_IN_MEMORY = 1 << 23  # bytes; more wait in a temporary file that has no name
_BATCH = 150_000  # characters


class Piece(NamedTuple):
    """Some documents, packed to wait, and the columns that they need."""

    packed: bytes
    fields: list[str]
    attributes: list[str]
    linked: bool


def piece_of(documents: Iterable[Document]) -> Piece:
    rows = [(each.id, each.text, each.meta.get("fields", {}), each.spans) for each in documents]
    spans = [span for *_, own in rows for span in own]
    return Piece(
        pickle.dumps(rows),
        list(dict.fromkeys(name for _, _, fields, _ in rows for name in fields)),
        list(dict.fromkeys(name for span in spans for name in span.attributes or ())),
        any(span.name is not None or span.link_confidence is not None for span in spans),
    )


def pieces_of(documents: Iterable[Document]) -> Iterator[Piece]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        if (size := size + len(document.text) + len(COLUMNS)) >= _BATCH:
            yield piece_of(batch)
            batch, size = [], 0
    yield piece_of(batch)


@contextmanager
def as_sheet(pieces: Iterable[Piece]) -> Iterator[Sheet]:
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as spool:
        yield Sheet(pieces, spool)


class Sheet:
    """Any document may bring a new column, so all are read, and put by, before the first row."""

    def __init__(self, pieces: Iterable[Piece], spool: IO[bytes]) -> None:
        self._spool, self._sizes = spool, list[int]()
        self._fields, self._attributes = dict[str, None](), dict[str, None]()
        linked = False
        for piece in pieces:
            self._fields |= dict.fromkeys(piece.fields)
            self._attributes |= dict.fromkeys(piece.attributes)
            linked |= piece.linked
            with files.naming(tempfile.gettempdir()):
                self._sizes.append(spool.write(piece.packed))
        self._links = len(LINK_COLUMNS) if linked or self._attributes else 0
        last, self.header = LINK_COLUMNS[: self._links], list(COLUMNS)
        for name in self._attributes:
            last.append(free_name(name, [*COLUMNS, *last], "span"))
        for name in self._fields:
            taken = [*self.header, *last, "link_confidence"]
            if headers.plain_names([name])[0] in USUAL:  # it would be read as an attribute
                taken.append(name)
            self.header.append(free_name(name, taken))
        self.header += last

    def batches(self) -> Iterator[bytes]:
        self._spool.seek(0)
        return map(self._spool.read, self._sizes)

    def rows(self) -> Iterator[list[Any]]:
        return chain.from_iterable(map(self.rows_in, self.batches()))

    def rows_in(self, batch: bytes) -> Iterator[list[Any]]:
        for name, text, own, spans in pickle.loads(batch):
            shared, shown = list(map(own.get, self._fields)), text
            for span in spans:
                words = text[span.start : span.end]
                cells = span.start, span.end, span.label, words, span.identifier, span.confidence
                links = (span.name, span.link_confidence)[: self._links]
                attributes = map((span.attributes or {}).get, self._attributes)
                yield [name, shown, *cells, *shared, *links, *attributes]
                shown = None
            if not spans:
                blanks = [None] * (self._links + len(self._attributes))
                yield [name, text, *[None] * (len(COLUMNS) - 2), *shared, *blanks]
