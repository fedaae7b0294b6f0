"""What every benchmark shares: the corpora, timing in turns, and the table."""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
CORPORA = Path(os.environ.get("SEQCRF_CORPORA", ROOT.parent / "shared" / "corpora"))
TEXT = [CORPORA / "text" / name for name in ("biomedical", "clinical")]
MEDIC, DRUGS = (CORPORA / "lexicons" / name for name in ("CTD_diseases.tsv.gz", "drugs.txt.gz"))
OUT = ROOT / "bench" / "out"
SEQCRF = [sys.executable, "-m", "seqcrf"]


class Timing(NamedTuple):
    seconds: list[float]
    result: object  # of the last run

    @property
    def median(self):
        return statistics.median(self.seconds)


def arguments(description, cases):
    """A parser for the options that all benchmarks take."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--cases", nargs="+", choices=list(cases), default=list(cases))
    parser.add_argument("--repeats", type=int, default=3)
    return parser


def in_turns(sides, repeats):
    """Run each of {name: function} in turn, so that noise falls on all alike."""
    seconds, results = {name: [] for name in sides}, {}
    for _ in range(repeats):
        for name, function in sides.items():
            started = time.perf_counter()
            results[name] = function()
            seconds[name].append(time.perf_counter() - started)
    return {name: Timing(seconds[name], results[name]) for name in sides}


def ratio(peer, ours):
    """The median over turns of the peer's time over ours."""
    return statistics.median(a / b for a, b in zip(peer.seconds, ours.seconds, strict=True))


def run_process(*command):
    """Run a command to its end, and return its peak memory in MB."""
    # A child's peak starts at its parent's size, so a small process stands in between.
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    done = subprocess.run(
        [sys.executable, "-S", "-c", measure, *map(str, command)],
        capture_output=True,
        text=True,
        cwd=ROOT,
        env=environment,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return int(done.stdout) / (2**20 if sys.platform == "darwin" else 2**10)


def pretrained(options):
    """The file given as --pretrained, or else the default one for the standard text, made once."""
    path = Path(options.pretrained or OUT / "pretrained.seqcrf")
    if not (options.pretrained or path.exists()):
        OUT.mkdir(exist_ok=True)
        run_process(*SEQCRF, "pretrain", *TEXT, "-o", path)
    return path


def print_header(*columns):
    print(f"\n{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
