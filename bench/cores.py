"""What more cores add to `seqcrf tag` and to `Model.tag_many`.

    python -m bench.cores [--words 2500000 10000000] [--threads 2]

The serial share is the first process's CPU time over that of all processes, with start-up, as timed
on one line, left out of both.
"""

import os
import subprocess
import sys
import tempfile
from collections import deque
from functools import partial
from itertools import accumulate, takewhile
from pathlib import Path

import seqcrf
from bench import harness, peer

CASES = {
    "lines": ("in.lines", "out.jsonl"),
    "jsonl": ("in.jsonl", "out.jsonl"),
    "csv": ("in.csv", "out.csv"),
    "tag_many": None,
}
TIMED = """
import atexit, os
from seqcrf.cli import run
atexit.register(lambda: print(sum(os.times()[:2]), sum(os.times()[2:4])))
run()
"""


def texts_of(words):
    lines = [line.strip() for line in peer.lines_of(harness.CORPORA / "text" / "biomedical")]
    counts = takewhile(lambda count: count < words, accumulate(len(x.split()) for x in lines))
    return [line for line, _ in zip(lines, counts, strict=False)]


def command(folder, source, target, threads):
    """The CPU time of the first process, and of the others."""
    arguments = ["tag", "model", source, "-o", target, "--threads", str(threads)]
    environment = os.environ | {"PYTHONPATH": str(harness.ROOT)}
    done = subprocess.run(
        [sys.executable, "-c", TIMED, *arguments], cwd=folder, env=environment, capture_output=True
    )
    done.check_returncode()
    return tuple(map(float, done.stdout.split()))


def call(folder, texts, threads):
    before = os.times()
    deque(seqcrf.load(folder / "model").tag_many(texts, threads), 0)
    spent = [now - then for now, then in zip(os.times(), before, strict=True)]
    return sum(spent[:2]), sum(spent[2:4])


def compare(folder, case, texts, options):
    if CASES[case]:
        source, target = CASES[case]
        documents = [seqcrf.Document(str(i), text) for i, text in enumerate(texts)]
        seqcrf.write(documents, folder / source)
        seqcrf.write(documents[:1], folder / f"one-{source}")
        start = partial(command, folder, f"one-{source}", target, 1)
        run = partial(command, folder, source, target)
    else:
        start, run = partial(call, folder, texts[:1], 1), partial(call, folder, texts)
    start()  # compiles
    sides = {"start": start, "one": partial(run, 1), "more": partial(run, options.threads)}
    start, one, more = harness.in_turns(sides, options.repeats).values()
    serial = more.result[0] - start.result[0]
    after_start = (one.median - start.median) / (more.median - start.median)
    seconds = (f"{each.median:.2f} s" for each in (one, more))
    ratios = f"{harness.ratio(one, more):.2f}", f"{after_start:.2f}"
    return *seconds, *ratios, f"{serial / (serial + more.result[1]):.0%}"


def main():
    parser = harness.arguments(__doc__, CASES)
    parser.add_argument("--words", type=int, nargs="+", default=[2_500_000, 10_000_000])
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    harness.print_header("Case", "Words", "One", "More", "Gain", "After start-up", "Serial share")
    with tempfile.TemporaryDirectory() as name:
        corpus = harness.CORPORA / "ncbi-disease" / "NCBItrainset_corpus.txt"
        seqcrf.train(corpus, merge_labels="Disease").save(Path(name) / "model")
        for words in options.words:
            texts = texts_of(words)
            for case in options.cases:
                harness.print_row(case, f"{words:,}", *compare(Path(name), case, texts, options))


if __name__ == "__main__":
    main()
