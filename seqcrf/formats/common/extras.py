"""What the formats share that another library reads and writes."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import IO, Any

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.formats.common.source import Source


def library(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        name = module.partition(".")[0]
        raise InputError(f".{extra} files need {name}; run pip install 'seqcrf[{extra}]'") from None


@contextmanager
def bytes_of(source: Source, kind: str) -> Iterator[IO[bytes]]:
    """The file, open for a library, which may report damage by any exception at all."""
    with files.open_bytes(source.path) as stream:
        try:
            yield stream if stream.seekable() else io.BytesIO(stream.read())
        except InputError, MemoryError:
            raise
        except Exception as error:
            raise source.error(f"not a whole {kind} file ({error}); save it again") from None
