"""The decorators that compile a function. All compiler flags stand here."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from seqcrf.base import progress

Compiled = Callable[..., Any]

# Without Numba's runtime a kernel cannot allocate, and so counts no references in its loops.
_FLAGS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _Announcer(event.Listener):
    """Explains the wait, the first time that this process finds a kernel missing from the cache."""

    def __init__(self) -> None:
        self._said = False

    def on_start(self, _: Any) -> None:
        if not self._said:
            self._said = progress.say("Compiling for this processor; later runs skip this.")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


class _Cache(FunctionCache):
    """Numba's own first loads the whole compiler, which takes half of a short run. Code that has
    no use for Numba's runtime runs without it."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Compiled) -> Compiled:
    """Compile on first call, and cache on disk. A kernel fills its caller's arrays.

    Arithmetic is strict IEEE: a loop that wants vectors or fused multiply-adds asks `simd`.
    """
    compiled = numba.njit(**_FLAGS)(function)
    with suppress(RuntimeError):  # no cache folder is writable
        compiled._cache = _Cache(function)
    return compiled


def inline(function: Compiled) -> Compiled:
    """A part of a kernel, which may take and return vectors. It gets no entry from Python, which
    would take as long to compile as the part itself."""
    return register_jitable(forceinline=True, **_FLAGS)(function)
