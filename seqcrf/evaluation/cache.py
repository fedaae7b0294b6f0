"""Finished parts of an experiment, kept in a folder so that an interrupted one resumes.

A part is named by a checksum of all that it depends on, so a stale one is never found.
"""

import hashlib
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from seqcrf.embedding import Vectors, read_vectors
from seqcrf.files import PathName, replacing


def checksum(*parts: Any) -> str:
    """Of JSON values and arrays."""

    def of_array(array: np.ndarray) -> str:
        return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()

    return hashlib.sha256(json.dumps(parts, default=of_array).encode()).hexdigest()[:32]


@cache
def code_checksum() -> str:
    """Of this package's source: an edit to a feature changes results, if not the version."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return checksum([path.read_text("utf-8") for path in files])


class Cache:
    """With no folder, nothing is kept."""

    def __init__(self, folder: PathName | None) -> None:
        self._folder = None if folder is None else Path(folder)
        if self._folder:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)

    def value(self, key: str, compute: Callable[[], Any]) -> Any:
        """compute(), which gives JSON values, or what it gave before."""
        if not self._folder:
            return compute()
        path = self._folder / f"{key}.json"
        try:
            return json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            result = compute()
        with replacing(path) as stream:
            json.dump(result, stream)
        return result

    def vectors(self, key: str, learn: Callable[[], list[Vectors]]) -> list[Vectors]:
        """Threads make each learning differ a little, so a resumed run needs the very same ones."""
        folder, learnt = self._folder, list[Vectors]()
        if not folder:
            return learn()

        def save() -> int:
            learnt.extend(learn())
            for number, space in enumerate(learnt):
                space.save(folder / f"{key}-{number}.bin")
            return len(learnt)

        count = self.value(key, save)
        return learnt or [read_vectors(folder / f"{key}-{number}.bin") for number in range(count)]
