"""Compiled kernels on disk: never stale, and never the cause of a failure.

Numba notices a change only to a kernel's own file, and pip leaves the cache behind on an upgrade.
So a kernel's cache files are named after a checksum of everything that it can be built from.
"""

import glob
import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"\nfrom (seqcrf[\w.]*) import (\([^)]*|.*)")


@cache
def _source(module: str) -> tuple[bytes, list[str]]:
    """A module's checksum, and the names that it imports at its top from this package."""
    stem = f"{_ROOT}/{module.replace('.', '/')}"
    for path in f"{stem}.py", f"{stem}/__init__.py":
        with suppress(FileNotFoundError, NotADirectoryError), open(path, "rb") as stream:
            code, imported = stream.read(), []
            for parent, names in _IMPORT.findall(code.decode()):
                imported.append(parent)
                if (_ROOT / parent.replace(".", "/")).is_dir():  # its names may be modules
                    imported += [f"{parent}.{name}" for name in re.findall(r"\w+", names)]
            return hashlib.sha256(code).digest(), imported
    return b"", []


@cache
def build_checksum(module: str) -> str:
    """Of a module, of all that it imports however indirectly, and of the compiler's settings."""
    reached, waiting = {module}, [module]
    while waiting:
        new = set(_source(waiting.pop())[1]) - reached
        reached |= new
        waiting += new
    settings = [getattr(numba.config, name, None) for name in ("BOUNDSCHECK", "OPT")]
    sources = b"".join(_source(name)[0] for name in sorted(reached))
    return hashlib.sha256(sources + repr(settings).encode()).hexdigest()[:16]


def _forgiving_cache(function: Callable[..., Any]) -> Any:
    """Built on private parts of Numba. Raises ImportError or AttributeError if they have moved."""
    from numba.core.caching import FunctionCache

    kept = FunctionCache(function)
    load, save = kept._load_overload, kept.save_overload
    files = f"*.{glob.escape(function.__qualname__)}-*.nb[ic]"

    def discard() -> None:
        with suppress(OSError):
            for path in Path(kept.cache_path).glob(files):
                path.unlink()

    def load_overload(*arguments: Any) -> Any:
        """Numba's own first loads the whole compiler, which takes half of a short run."""
        try:
            return load(*arguments)
        except Exception:  # a damaged pickle can raise anything
            discard()
            return None

    def save_overload(*arguments: Any) -> None:
        try:
            save(*arguments)
        except Exception:  # a full disk, say; the index must not point to what was not written
            discard()

    kept.load_overload, kept.save_overload = load_overload, save_overload
    return kept


def cached(compile: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """compile(function), with its machine code kept on disk if any cache folder is writable."""
    function.__qualname__ += f"_{build_checksum(function.__module__)}"
    compiled = compile(function)
    with suppress(RuntimeError, OSError):
        try:
            compiled._cache = compiled._cache and _forgiving_cache(function)
        except ImportError, AttributeError, TypeError:
            compiled = compile(function, cache=True)
    return compiled
