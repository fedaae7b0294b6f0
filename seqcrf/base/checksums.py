"""Checksums by which finished work is told from stale work."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from seqcrf.base.files import PathName


def checksum(*parts: Any) -> str:
    """Of JSON values and arrays."""

    def of_array(array: Any) -> str:
        return hashlib.sha256(array.ravel().data).hexdigest()

    return hashlib.sha256(json.dumps(parts, default=of_array).encode()).hexdigest()[:32]


def file_checksum(path: PathName) -> str:
    """hashlib.file_digest takes twice as long over a short note."""
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as stream:
        while block := stream.read(1 << 16):
            digest.update(block)
    return digest.hexdigest()


@cache
def code_checksum() -> str:
    """Of this package's source: an edit to a feature changes results, if not the version."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return checksum([path.read_text("utf-8") for path in files])
