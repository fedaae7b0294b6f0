"""Parquet, through pyarrow. common/tables.py says what the rows and columns mean."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import IO, Any
from urllib.parse import unquote

from seqcrf.base import files
from seqcrf.formats.common import headers, tables
from seqcrf.formats.common.extras import bytes_of, library
from seqcrf.formats.common.sheet import as_sheet, pieces_of
from seqcrf.formats.common.source import Source
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document

_ROWS_READ, _ROWS_WRITTEN = 1_000, 20_000  # at a time
_PARTITION, _NO_PARTITION = re.compile("([^=]+)=(.*)"), "__HIVE_DEFAULT_PARTITION__"
_NUMBERS = {"start": "int64", "end": "int64", "confidence": "double", "link_confidence": "double"}


def read(source: Source) -> Iterator[Document]:
    rows = _rows(source)
    yield from tables.read_rows(source, next(rows), enumerate(rows, 1))


def _rows(source: Source) -> Iterator[Any]:
    """The header first."""
    parquet = library("pyarrow.parquet", "parquet")
    with bytes_of(source, "Parquet") as stream:
        file = parquet.ParquetFile(stream)
        names = file.schema_arrow.names
        # Spark and pyarrow keep a partition's column in its folder's name, as in ward=7/.
        found = takewhile(bool, map(_PARTITION.fullmatch, reversed(source.path.parent.parts)))
        shared = {unquote(m[1]): unquote(m[2]) for m in found if m and unquote(m[1]) not in names}
        yield [*names, *shared]
        texts = headers.text_columns(names, source.reading)
        for batch in file.iter_batches(_ROWS_READ):
            columns = [_values(each, at in texts, source) for at, each in enumerate(batch.columns)]
            own = ["" if value == _NO_PARTITION else value for value in shared.values()]
            yield from ((*row, *own) for row in zip(*columns, strict=True))


def _values(column: Any, is_text: bool, source: Source) -> list[Any]:
    """Some programs store text as bytes. Other bytes, as of a hash, are given in hexadecimal."""

    def decoded(value: bytes) -> str:
        try:
            return value.decode(codec, "surrogateescape" if is_text else "strict")
        except UnicodeError:
            return value.hex()

    codec = files.codec(source.reading.encoding)
    return [decoded(each) if type(each) is bytes else each for each in column.to_pylist()]


def write(documents: Iterable[Document], out: IO[bytes], losses: Losses) -> None:
    arrow, parquet = library("pyarrow", "parquet"), library("pyarrow.parquet", "parquet")
    with as_sheet(pieces_of(documents)) as sheet:
        header, rows = sheet.header, sheet.rows()
        schema = arrow.schema([(name, _NUMBERS.get(name, "string")) for name in header])
        with parquet.ParquetWriter(out, schema) as writer:
            while batch := list(islice(rows, _ROWS_WRITTEN)):
                columns = [
                    [v if v is None or name in _NUMBERS else tables.cell_text(v) for v in values]
                    for name, values in zip(header, zip(*batch, strict=True), strict=True)
                ]
                writer.write_table(arrow.table(columns, schema=schema))
