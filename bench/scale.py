"""Time and peak memory of whole processes at 1x and 10x the input.

    python -m bench.scale [--cases train embed tag] [--fraction 0.02]

`train`: 1x is the NCBI training set. 10x adds other real abstracts, model-labelled by the 1x model,
so the vocabulary grows as real text's does. Such labels are easier to fit than people's, so time
for each iteration is shown too.

`embed` and `tag`: 1x is the biomedical text. There is not ten times as much, so 10x repeats it, and
each copy respells enough of the rarest words for the vocabulary to follow Heaps' law.
"""

import argparse
import gzip
import os
import random
import string
import tempfile
import time
from collections import Counter
from functools import cache
from itertools import islice
from pathlib import Path

import seqcrf
from bench.harness import CORPORA, SEQCRF, print_header, print_row, run_process
from seqcrf.text.tokeniser import Tokeniser

TIMES = 10
HEAPS_EXPONENT = 0.6  # distinct words grow as this power of the words


@cache
def real_lines(fraction):
    lines = []
    for path in sorted((CORPORA / "text" / "biomedical").glob("*.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as stream:
            lines += stream
    random.Random(0).shuffle(lines)
    return lines[: max(round(len(lines) * fraction), 1)]


def tokens_in(documents):
    return len(Tokeniser().split([each.text for each in documents]).starts)


@cache
def labelled(folder, fraction):
    """The 1x model, and for each size its corpus, tokens and distinct words."""
    small = seqcrf.read(CORPORA / "ncbi-disease" / "NCBItrainset_corpus.txt")
    small = small[: max(round(len(small) * fraction), 2)]
    model = seqcrf.train(small)
    model.save(folder / "model")
    large, lacking = list(small), (TIMES - 1) * tokens_in(small)
    tagged = model.tag_many(map(str.rstrip, real_lines(min(10 * fraction, 1))))
    while lacking > 0 and (more := list(islice(tagged, 10))):
        large += more
        lacking -= tokens_in(more)
    sizes = []
    for name, documents in ("small.jsonl", small), ("large.jsonl", large):
        seqcrf.write(documents, folder / name)
        words = Tokeniser().split([each.text for each in documents]).words()
        sizes.append(([folder / name], len(words), len(set(words))))
    return folder / "model", sizes


@cache
def unlabelled(folder, fraction):
    """For each size: its files, its words and its distinct words, split at white space."""
    lines = real_lines(fraction)
    counts = Counter(word for line in lines for word in line.split())
    once = {word for word, count in counts.items() if count == 1}
    places = [(at, word) for at, line in enumerate(lines) for word in line.split() if word in once]
    paths, seen, chance = [], set(counts), random.Random(0)
    for copy in range(1, TIMES + 1):
        wanted = round(len(counts) * copy**HEAPS_EXPONENT) - len(seen)
        respelt = list(lines)
        for at, word in chance.sample(places, min(wanted, len(places))):
            new = "".join(chance.choices(string.ascii_lowercase, k=3)) + word
            words = respelt[at].split()
            words[words.index(word)] = new
            respelt[at] = " ".join(words) + "\n"
            seen.add(new)
        paths.append(folder / f"{copy}.lines")
        paths[-1].write_text("".join(respelt), "utf-8")
    return [(paths[:1], counts.total(), len(counts)), (paths, TIMES * counts.total(), len(seen))]


def train(folder, fraction):
    return ["train", "-o", folder / "trained"], labelled(folder, fraction)[1]


def embed(folder, fraction):
    return ["embed", "--epochs", 1, "-o", folder / "vectors.bin"], unlabelled(folder, fraction)


def tag(folder, fraction):
    return ["tag", labelled(folder, fraction)[0], "-o", os.devnull], unlabelled(folder, fraction)


CASES = {"train": train, "embed": embed, "tag": tag}


def measure(name, folder, fraction):
    words, sizes = CASES[name](folder, fraction)
    warm_up = folder / "warm-up.lines"
    warm_up.write_text("".join(real_lines(fraction)[:200]), "utf-8")
    run_process(*SEQCRF, *words, *(sizes[0][0] if name == "train" else [warm_up]))
    first = None
    for paths, size, distinct in sizes:
        started = time.perf_counter()
        peak = run_process(*SEQCRF, *words, *paths)
        seconds, note = time.perf_counter() - started, ""
        if name == "train":
            iterations = len(seqcrf.load(folder / "trained").history["losses"]) - 1
            note = f"{iterations} iterations, {1000 * seconds / iterations:.0f} ms each"
        now = size, seconds, peak
        first = first or now
        growth = [f"{a / b:.1f}x" for a, b in zip(now, first, strict=True)]
        cells = f"{size:,}", f"{distinct:,}", f"{seconds:.1f}", f"{peak:.0f}"
        print_row(name, *cells, *growth, note)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--fraction", type=float, default=1.0, help="of every size")
    options = parser.parse_args()
    columns = "tokens or words", "distinct", "seconds", "peak MB", "input", "time", "memory", "note"
    print_header("command", *columns)
    with tempfile.TemporaryDirectory() as folder:
        for name in options.cases:
            measure(name, Path(folder), options.fraction)


if __name__ == "__main__":
    main()
