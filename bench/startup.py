"""Waits before any work: the first run's compiling, and the start of every later process."""

import sys
import tempfile
from functools import partial
from pathlib import Path

from bench import harness
from bench.harness import SEQCRF, run_process

TRIVIAL = """
import numba, numpy
numba.njit(cache=True)(lambda values: values[0] + 1)(numpy.zeros(3))
"""


def main():
    options = harness.arguments(__doc__, []).parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "trivial.py").write_text(TRIVIAL)
        (folder / "note.txt").write_text("She was given aspirin for chest pain.")
        run = partial(run_process, "env", f"NUMBA_CACHE_DIR={folder}")
        demo = harness.in_turns({"": partial(run, *SEQCRF, "demo", "-o", folder)}, 2)[""]
        sides = {
            "trivial": partial(run, sys.executable, folder / "trivial.py"),
            "tag": partial(run, *SEQCRF, "tag", folder / "demo.seqcrf", folder / "note.txt"),
        }
        harness.in_turns(sides, 1)
        trivial, tag = harness.in_turns(sides, 3 * options.repeats).values()
    harness.print_header("Whole process", "Seconds")
    harness.print_row("the demo, first run", f"{demo.seconds[0]:.1f}")
    harness.print_row("the demo, second run", f"{demo.seconds[1]:.1f}")
    harness.print_row("one trivial cached Numba kernel", f"{trivial.median:.2f}")
    harness.print_row("tagging one sentence", f"{tag.median:.2f}")


if __name__ == "__main__":
    main()
