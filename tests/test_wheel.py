"""The wheel holds all that the demo needs."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def python(*arguments, cwd, **variables):
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_demo_runs_from_the_wheel(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in "seqcrf", "data":
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "pyproject.toml", "README.md":
        shutil.copy(ROOT / name, source)
    python("-c", "from setuptools.build_meta import build_wheel; build_wheel('dist')", cwd=source)
    (wheel,) = source.glob("dist/seqcrf-*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    assert (site / "seqcrf/py.typed").is_file()
    assert (site / "seqcrf/data/notes.jsonl").is_file()
    assert "seqcrf = seqcrf.cli:" in next(site.glob("*/entry_points.txt")).read_text()

    # Lend it the checkout's compiled kernels, which Numba takes if the source's time is the same.
    for path in (ROOT / "seqcrf").rglob("*.py"):
        shutil.copystat(path, site / path.relative_to(ROOT))
    for path in (ROOT / "seqcrf").rglob("*.nb[ic]"):
        (site / path.relative_to(ROOT)).parent.mkdir(exist_ok=True)
        shutil.copy(path, site / path.relative_to(ROOT))

    # -S leaves out the hook of an editable install, which could supply what the wheel lacks.
    libraries = [entry for entry in sys.path if entry.endswith("-packages")]
    search = os.pathsep.join([str(site), *libraries])
    output = python("-S", "-m", "seqcrf", "demo", cwd=tmp_path, PYTHONPATH=search)
    assert "overall" in output
