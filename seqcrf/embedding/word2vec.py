"""word2vec's files: a line with the count and the dimension, and then each word with its vector.

In the text form a vector is decimal numbers, and the first line may be absent, as in GloVe's files.
In the binary form it is little-endian float32s after one space; the C tool adds a newline and
gensim does not.
"""

import codecs
import gzip
import math
import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import chain, islice
from typing import IO

import numpy as np

from seqcrf.base.arrays import Floats
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, open_bytes, replacing

Entries = Iterator[tuple[str, bytes]]  # a word, and its vector as _FLOAT

_FLOAT = np.dtype("<f4")
_CHUNK = 1 << 20
_BATCH = 64  # entries
_MOST_RESERVED = 1 << 26  # numbers; room taken at once is much quicker to fill than room that grows
_LONGEST_WORD = _CHUNK  # bytes
_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,9})[ \t]*(?:\r?\n|\r)")
_TEXT_ROW = re.compile(rb"\s*\S+((?:[ \t]+[-+.,\w]+)+)[ \t]*(?:[\r\n]|\Z)")
_NUMBER = re.compile(rb"[-+]?([.,]?\d[-+.,\de]*|nan|inf)", re.I)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_REMEDY = "give a whole word2vec file, text or binary"


def _named_binary(path: PathName) -> bool:
    return str(path).lower().endswith((".bin", ".bin.gz"))


def write(path: PathName, words: Sequence[str], matrix: Floats) -> None:
    for word in words:
        if word.split() != [word]:
            raise InputError(
                f"the word {word!r} is empty or holds white space, which a word2vec file cannot "
                "keep; join its parts with _",
                path,
            )
    binary, zipped = _named_binary(path), str(path).lower().endswith(".gz")
    encoded, step = _as_bytes if binary else _as_decimals, _CHUNK // matrix[0].nbytes + 1
    with (
        replacing(path, binary=True) as file,
        gzip.GzipFile("", "wb", 1, file, mtime=0) if zipped else nullcontext(file) as stream,
    ):
        stream.write(b"%d %d\n" % matrix.shape)
        for at in range(0, len(words), step):
            rows = zip(words[at : at + step], encoded(matrix[at : at + step]), strict=True)
            stream.write(b"".join([b"%b %b\n" % (word.encode(), row) for word, row in rows]))


def _as_bytes(matrix: Floats) -> list[bytes]:
    rows = np.ascontiguousarray(matrix, _FLOAT)
    return rows.view(f"V{rows[0].nbytes}").ravel().tolist()


def _as_decimals(matrix: Floats) -> list[bytes]:
    decimals = b" ".join([b"%.9g"] * matrix.shape[1])  # nine digits bring a float32 back exactly
    return [decimals % tuple(row) for row in matrix.tolist()]


def read(path: PathName) -> tuple[list[str], Floats]:
    with open_bytes(path) as stream:
        head = stream.read(_CHUNK).removeprefix(codecs.BOM_UTF8)
        header = _HEADER.match(head)
        count, dim = map(int, header.groups()) if header else (None, None)
        start = header.end() if header else 0
        if dim and _is_binary(head[start:], dim, path):
            entries = _binary_entries(head[start:], stream, dim, path)
        else:
            parts = chain([head[start:] + stream.readline()], stream)
            lines = chain.from_iterable(map(bytes.splitlines, parts))
            entries = _text_entries(lines, 1 + len(head[:start].splitlines()), dim, path)
        words, numbers = _gathered(entries, (count or 0) * (dim or 0))
    if not words:
        raise InputError(f"this file holds no vectors; {_REMEDY}", path)
    if count not in (None, len(words)):
        raise InputError(
            f"the first line promises {count} vectors, and {len(words)} follow; {_REMEDY}", path
        )
    return words, numbers.reshape(len(words), -1)


def _gathered(entries: Entries, promised: int) -> tuple[list[str], Floats]:
    """The words, and their numbers end to end. A damaged first line may promise any number."""
    words: list[str] = []
    numbers, used = np.empty(min(promised, _MOST_RESERVED), _FLOAT), 0
    while batch := list(islice(entries, _BATCH)):
        names, vectors = zip(*batch, strict=True)
        words += names
        new = np.frombuffer(b"".join(vectors), _FLOAT)
        if used + len(new) > len(numbers):
            numbers.resize((used + len(new)) * 9 // 8, refcheck=False)
        numbers[used : used + len(new)] = new
        used += len(new)
    numbers.resize(used, refcheck=False)
    return words, numbers


def _is_binary(body: bytes, dim: int, path: PathName) -> bool:
    """By content where that is plain, since the C tool writes either form under any name."""
    row = _TEXT_ROW.match(body)
    if row and len(row[1].split()) == dim > 1:
        return False
    return _named_binary(path) or bool(_CONTROL.search(body))


def _binary_entries(buffer: bytes, stream: IO[bytes], dim: int, path: PathName) -> Entries:
    at = 0
    while True:
        space = buffer.find(b" ", at)
        end = space + 1 + dim * _FLOAT.itemsize
        if space >= 0 and end <= len(buffer):
            try:  # the C tool may cut a long word inside its last character
                word = codecs.utf_8_decode(buffer[at:space].lstrip(b"\r\n"), "strict", False)[0]
            except UnicodeDecodeError:
                near = buffer[at:space][:40]
                raise InputError(f"the word {near!r} is not UTF-8; {_REMEDY}", path) from None
            yield word, buffer[space + 1 : end]
            at = end
        elif (space >= 0 or len(buffer) - at < _LONGEST_WORD) and (
            more := stream.read(max(_CHUNK, len(buffer) - at))
        ):
            buffer, at = buffer[at:] + more, 0
        elif buffer[at:].strip():
            raise InputError(f"this file is cut short or damaged; {_REMEDY}", path)
        else:
            return


def _text_entries(lines: Iterable[bytes], first: int, dim: int | None, path: PathName) -> Entries:
    for number, line in enumerate(lines, first):
        if not line.strip():
            continue
        word, *fields = line.split()  # as bytes, so that a no-break space stays in its word
        if dim and len(fields) > dim and not _NUMBER.fullmatch(fields[-dim - 1]):
            word, fields = b" ".join([word, *fields[:-dim]]), fields[-dim:]  # GloVe has ". . ."
        try:
            text, values = word.decode(), list(map(float, fields))
        except UnicodeDecodeError:
            raise InputError(f"not UTF-8 text; {_REMEDY}", path, number) from None
        except ValueError as error:
            raise InputError(
                f"{str(error)[:80]}; a line is one word, and then numbers such as -0.25",
                path,
                number,
            ) from None
        dim = dim or len(values)
        if len(values) != dim or not dim:
            raise InputError(
                f"{text[:40]!r} has {len(values)} numbers, not {dim or 'one or more'}; {_REMEDY}",
                path,
                number,
            )
        try:
            vector, finite = struct.pack(f"<{dim}f", *values), math.isfinite(sum(values))
        except OverflowError:
            finite = False
        if not finite:
            raise InputError(f"{text!r} has NaN or infinity; mend or remove it", path, number)
        yield text, vector
