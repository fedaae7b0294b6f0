r"""CRFsuite's text format for data.

A line is a token: its label, and then fields of name[:value], all parted by tabs. A blank line
ends a sequence. \: and \\ are the only escapes. Here an empty label is an unknown one.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import IO

from seqcrf.arrays import Ints
from seqcrf.crf.attributes import Matrix
from seqcrf.errors import InputError
from seqcrf.estimator.items import LARGEST_VALUE
from seqcrf.files import PathName, Paths, expand, open_text

Item = list[str] | dict[str, float]

_FIELD = re.compile(r"((?:\\[:\\]|[^:])*+)(?::(.*))?", re.DOTALL)
_ESCAPED = re.compile(r"\\([:\\])")
_ESCAPES = str.maketrans({":": r"\:", "\\": r"\\", "\t": " ", "\n": " ", "\r": " ", "\0": " "})


def read(paths: Paths) -> Iterator[tuple[list[Item], list[str | None]]]:
    """Each sequence's items and labels, lazily: `CRF().fit(read("train.txt"))`."""
    for path in expand(paths):
        items: list[Item] = []
        labels: list[str | None] = []
        first = True
        with open_text(path) as stream:
            for number, line in enumerate(chain(stream, [""]), 1):
                if line.strip():
                    label, item = _token(line.rstrip("\r\n"), first, path, number)
                    first = False
                    items.append(item)
                    labels.append(label)
                elif items:
                    yield items, labels
                    items, labels = [], []


def _token(line: str, first: bool, path: PathName, number: int) -> tuple[str | None, Item]:
    label, _, rest = line.partition("\t")
    label = _unescaped(label.strip(" "))
    fields = list(filter(None, rest.rstrip(" ").split("\t")))
    if " " in rest:
        fields = [field.lstrip(" ") for field in fields if field.strip(" ")]
    if not fields and (first or re.search(r"\S[ ,;]+\S|^@weight", label)):
        raise InputError(
            f"{line[:40]!r} has no tab before an attribute; write a label and then its attributes, "
            "parted by tabs, and remove any title",
            path,
            number,
        )
    if ":" not in rest and "\\" not in rest:
        return label or None, fields
    item: dict[str, float] = {}
    for field in fields:
        name, value = field, 1.0
        if ":" in field or "\\" in field:
            name, written = _FIELD.fullmatch(field).groups()  # type: ignore[union-attr]
            name, value = _unescaped(name), _value(written)
            if not abs(value) <= LARGEST_VALUE:
                raise InputError(
                    f"in {field[:60]!r}, what follows the colon is no finite number; write a "
                    r"colon in a name as \:",
                    path,
                    number,
                )
        item[name] = item.get(name, 0.0) + value
    return label or None, item


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(r"\1", text) if "\\" in text else text


def _value(written: str | None) -> float:
    try:
        return float(written or 1)
    except ValueError:
        return float("nan")


def write(
    stream: IO[str], matrix: Matrix, names: Iterable[str], labels: list[str], bounds: Ints
) -> None:
    """`matrix` is tokens x names, `labels` has each token's, and `bounds` part the sequences.

    The format cannot hold a tab or a line end, so these become spaces. Names that would then be
    the same are told apart by a trailing #.
    """
    distinct: dict[str, None] = {}
    for name in names:
        field = name.translate(_ESCAPES)
        while field in distinct:
            field += "#"
        distinct[field] = None
    fields = list(distinct)
    for first, last in pairwise(bounds.tolist()):
        for token in range(first, last):
            row = slice(*matrix.indptr[token : token + 2])
            entries = zip(matrix.indices[row].tolist(), matrix.data[row].tolist(), strict=True)
            own = [fields[k] if value == 1 else f"{fields[k]}:{value}" for k, value in entries]
            stream.write("\t".join([labels[token].translate(_ESCAPES), *own]) + "\n")
        stream.write("\n")
