"""Documents, whether they are given themselves or as files."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

from seqcrf import formats
from seqcrf.base.errors import InputError
from seqcrf.base.files import Paths
from seqcrf.model.sources import listed
from seqcrf.text.document import Document

Given = Paths | Iterable[Document]


def as_documents(given: Given, **reading: Any) -> list[Document]:
    items = listed(given)
    if all(isinstance(item, Document) for item in items):
        return items
    if hasattr(given, "columns") or not all(isinstance(item, str | PathLike) for item in items):
        raise InputError("give a list of Documents, or the files and folders that hold them")
    return formats.read(items, **reading)
