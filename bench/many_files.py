"""`seqcrf tag` on a file for each note, beside the same notes in one JSON Lines file.

    python -m bench.many_files [--notes 8000] [--threads N]

The notes are the clinical text, cut at line ends into parts of about 300 words and repeated as
needed. Times are of whole processes.
"""

import argparse
import shutil
import tempfile
from itertools import count, cycle
from pathlib import Path

import seqcrf
from bench.harness import CORPORA, SEQCRF, in_turns, print_header, print_row, ratio, run_process

WORDS = 300


def notes(how_many):
    paragraphs = cycle(seqcrf.read(CORPORA / "text" / "clinical", "lines"))
    for number in range(how_many):
        lines = []
        while sum(len(line.split()) for line in lines) < WORDS * 2 // 3:
            lines.append(" ".join(next(paragraphs).text.split()[:WORDS]).replace(". ", ".\n", 8))
        yield seqcrf.Document(f"note{number:05}", "\n\n".join(lines))


def prepare(folder, how_many):
    seqcrf.train(CORPORA / "mtsamples-ner" / "train.tsv").save(folder / "model")
    seqcrf.write(documents := list(notes(how_many)), folder / "notes.jsonl")
    (folder / "notes").mkdir()
    for each in documents:
        (folder / "notes" / f"{each.id}.txt").write_text(each.text, "utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--notes", type=int, default=8000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    folder, runs = Path(tempfile.mkdtemp()), count()

    def tag(source, output):
        threads = ["--threads", options.threads] if options.threads else []
        run_process(
            *SEQCRF, "tag", folder / "model", folder / source, "-o", f"{folder}/{output}", *threads
        )

    sides = {
        "one file into one file": lambda: tag("notes.jsonl", "out.jsonl"),
        "a folder into one file": lambda: tag("notes", "out.jsonl"),
        "a folder into a folder": lambda: tag("notes", f"out{next(runs)}/"),
        "the same again, all done": lambda: tag("notes", "out0/"),
    }
    try:
        prepare(folder, options.notes)
        tag("notes/note00000.txt", "out.jsonl")  # compiles the kernels
        timings = in_turns(sides, options.repeats)
    finally:
        shutil.rmtree(folder)
    print_header(f"{options.notes:,} notes", "seconds", "times the first")
    for name, timing in timings.items():
        print_row(name, f"{timing.median:.2f}", f"{ratio(timing, timings[next(iter(sides))]):.2f}")


if __name__ == "__main__":
    main()
