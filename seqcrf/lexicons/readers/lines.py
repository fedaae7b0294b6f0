"""What the lexicon readers share."""

import io
import re
from collections.abc import Generator, Iterable
from pathlib import Path

from seqcrf.base.errors import InputError
from seqcrf.base.files import open_bytes

Lines = Iterable[tuple[int, str]]

_UNDECODED = re.compile("[\udc80-\udcff]")


def numbered_lines(path: Path) -> Generator[tuple[int, str]]:
    """The lines that are not blank or a Markdown fence, without their line ends."""
    with (
        open_bytes(path) as stream,
        io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape") as text,
    ):
        for number, line in enumerate(text, 1):
            if "\0" in line or (not line.isascii() and _UNDECODED.search(line)):
                raise InputError("not UTF-8 text; save it as UTF-8", path, number)
            if not (line.isspace() or line.startswith("```")):
                yield number, line.rstrip("\r\n")


def column_name(cell: str) -> str:
    """A column's name in lower case, with letters only."""
    return re.sub("[^a-z]", "", cell.lower())


def too_few_fields(found: int, wanted: int, path: Path, line: int) -> InputError:
    message = f"{found} fields where {wanted} are needed; mend the row or get a fresh copy"
    return InputError(message, path, line)
