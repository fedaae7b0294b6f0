"""Parquet, through pyarrow. common/tables.py says what the rows and columns mean."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from seqcrf.formats.common import tables
from seqcrf.formats.common.extras import bytes_of, library
from seqcrf.formats.common.source import Source
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document

_ROWS_READ, _ROWS_WRITTEN = 1_000, 20_000  # at a time
_NUMBERS = {"start": "int64", "end": "int64", "confidence": "double", "link_confidence": "double"}


def read(source: Source) -> Iterator[Document]:
    rows = _rows(source)
    yield from tables.read_rows(source, next(rows), enumerate(rows, 1))


def _rows(source: Source) -> Iterator[Any]:
    """The header first."""
    parquet = library("pyarrow.parquet", "parquet")
    with bytes_of(source, "Parquet") as stream:
        file = parquet.ParquetFile(stream)
        yield file.schema_arrow.names
        for batch in file.iter_batches(_ROWS_READ):
            yield from zip(*map(_values, batch.columns), strict=True)


def _values(column: Any) -> list[Any]:
    """Some programs store text as bytes."""
    return [
        each.decode(errors="surrogateescape") if type(each) is bytes else each
        for each in column.to_pylist()
    ]


def write(documents: Iterable[Document], out: IO[bytes], losses: Losses) -> None:
    arrow, parquet = library("pyarrow", "parquet"), library("pyarrow.parquet", "parquet")
    with tables.as_rows(documents) as (header, rows):
        schema = arrow.schema([(name, _NUMBERS.get(name, "string")) for name in header])
        with parquet.ParquetWriter(out, schema) as writer:
            while batch := list(islice(rows, _ROWS_WRITTEN)):
                columns = [
                    [v if v is None or name in _NUMBERS else tables.as_text(v) for v in values]
                    for name, values in zip(header, zip(*batch, strict=True), strict=True)
                ]
                writer.write_table(arrow.table(columns, schema=schema))
