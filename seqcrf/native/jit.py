"""The decorators that compile a function. All compiler flags stand here."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from numba.core import event
from numba.extending import register_jitable

from seqcrf.base import progress
from seqcrf.native.cache import cached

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


def kernel(function: Compiled) -> Compiled:
    """Compile on first call, and cache on disk. A kernel fills its caller's arrays.

    Arithmetic is strict IEEE: a loop that wants vectors or fused multiply-adds asks `simd`.
    """
    return cached(partial(numba.njit, **_FLAGS), function)


def inline(function: Compiled) -> Compiled:
    """A part of a kernel, which may take and return vectors. It gets no entry from Python, which
    would take as long to compile as the part itself."""
    return register_jitable(forceinline=True, **_FLAGS)(function)
