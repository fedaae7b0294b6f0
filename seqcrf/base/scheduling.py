"""Independent jobs, run here one after another or on the workers of a Dask scheduler."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from seqcrf.base import progress
from seqcrf.base.checksums import code_checksum
from seqcrf.base.errors import InputError


def run[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], scheduler: str | None
) -> Iterator[tuple[int, Result]]:
    """Each job's number and function(job), as they finish. A job may be run more than once.

    The function, with all that it is bound to, goes to each worker once.
    """
    if scheduler is None or not jobs:
        yield from enumerate(map(function, jobs))
        return
    with connected(scheduler) as client:
        from distributed import KilledWorker, as_completed

        # As a task, unlike scattered data, it is made again if the worker that holds it dies.
        packed = client.submit(bytes, pickle.dumps(function), pure=False)
        futures = client.map(_call, jobs, packed=packed, code=code_checksum(), pure=False)
        numbers = {future.key: number for number, future in enumerate(futures)}
        try:
            for future in as_completed(futures, loop=client.loop):
                yield numbers[future.key], future.result()
                future.release()  # else it would be run again if its worker died
        except KilledWorker:
            message = "one job has ended several workers; give them more memory and run again"
            raise InputError(message, scheduler) from None
        except CancelledError:
            raise InputError("the scheduler has gone; start it and run again", scheduler) from None


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """A Dask client of its own, which leaves the caller's default one alone."""
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask; run pip install 'dask[distributed]'") from None
    if not scheduler.strip():
        raise InputError("the scheduler's address is empty; give one such as tcp://HOST:8786")
    try:
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        message = f"no Dask scheduler answers ({error}); check the address"
        raise InputError(message, scheduler) from None
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        if not client.nthreads():
            progress.say("Waiting for the scheduler to gain a worker.")
        yield client


_unpacked = lru_cache(1)(pickle.loads)  # so that a model's word cache serves the next job too


def _call(job: Any, packed: bytes, code: str) -> Any:
    if code != code_checksum():
        raise InputError("a worker has a different seqcrf; install this one there and restart it")
    return _unpacked(packed)(job)
