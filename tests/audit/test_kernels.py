"""The audit fails if any one kernel does nothing.

The kernels are found by walking the package, so a new one fails here until a check covers it.
One run of the audit shows which checks reach which kernels. Each kernel is then broken in a forked
process, which runs only those checks, and which may crash or loop for ever without harm.
"""

import ast
import faulthandler
import inspect
import os
import pkgutil
import signal
import time
from collections import namedtuple
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import get_args, get_type_hints

import numba
import numpy as np
import pytest
from numba.core.registry import CPUDispatcher

import seqcrf
from seqcrf import audit
from seqcrf.native import jit

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")

# Kernels that only save time, so that every result is the same without them, and why.
ONLY_FOR_SPEED = {}

UNDECIDED = 2  # an exit status
Trace = namedtuple("Trace", "check seconds called")


def name_of(function):
    return f"{function.__module__}.{function.__name__}".removeprefix("seqcrf.")


def all_kernels():
    found = pkgutil.walk_packages(seqcrf.__path__, "seqcrf.")
    modules = [import_module(each.name) for each in found if "__main__" not in each.name]
    values = [value for module in modules for value in vars(module).values()]
    return {name_of(each): each for each in values if isinstance(each, CPUDispatcher)}


KERNELS = all_kernels()


class Diverted(CPUDispatcher):
    """A kernel is given this class in place, so that every reference to it is affected."""

    def __call__(self, *arguments, **named):
        return self.instead(*arguments, **named)


def divert(kernel, instead):
    kernel.__class__, kernel.instead = Diverted, instead


def source_of(function):
    return getattr(function, "py_func", function)


def callees(function):
    """The kernels and inline functions that this one names."""
    source = source_of(function)
    named = {name: source.__globals__.get(name) for name in source.__code__.co_names}
    return {
        name: each
        for name, each in named.items()
        if isinstance(each, CPUDispatcher | FunctionType) and each.__module__.startswith("seqcrf.")
        if each is not function
    }


def holds(outer, kernel):
    """Whether the kernel is compiled into `outer`."""
    return any(each is kernel or holds(each, kernel) for each in callees(outer).values())


def doing_nothing(kernel):
    """A function that takes the kernel's arguments, and returns zeros of the kind that it would."""
    kind = get_type_hints(kernel.py_func)["return"]
    zeros = tuple(each() for each in get_args(kind)) or kind()
    return eval(f"lambda {', '.join(inspect.signature(kernel.py_func).parameters)}: {zeros}")


def compiled_without(function, kernel):
    """A copy of a kernel or inline function in which that kernel does nothing. It is not cached."""
    if function is kernel:
        return jit.inline(doing_nothing(kernel))
    if not holds(function, kernel):
        return function
    source = source_of(function)
    changed = {name: compiled_without(each, kernel) for name, each in callees(function).items()}
    copy = FunctionType(source.__code__, source.__globals__ | changed, None, source.__defaults__)
    return jit.inline(copy) if function is source else numba.njit(**jit._FLAGS)(copy)


@pytest.fixture(scope="module")
def traced():
    """Each check, its processor time, and the kernels that it calls from Python; quickest first."""
    called, rows = set(), []

    def noting(kernel):
        return lambda *a, **k: (called.add(kernel), CPUDispatcher.__call__(kernel, *a, **k))[1]

    for kernel in KERNELS.values():
        divert(kernel, noting(kernel))
    try:
        for check in audit.checks():
            called.clear()
            assert check.run(0).passed, check.name  # this run may compile
            start = time.process_time()
            check.run(0)
            rows.append(Trace(check, time.process_time() - start, set(called)))
    finally:
        for kernel in KERNELS.values():
            kernel.__class__ = CPUDispatcher
    return sorted(rows, key=lambda row: row.seconds)


def passes(check, seconds, substitutes):
    """Whether the check passes, in a process of its own, with these functions in place of some
    kernels. A crash or an endless loop is no pass."""
    import resource  # like fork, Windows lacks it

    if (child := os.fork()) == 0:
        status = UNDECIDED
        try:
            faulthandler.disable()
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            for kernel, substitute in substitutes.items():
                divert(kernel, substitute)
            np.empty, np.empty_like = np.zeros, np.zeros_like  # freed memory may hold the answer
            signal.setitimer(signal.ITIMER_PROF, 1 + 4 * seconds)  # a busy machine does not count
            signal.alarm(120)
            status = int(not check.run(0).passed)
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status not in (UNDECIDED, -signal.SIGALRM), "the forked process failed by itself"
    return status == 0


def is_noticed(kernel, traced):
    """Calls from Python are broken first, since that needs no compiling."""
    substitutes = {kernel: doing_nothing(kernel)}
    if not all(passes(*row[:2], substitutes) for row in traced if kernel in row.called):
        return True
    for check, seconds, called in traced:
        outers = {each for each in called if holds(each, kernel)}
        for outer in outers - set(substitutes):
            substitutes[outer] = compiled_without(outer, kernel)
            for signature in outer.signatures:
                substitutes[outer].compile(signature)
        if outers and not passes(check, seconds, substitutes):
            return True
    return False


@pytest.mark.parametrize("name", sorted(KERNELS))
def test_the_audit_fails_if_this_kernel_does_nothing(name, traced):
    noticed = is_noticed(KERNELS[name], traced)
    if name in ONLY_FOR_SPEED:
        assert not noticed, "it does more than save time"
    else:
        assert noticed, "add a check that reaches it, as docs/architecture.md says"


def test_a_forked_audit_passes_if_nothing_is_broken(traced):
    for check, seconds, _ in traced:
        assert passes(check, seconds, {}), check.name


def test_the_walk_finds_every_kernel_in_the_source():
    """A kernel made inside a function, or by Numba's own decorators, would escape it."""
    marks = [
        ast.unparse(mark)
        for path in Path(seqcrf.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        for mark in getattr(node, "decorator_list", ())
    ]
    assert sum(mark == "kernel" or "jit" in mark for mark in marks) == len(KERNELS)
    assert set(ONLY_FOR_SPEED) <= set(KERNELS)
