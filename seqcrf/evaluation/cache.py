"""Finished parts of an experiment, kept in a folder so that an interrupted one resumes.

A part is named by a checksum of all that it depends on, so a stale one is never found.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from seqcrf.base.files import PathName, replacing
from seqcrf.embedding import Vectors, read_vectors


class Cache:
    """With no folder, nothing is kept."""

    def __init__(self, folder: PathName | None) -> None:
        self._folder = None if folder is None else Path(folder)
        if self._folder:
            self._folder.mkdir(0o700, parents=True, exist_ok=True)

    def get(self, key: str) -> Any:
        """What was put, or None."""
        try:
            return json.loads((self._folder / f"{key}.json").read_bytes()) if self._folder else None
        except FileNotFoundError, ValueError:
            return None

    def put(self, key: str, value: Any) -> None:
        if self._folder:
            with replacing(self._folder / f"{key}.json") as stream:
                json.dump(value, stream)

    def value(self, key: str, compute: Callable[[], Any]) -> Any:
        """compute(), which gives JSON values, or what it gave before."""
        if (result := self.get(key)) is None:
            self.put(key, result := compute())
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
