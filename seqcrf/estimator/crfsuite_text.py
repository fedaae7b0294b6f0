r"""CRFsuite's text format for data.

A line is a token: its label, and then fields of name[:value], all parted by tabs. A blank line
ends a sequence. \: and \\ are the only escapes. Here an empty label is an unknown one.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, pairwise
from typing import IO

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName, Paths, expand, open_text
from seqcrf.crf.attributes import Attributes, Matrix
from seqcrf.estimator.fields import Items, read_fields
from seqcrf.estimator.items import LARGEST_VALUE
from seqcrf.estimator.names import unfilled

_ESCAPED = re.compile(r"\\([:\\])")
_ESCAPES = str.maketrans({":": r"\:", "\\": r"\\", "\t": " ", "\n": " ", "\r": " ", "\0": " "})
_SPECIAL = re.compile(r"[:\\\t\n\r\0]")


def read(paths: Paths, encoding: str | None = None) -> Iterator[tuple[Items, list[str | None]]]:
    """Each sequence's items and labels, lazily: `CRF().fit(read("train.txt"))`."""
    for path in expand(paths):
        with open_text(path, encoding) as stream:
            groups = groupby(enumerate(stream, 1), lambda each: each[1].isspace())
            sequences = (list(lines) for is_blank, lines in groups if not is_blank)
            for count, lines in enumerate(sequences):
                yield _sequence(lines, path, opens_file=not count)


def _sequence(
    lines: list[tuple[int, str]], path: PathName, opens_file: bool
) -> tuple[Items, list[str | None]]:
    labels, fields = list[str | None](), []
    for number, line in lines:
        label, _, rest = line.rstrip("\r\n ").partition("\t")
        label, is_first = label.strip(" "), opens_file and not labels
        if not rest.strip("\t ") and (is_first or re.search(r"\S[ ,;]+\S|^@weight", label)):
            raise InputError(
                f"{line.rstrip()[:40]!r} has no tab before an attribute; write a label and then "
                "its attributes, parted by tabs, and remove any title",
                path,
                number,
            )
        labels.append((_ESCAPED.sub(r"\1", label) if "\\" in label else label) or None)
        fields.append(rest)
    items = read_fields(fields)
    if not (usable := abs(items.values) <= LARGEST_VALUE).all():
        entry = int(usable.argmin())
        (name,) = unfilled(items.words, items.cuts[entry : entry + 2])
        raise InputError(
            rf"what follows {name[:60] + ':'!r} is no finite number; write a colon in a name as \:",
            path,
            lines[items.rows.searchsorted(entry, "right") - 1][0],
        )
    return items, labels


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
