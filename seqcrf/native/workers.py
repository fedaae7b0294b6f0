"""Threads for kernels, which release the GIL.

Callers cut their work into parts that do not depend on the thread count, and combine the parts'
results in order, so that any number of threads gives the same bits.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, Self, TypeVar

from seqcrf.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    """A pool that lasts for one job, so that none outlives a fork. None means every usable core."""

    def __init__(self, threads: int | None = None) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"threads is {threads}; use 1 or more")
        self.threads = threads or usable_cores()
        self._pool = ThreadPoolExecutor(self.threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def split(self, function: Callable[..., Any], parts: int, *args: Any) -> None:
        """Call function(*args, first, last) on ranges that together cover 0 <= part < parts."""
        shares = max(1, min(self.threads, parts))
        others = [
            self._pool.submit(function, *args, parts * i // shares, parts * (i + 1) // shares)
            for i in range(1, shares)
        ]
        function(*args, 0, parts // shares)
        for other in others:
            other.result()

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """function(item) for each item, lazily and in order, reading only a few items ahead."""
        if self.threads == 1:
            yield from map(function, items)
            return
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(self._pool.submit(copy_context().run, function, item))
                if len(pending) > self.threads:
                    yield pending[0].result()
                    pending.popleft()
        except Exception:
            # When an item cannot be read, the results before it are still good.
            yield from (future.result() for future in pending)
            raise
        yield from (future.result() for future in pending)
