"""The reference shares nothing with the code that it is compared with."""

import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "seqcrf"

# Imports every file of the reference, in a package of which nothing else exists.
ALONE = """
import importlib, importlib.util, pkgutil, sys, types
import numpy.random, numpy.typing
sys.modules["seqcrf"] = types.ModuleType("seqcrf")
sys.modules["seqcrf"].__path__ = []
spec = importlib.util.spec_from_file_location("seqcrf.reference", sys.argv[1] + "/__init__.py")
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
before = set(sys.modules)
spec.loader.exec_module(sys.modules[spec.name])
for each in pkgutil.iter_modules([sys.argv[1]]):
    importlib.import_module(f"seqcrf.reference.{each.name}")
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""


def test_it_loads_with_only_numpy():
    command = [sys.executable, "-c", ALONE, PACKAGE / "reference"]
    loaded = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert set(loaded.split()) - {"numpy"} == {"seqcrf"}
