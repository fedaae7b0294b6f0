"""Run the side-by-side benchmarks, and gather one table and one chart in bench/out/.

    make bench [CORPUS=labelled.txt] [TEXT=unlabelled/] [ARGS="--full"]

Each runs a quick set of cases once, unless --full is given.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import seqcrf
from bench import harness


class Benchmark(NamedTuple):
    title: str
    peers: tuple[str, ...]  # whose its ratios are, from left to right; none if each row says
    takes: str  # the option that points it at a user's data
    quick: str
    quick_own: str = ""  # the quick options with a user's data
    full: str = ""


class Row(NamedTuple):
    benchmark: str
    case: str
    peer: str
    ratio: float


BENCHMARKS = {
    "crf": Benchmark("CRF training", ("CRFsuite",), "corpus", "--cases ncbi-l2 ncbi-l1"),
    "pipeline": Benchmark(
        "Train and tag",
        ("sklearn-crfsuite",),
        "corpus",
        *["--words 1000000"] * 2,
        "--cases plain text everything kinds --words 1000000",
    ),
    "estimator": Benchmark(
        "seqcrf.CRF",
        ("sklearn-crfsuite",),
        "corpus",
        "--cases tutorial --corpora ncbi",
        "--cases tutorial",
        "--cases tutorial small metrics",
    ),
    "skipgram": Benchmark(
        "Skip-gram",
        ("gensim", "word2vec"),
        "text",
        "--cases 1M",
        full="--cases 1M 17M one-thread 50d 300d",
    ),
    "kmeans": Benchmark("k-means", ("scikit-learn", "faiss"), "text", *["--cases words-20k"] * 2),
    "everyday": Benchmark("Everyday", (), "corpus", *["--cases text vectors reports"] * 2),
}
FETCHED = [harness.ROOT / name / "NCBItrainset_corpus.txt" for name in ("ncbi-disease", "ncbi")]
NO_DATA = f"""\
The benchmarks need a labelled corpus, and there is no {harness.CORPORA}. Either

    .venv/bin/seqcrf fetch ncbi-disease && make bench
    make bench CORPUS=your-corpus [TEXT=your-unlabelled-text]"""


def rows_of(benchmark, lines):
    """The ratios in Markdown tables: in columns named Ratio, or in brackets after a time."""
    table = [line.strip("| \n").split(" | ") for line in lines if line.startswith("|")]
    header = []
    for cells, following in zip(table, [*table[1:], [""]], strict=False):
        if following[0] == "---":
            header = [name.lower() for name in cells]
            continue
        case = ", ".join(cells[: header.index("case") + 1 if "case" in header else 1])
        found = [
            re.fullmatch(r"([\d.,]+)x" if name == "ratio" else r".* \(([\d.,]+)x\)", cell)
            for name, cell in zip(header, cells, strict=False)
        ]
        ratios = [float(each[1].replace(",", "")) for each in found if each]
        case, _, named = case.partition(", beside ")
        if named:  # a column for each size, of which the largest is the one that users wait for
            yield Row(benchmark.title, case, named, ratios[-1])
        for peer, ratio in zip(benchmark.peers, ratios, strict=False):
            yield Row(benchmark.title, case, peer, ratio)


def run(name, arguments):
    """Show and keep a benchmark's own output. Returns its rows, and whether it succeeded."""
    print(f"\n## python -m bench.{name}", *arguments, flush=True)
    command, lines = [sys.executable, "-m", f"bench.{name}", *arguments], []
    with subprocess.Popen(command, cwd=harness.ROOT, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    (harness.OUT / f"{name}.md").write_text("".join(lines), "utf-8")
    rows = list(rows_of(BENCHMARKS[name], lines))
    return rows, bool(rows) and process.returncode == 0


def markdown(rows):
    lines = ["| Benchmark | Case | Peer | Peer over seqcrf |", "| --- | --- | --- | ---: |"]
    lines += [f"| {row.benchmark} | {row.case} | {row.peer} | {row.ratio:.1f}x |" for row in rows]
    return "\n".join(lines) + "\n"


def draw(rows, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 1.2 + 0.25 * len(rows)), layout="constrained")
    axes, titles = figure.subplots(), list(dict.fromkeys(row.benchmark for row in rows))
    colours = [f"C{titles.index(row.benchmark)}" for row in rows]
    ratios = [max(row.ratio, 0.05) for row in rows]
    axes.barh(range(len(rows)), [ratio - 1 for ratio in ratios], left=1, color=colours)
    for at, row in enumerate(rows):
        axes.text(1.08 * max(row.ratio, 1), at, f"{row.ratio:.1f}x {row.peer}", va="center")
    axes.set_yticks(range(len(rows)), [f"{row.benchmark}: {row.case}" for row in rows])
    axes.axvline(1, color="grey", linestyle=":", zorder=0)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set(xlim=(min(1, *ratios) / 1.5, 8 * max(1, *ratios)), ylim=(len(rows) - 0.4, -0.6))
    axes.set_xlabel("The peer's time or memory over seqcrf's; right of the dots, seqcrf is ahead")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def own_data(corpus, text):
    """What stands in for the standard corpora: the user's, or else what `seqcrf fetch` left."""
    if not harness.CORPORA.is_dir():
        corpus = corpus or next(filter(Path.exists, FETCHED), None)
        if not corpus:
            sys.exit(NO_DATA)
    if corpus and not text:
        print("No TEXT was given, so skip-gram and k-means run on the corpus's own text.")
        seqcrf.write(seqcrf.stream(corpus), text := harness.OUT / "corpus.lines")
    return {"corpus": corpus, "text": text}


def existing(name):
    if not Path(name).exists():
        raise argparse.ArgumentTypeError(f"there is no {name}")
    return Path(name).resolve()


def main():
    parser = argparse.ArgumentParser("python -m bench", description=__doc__.splitlines()[0])
    parser.add_argument("--corpus", type=existing, help="your own labelled corpus")
    parser.add_argument("--text", type=existing, help="your own unlabelled text")
    parser.add_argument("--only", nargs="+", choices=list(BENCHMARKS), default=list(BENCHMARKS))
    parser.add_argument("--full", action="store_true", help="add the long cases")
    parser.add_argument("--repeats", type=int, help="of each; by default 1, or 3 with --full")
    options = parser.parse_args()
    harness.OUT.mkdir(exist_ok=True)
    try:
        data = own_data(options.corpus, options.text)
    except seqcrf.InputError as error:
        sys.exit(str(error))
    rows, failed = [], []
    for name in options.only:
        benchmark = BENCHMARKS[name]
        own = data[benchmark.takes]
        quick = benchmark.quick_own if own else benchmark.quick
        repeats = options.repeats or (3 if options.full else 1)
        arguments = f"{benchmark.full if options.full else quick} --repeats {repeats}".split()
        found, succeeded = run(name, arguments + [f"--{benchmark.takes}={own}"] * bool(own))
        rows += found
        failed += [name] * (not succeeded)
    if rows:
        table, chart = harness.OUT / "summary.md", harness.OUT / "summary.png"
        table.write_text(markdown(rows), "utf-8")
        draw(rows, chart)
        print(f"\n## Summary\n\n{markdown(rows)}\nWrote {table} and {chart}.")
    if failed:
        sys.exit(f"Failed, and so missing or incomplete in the summary: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
