"""What readers share: an open file, its limits, and the way that they report a flaw."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import StringIO
from itertools import chain
from os.path import splitext
from pathlib import Path
from typing import IO, Any

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.formats.common.options import AS_USUAL, Reading
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document

MAX_CHARACTERS = 100_000_000  # in a document, a line, or a JSON file that is not JSON Lines
BLOCK = 1 << 16  # characters read at a time; the first block decides the format

OnError = Callable[[InputError], object]
FilledLine = tuple[int, int, str]  # its number among those that are not blank, and among all

_BINARY_FORMATS = ("xlsx", "parquet")  # their readers open the file themselves
_MISREAD_MARKS = ("ï»¿", "ÿþ", "þÿ")  # byte-order marks, as a one-byte encoding shows them
_NOT_UNICODE = re.compile("[\ud800-\udfff]")


class Flaw(Exception):
    """What is wrong with one document. `Source.parse` adds the place."""

    def __init__(self, message: str, line: int | None = None) -> None:
        self.message, self.line = message, line


class Source:
    """An input that is read once, from its start, although `head` has been looked at."""

    def __init__(
        self, path: Path, stream: IO[str], reading: Reading, on_error: OnError | None
    ) -> None:
        self.path, self.reading, self.on_error, self._stream = path, reading, on_error, stream
        self.is_stdin = str(path) == files.STANDARD_STREAM
        self.place = "standard input" if self.is_stdin else str(path)
        stem, self.suffix = stem_and_suffix(path)
        self.name = "1" if self.is_stdin else _NOT_UNICODE.sub("_", stem)
        self.left_out = Losses()  # what the file holds and a Document cannot
        self.lists_mentions = False  # whether a table has shown a place for them
        self.head = stream.read(BLOCK)
        self._is_all_head = len(self.head) < BLOCK
        if self.head.startswith("PK\x03\x04"):
            raise self.error(
                "this is a zip file, such as a model or a Word document; check the order of the "
                "arguments, or give its content as text"
            )
        if self.head.count("\0") * 4 > len(self.head):
            raise self.error(files.wrong_encoding(reading.encoding, "(it may be UTF-16)"))
        if self.head.startswith(_MISREAD_MARKS):
            raise self.error(f"this is Unicode, not {reading.encoding}; leave out --encoding")

    def numbered(self, number: int | str) -> str:
        """An id for a document that has none."""
        return str(number) if self.is_stdin else f"{self.name}-{number}"

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(message, self.place, line)

    def check_size(self, characters: int, line: int | None = None) -> None:
        if characters > MAX_CHARACTERS:
            raise self.error(
                f"a document is longer than the limit of {MAX_CHARACTERS:,} characters; "
                "split it, or use --from lines if each line is a document",
                line,
            )

    def check_unicode(self, text: str, line: int | None = None) -> None:
        try:
            text.encode()  # ten times as fast as a search for lone surrogates
        except UnicodeEncodeError as bad:
            near = _NOT_UNICODE.sub("?", text[max(bad.start - 20, 0) : bad.start + 21])
            message = files.wrong_encoding(self.reading.encoding, f"near {near!r}")
            raise Flaw(message, line) from None

    def head_lines(self) -> list[str]:
        """The whole lines of the first block, or its start if it is all one line."""
        lines = split_lines(self.head)
        return lines[:-1] if not self._is_all_head and len(lines) > 1 else lines

    def blocks(self) -> Iterator[str]:
        return chain([self.head], iter(lambda: self._stream.read(BLOCK), ""))

    def line_blocks(self) -> Iterator[str]:
        """Blocks that end where a line does."""
        for block in self.blocks():
            rest = self._stream.readline(MAX_CHARACTERS + 1)
            self.check_size(len(rest))
            yield block + rest

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number, from 1, and its text without the line end."""
        return enumerate(chain.from_iterable(map(split_lines, self.line_blocks())), 1)

    def filled_lines(self) -> Iterator[FilledLine]:
        filled = (each for each in self.lines() if each[1] and not each[1].isspace())
        return ((count, *each) for count, each in enumerate(filled, 1))

    def text(self) -> str:
        if self._is_all_head:
            return self.head
        text = self.head + self._stream.read(MAX_CHARACTERS + 1)
        self.check_size(len(text))
        return text

    def parse(self, line: int | None, build: Callable[..., Document], *args: Any) -> list[Document]:
        """The document that `build` makes, or none if it is bad and there is an `on_error`."""
        try:
            document = build(*args)
            for text in document.text, document.id, *{span.label for span in document.spans}:
                self.check_unicode(text)
        except Flaw as flaw:
            pass_or_raise(self.error(flaw.message, flaw.line or line), self.on_error)
            return []
        return [document]


@contextmanager
def opened(
    path: Path, reading: Reading = AS_USUAL, on_error: OnError | None = None
) -> Iterator[Source]:
    if (reading.format or stem_and_suffix(path)[1][1:]) in _BINARY_FORMATS:
        yield Source(path, StringIO(), reading, on_error)
        return
    # Bad bytes are let through, and found later, so that each costs only its own document.
    with files.open_text(path, reading.encoding, "surrogateescape") as stream:
        yield Source(path, stream, reading, on_error)


def pass_or_raise(error: InputError, on_error: OnError | None) -> None:
    if on_error is None:
        raise error from None
    on_error(error)


def stem_and_suffix(path: Path) -> tuple[str, str]:
    """Of notes.TXT.gz, "notes" and ".txt"."""
    stem, suffix = splitext(path.name)
    if suffix.lower() == ".gz":
        stem, suffix = splitext(stem)
    return stem, suffix.lower()


def split_lines(text: str) -> list[str]:
    """Unlike str.splitlines, this leaves form feeds and Unicode separators inside their line."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removesuffix("\n").split("\n") if text else []


def excerpt(value: object) -> str:
    """A value as a message quotes it."""
    text = repr(value[:80] if isinstance(value, str) else value)
    return text if len(text) <= 70 else text[:67] + "..."
