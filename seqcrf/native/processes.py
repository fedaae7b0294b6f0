"""Forked processes, for jobs that spend their time in Python, where threads take turns.

A forked process starts in milliseconds, and shares the model and the compiled kernels with its
parent. It is safe only on Linux, and only while no other thread can hold a lock; otherwise the
work goes to threads.
"""

import gc
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import Any
lazy from multiprocessing import current_process, get_context
lazy from multiprocessing.connection import wait

from seqcrf.base.errors import InputError
from seqcrf.native.workers import Workers

FEWEST_ITEMS = 6  # fewer do not repay the forking
_AHEAD = 3  # items for each process, so that one slow item does not stop the others at once


def spread[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], cores: int | None
) -> Generator[Result]:
    """function(item) for each item, lazily and in order. Items and results must be picklable, and
    what the function changes besides may be lost. None means every usable core."""
    with Workers(cores) as workers:
        opening, rest = list[Item](), iter(items)
        try:
            opening.extend(islice(rest, FEWEST_ITEMS if workers.threads > 1 else 0))
        except Exception:
            yield from workers.map(function, opening)  # the items before a bad one are still good
            raise
        if len(opening) == FEWEST_ITEMS:
            # What this compiles, loads and caches is then there for every process.
            yield function(opening.pop(0))
            if _may_fork():
                with _forked(function, workers.threads) as pipes:
                    yield from _in_order(pipes, chain(opening, rest))
                return
        yield from workers.map(function, chain(opening, rest))


def _may_fork() -> bool:

    is_alone = threading.active_count() == 1 and not current_process().daemon
    return sys.platform == "linux" and is_alone


@contextmanager
def _forked(function: Callable[[Any], Any], count: int) -> Iterator[list[Any]]:
    """A pipe to each of some processes. Not ProcessPoolExecutor, whose workers outlive a parent
    that is killed, and which can hang if one of them is."""

    context, pipes, processes = get_context("fork"), [], []
    try:
        for _ in range(count):
            ours, theirs = context.Pipe()
            pipes.append(ours)
            with theirs:
                process = context.Process(None, _serve, args=(function, theirs, pipes), daemon=True)
                process.start()
            processes.append(process)
        yield pipes
    finally:
        for process in processes:
            process.kill()
        for process in processes:
            process.join()
        for pipe in pipes:
            pipe.close()


def _serve(function: Callable[[Any], Any], pipe: Any, parent_ends: list[Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends this process
    signal.set_wakeup_fd(-1)
    gc.freeze()  # else looking for cycles would copy every page that is shared with the parent
    for end in parent_ends:
        end.close()  # so that the pipe closes when the parent dies
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_outcome(function, pipe.recv()))


def _outcome(function: Callable[[Any], Any], item: Any) -> tuple[Any, Exception | None]:
    try:
        return function(item), None
    except Exception as error:
        if not isinstance(error, InputError | OSError):
            error.add_note(traceback.format_exc())
        return None, error


def _in_order(pipes: list[Any], items: Iterator[Any]) -> Iterator[Any]:
    """Only an idle process is sent an item, so neither side can wait for the other for ever."""

    idle, busy, done = list(pipes), dict[Any, int](), dict[int, bytes]()
    sent = due = 0
    ending: Exception | None = None  # of the items
    while not ending or due < sent:
        if not ending and idle and sent - due < _AHEAD * len(pipes):
            try:
                item = next(items)
            except Exception as error:
                ending = error
                continue
            with _expecting_life():
                idle[-1].send(item)
            busy[idle.pop()], sent = sent, sent + 1
        elif due in done:
            result, failure = pickle.loads(done.pop(due))
            if failure:
                raise failure
            due += 1
            yield result
        else:
            for pipe in wait(list(busy)):
                with _expecting_life():
                    done[busy.pop(pipe)] = pipe.recv_bytes()  # type: ignore[union-attr]
                idle.append(pipe)
    if not isinstance(ending, StopIteration):
        raise ending


@contextmanager
def _expecting_life() -> Iterator[None]:
    try:
        yield
    except EOFError, OSError:
        message = "a worker process was killed, perhaps for want of memory; try fewer --threads"
        raise ChildProcessError(message) from None
