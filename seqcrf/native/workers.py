"""Threads for kernels, which release the GIL.

Callers cut their work into parts that do not depend on the thread count, and combine the parts'
results in order, so that any number of threads gives the same bits.

Only the main thread hears Ctrl-C. It leaves its pool's `with` block, and a job of that pool that is
still under way then stops when it next hands work to a pool of its own.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Any, Self

from seqcrf.native.inputs import whole_number

_SHORTEST_RUN = 128  # times shorter than the longest

_owner: ContextVar[Workers | None] = ContextVar("owner", default=None)  # of this thread's job


def usable_cores() -> int:
    return os.process_cpu_count() or 1


class Workers:
    """A pool that lasts for one job, so that none outlives a fork. None means every usable core."""

    def __init__(self, threads: int | None = None) -> None:
        self.threads = usable_cores() if threads is None else whole_number(threads, "threads", 1)
        self._pool = ThreadPoolExecutor(self.threads)
        self._owner, self._closed = _owner.get(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._pool.shutdown(cancel_futures=True)

    def stop_if_abandoned(self) -> None:
        """Raise CancelledError if nobody waits any longer for this pool's work."""
        if self._closed:
            raise CancelledError
        if self._owner:
            self._owner.stop_if_abandoned()

    def split(self, function: Callable[..., Any], parts: int, *args: Any) -> None:
        """Call function(*args, first, last) on ranges that together cover 0 <= part < parts."""
        self.stop_if_abandoned()
        shares = max(1, min(self.threads, parts))
        others = [
            self._pool.submit(function, *args, parts * i // shares, parts * (i + 1) // shares)
            for i in range(1, shares)
        ]
        function(*args, 0, parts // shares)
        for other in others:
            other.result()

    def share(self, visit: Callable[[slice], None], count: int, longest: int) -> None:
        """visit(run) on runs that cover 0 <= i < count, each taken by the next free thread."""
        runs, first = [], 0
        while first < count:  # runs shrink, so that the threads finish together
            fair = -(-(count - first) // (2 * self.threads - 1))
            last = min(first + min(max(fair, longest // _SHORTEST_RUN), longest), count)
            runs.append(slice(first, last))
            first = last
        queue = iter(runs)

        def drain(*_: int) -> None:
            for run in queue:
                self.stop_if_abandoned()
                visit(run)

        self.split(drain, len(runs))

    def _run_job[Item, Result](self, function: Callable[[Item], Result], item: Item) -> Result:
        _owner.set(self)
        return function(item)

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """function(item) for each item, lazily and in order, reading only a few items ahead."""
        if self.threads == 1:
            for item in items:
                self.stop_if_abandoned()
                yield function(item)
            return
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                self.stop_if_abandoned()
                pending.append(self._pool.submit(copy_context().run, self._run_job, function, item))
                if len(pending) > self.threads:
                    yield pending[0].result()
                    pending.popleft()
        except Exception:
            # When an item cannot be read, the results before it are still good.
            yield from (future.result() for future in pending)
            raise
        yield from (future.result() for future in pending)
