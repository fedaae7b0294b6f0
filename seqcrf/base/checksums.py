"""Checksums by which finished work is told from stale work."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from seqcrf.base.files import PathName


def checksum(*parts: Any) -> str:
    """Of JSON values and arrays."""

    def of_array(array: np.ndarray) -> str:
        return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()

    return hashlib.sha256(json.dumps(parts, default=of_array).encode()).hexdigest()[:32]


def file_checksum(path: PathName) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@cache
def code_checksum() -> str:
    """Of this package's source: an edit to a feature changes results, if not the version."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return checksum([path.read_text("utf-8") for path in files])
