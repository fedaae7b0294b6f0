"""Each test runs a small kernel of its own, in a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import seqcrf

FILES = {
    "amounts.py": "STEP = 1\n",
    "part.py": "\nfrom seqcrf.native import amounts\nfrom seqcrf.native.jit import inline\n"
    "STEP = amounts.STEP\n@inline\ndef step(x):\n    return x + STEP\n",
    "whole.py": "\nfrom seqcrf.native.jit import kernel\nfrom seqcrf.native.part import (\n"
    "    step,\n)\n@kernel\ndef twice(x):\n    return step(step(x))\n",
}
RUN = "from seqcrf.native.whole import twice\nprint(twice(0), len(twice.stats.cache_hits))"
MOVED_INTERNALS = """
from numba.core.caching import Cache
load = Cache._load_overload
del Cache._load_overload
Cache.load_overload = lambda self, sig, context: context.refresh() or load(self, sig, context)
"""
FULL_DISK = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n"


@pytest.fixture
def folder(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(seqcrf.__file__).parent, tmp_path / "seqcrf", ignore=ignored)
    for name, code in FILES.items():
        (tmp_path / "seqcrf/native" / name).write_text(code)
    return tmp_path / "seqcrf/native"


def answer(folder, before=""):
    """The kernel's result, and whether it came from the cache."""
    variables = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", before + RUN]
    done = subprocess.run(command, cwd=folder.parents[1], env=variables, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return tuple(map(int, done.stdout.split()))


@pytest.mark.parametrize("before", ["", MOVED_INTERNALS], ids=["private cache", "public cache"])
def test_a_constant_changed_two_files_away_is_compiled_in(folder, before):
    assert [answer(folder, before), answer(folder, before)] == [(2, 0), (2, 1)]
    (folder / "amounts.py").write_text("STEP = 5\n")
    assert answer(folder, before) == (10, 0)


def test_emptied_cache_files_are_replaced(folder):
    answer(folder)
    for ending in "nbi", "nbc":
        (path,) = folder.glob(f"__pycache__/whole.*.{ending}")
        path.write_bytes(b"")
        assert answer(folder) == (2, 0)
    assert answer(folder) == (2, 1)


@pytest.mark.skipif(os.name == "nt", reason="limits a file's size as POSIX does")
def test_a_full_cache_disk_only_means_compiling_again(folder):
    assert answer(folder, FULL_DISK) == (2, 0)
    assert not list(folder.glob("__pycache__/whole.*"))
