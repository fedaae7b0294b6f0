"""A package's submodules as its attributes, each imported on first use."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def submodules_of(package: str) -> Callable[[str], ModuleType]:
    """A `__getattr__` for `package`, so that `seqcrf.metrics` needs only `import seqcrf`."""

    def find(name: str) -> ModuleType:
        if name.isidentifier() and not name.startswith("_") and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
