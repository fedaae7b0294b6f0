"""Progress bars on standard error. They are off until a program asks for them."""

import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self

_shown = ContextVar("progress_shown", default=False)
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 20


@contextmanager
def shown() -> Iterator[None]:
    """Draw bars for the work done inside this block, if standard error is a terminal."""
    previous = _shown.set(sys.stderr.isatty())
    try:
        yield
    finally:
        _shown.reset(previous)


def say(message: str) -> bool:
    """Print a line above any bar, if bars are shown. Returns whether they are."""
    if _shown.get():
        sys.stderr.write(f"\r{message}\x1b[K\n")
    return _shown.get()


class Bar:
    """One line that redraws itself, and is wiped when its `with` block ends."""

    def __init__(self, title: str, total: float | None = None) -> None:
        self._title, self._total = title, total
        self._visible = _shown.get()
        self._drawn_at = 0.0

    def __enter__(self) -> Self:
        self.update(0)
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def update(self, done: float, note: str = "") -> None:
        if not self._visible or time.monotonic() - self._drawn_at < _REDRAW_SECONDS:
            return
        self._drawn_at = time.monotonic()
        if self._total:
            share = min(done / self._total, 1.0)
            state = f"[{'#' * round(share * _BAR_WIDTH):-<{_BAR_WIDTH}}] {share:4.0%}"
        else:
            state = f"{done:,.0f}" if done else "..."
        self._draw(f"{self._title} {state} {note}")

    def _draw(self, line: str) -> None:
        if self._visible:
            sys.stderr.write(f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K")
            sys.stderr.flush()


def counted[Item](title: str, items: Iterable[Item], total: int | None = None) -> Iterator[Item]:
    """The items, with a bar that counts them."""
    with Bar(title, total) as bar:
        for done, item in enumerate(items, 1):
            yield item
            bar.update(done)
