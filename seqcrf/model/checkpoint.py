"""Keeping the weights of a long training, so that it can go on after a kill or Ctrl-C."""

import time
from collections.abc import Callable
from typing import Self

from seqcrf.base.files import PathName
from seqcrf.model.tagger import Model

INTERVAL = 60.0  # seconds between saves
WORTH_KEEPING = 10.0  # seconds of work, below which Ctrl-C leaves no file behind


class Checkpoint:
    """Call it after each iteration, with a function that gives the model so far."""

    def __init__(self, path: PathName | None, finish: Callable[[Model], Model]) -> None:
        self._path, self._finish = path, finish
        self._started = self._saved = time.monotonic()
        self._latest: Callable[[], Model] | None = None

    def __call__(self, latest: Callable[[], Model]) -> None:
        self._latest = latest
        if time.monotonic() - self._saved >= INTERVAL:
            self._save()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is KeyboardInterrupt and time.monotonic() - self._started >= WORTH_KEEPING:
            self._save()

    def _save(self) -> None:
        if self._path and self._latest:
            self._finish(self._latest()).save(self._path)
        self._saved = time.monotonic()
