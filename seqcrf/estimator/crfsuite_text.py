r"""CRFsuite's text format for data.

A line is a token: its label, and then fields of name[:value], all parted by tabs. A blank line
ends a sequence. \: and \\ are the only escapes. Here an empty label is an unknown one.
"""

import math
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import IO

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, Paths, expand, open_text
from seqcrf.crf.attributes import Attributes, Matrix
from seqcrf.estimator.items import LARGEST_VALUE

Item = list[str] | dict[str, float]

_FIELD = re.compile(r"((?:\\[:\\]|[^:])*+)(?::(.*))?", re.DOTALL)
_ESCAPED = re.compile(r"\\([:\\])")
_ESCAPES = str.maketrans({":": r"\:", "\\": r"\\", "\t": " ", "\n": " ", "\r": " ", "\0": " "})
_SPECIAL = re.compile(r"[:\\\t\n\r\0]")


def read(
    paths: Paths, encoding: str | None = None
) -> Iterator[tuple[list[Item], list[str | None]]]:
    """Each sequence's items and labels, lazily: `CRF().fit(read("train.txt"))`."""
    for path in expand(paths):
        items: list[Item] = []
        labels: list[str | None] = []
        first = True
        with open_text(path, encoding) as stream:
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
    fields = rest.rstrip(" ").split("\t")
    if "\t " in line:
        fields = [field.lstrip(" ") for field in fields]
    if "" in fields:
        fields = list(filter(None, fields))
    if not fields and (first or re.search(r"\S[ ,;]+\S|^@weight", label)):
        raise InputError(
            f"{line[:40]!r} has no tab before an attribute; write a label and then its attributes, "
            "parted by tabs, and remove any title",
            path,
            number,
        )
    if ":" not in rest and "\\" not in rest:
        return label or None, fields
    try:
        item = dict(map(_entry, fields))
    except InputError as error:
        raise InputError(str(error), path, number) from None
    if len(item) < len(fields):  # repeats add up
        item = dict.fromkeys(item, 0.0)
        for name, value in map(_entry, fields):
            item[name] += value
    return label or None, item


@lru_cache(maxsize=1 << 17)  # most fields follow from a word, and so recur
def _entry(field: str) -> tuple[str, float]:
    name, _, written = field.partition(":")
    if "\\" in field:
        name, written = _FIELD.fullmatch(field).groups()  # type: ignore[union-attr]
    try:
        value = float(written or 1)
    except ValueError:
        value = math.nan
    if not abs(value) <= LARGEST_VALUE:
        raise InputError(
            rf"in {field[:60]!r}, what follows the colon is no finite number; write a colon in a "
            r"name as \:"
        )
    return _unescaped(name), value


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(r"\1", text) if "\\" in text else text


def write(
    stream: IO[str], attributes: Attributes, names: Iterable[str], labels: list[str], bounds: Ints
) -> None:
    """`labels` has each token's, and `bounds` part the sequences. A token uses a bundle once or not
    at all, so each bundle is spelt only once.

    The format cannot hold a tab or a line end, so these become spaces. Names that would then be
    the same are told apart by a trailing #.
    """
    distinct: dict[str, None] = {}
    for name in map(_escaped, names):
        while name in distinct:
            name += "#"
        distinct[name] = None
    fields = [f"\t{name}" for name in distinct]
    bundles = list(_spelt_rows(attributes.bundles, fields))
    bundled, own = _spelt_rows(attributes.uses, bundles), _spelt_rows(attributes.direct, fields)
    lines = map("{}{}{}\n".format, map(_escaped, labels), bundled, own)
    for first, last in pairwise(bounds.tolist()):
        stream.writelines(islice(lines, last - first))
        stream.write("\n")


def _escaped(name: str) -> str:
    return name.translate(_ESCAPES) if _SPECIAL.search(name) else name


def _spelt_rows(matrix: Matrix, fields: list[str]) -> Iterator[str]:
    """Each row's fields, end to end. A value other than 1 follows its field."""
    spelt = np.array(fields, object)[matrix.indices]
    (valued,) = (matrix.data != 1).nonzero()
    values, which = np.unique(matrix.data[valued], return_inverse=True)
    spelt[valued] += np.array([f":{value}" for value in values.tolist()], object)[which]
    listed = spelt.tolist()
    return ("".join(listed[start:end]) for start, end in pairwise(matrix.indptr.tolist()))
