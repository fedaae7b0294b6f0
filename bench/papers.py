"""What the two papers' benchmarks share: options, the POS tagger, and the cache."""

import sys
import time
from itertools import accumulate

import seqcrf
from bench.harness import CORPORA, OUT
from seqcrf.base.checksums import checksum, code_checksum
from seqcrf.base.tabulation import Figure
from seqcrf.evaluation.cache import Cache
from seqcrf.model.options import Options
from seqcrf.model.training import read_corpus

KEPT = OUT / "papers"
NCBI = {
    part: CORPORA / "ncbi-disease" / f"NCBI{name}set_corpus.txt"
    for part, name in (("train", "train"), ("dev", "develop"), ("test", "test"))
}
_STARTED = time.perf_counter()


def add_options(parser):
    parser.add_argument(
        "--small",
        action="store_true",
        help="try the script on a little data, and no test set; the figures mean nothing",
    )
    parser.add_argument("--pos", help="a POS model  [default: one trained on GENIA]")
    parser.add_argument("--no-shared-weights", action="store_true", help="train a plain CRF")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--seed", type=int, default=0)


def training(options):
    """As in the papers, no rare attribute is left out and no document is copied."""
    shared = not options.no_shared_weights
    return Options(
        min_documents=1,
        lower_case=False,
        shared_weights=shared,
        seed=options.seed,
        threads=options.threads,
    )


def settings(training):
    penalty, stopping = training.penalty(), training.stopping
    shared = "on (--no-shared-weights turns them off)" if training.shares_weights else "off"
    return (
        f"Settings: BIOES labels; shared weights {shared}; every attribute kept, however rare; "
        f"c1 = {penalty.c1:g} and c2 = {penalty.c2:g}. L-BFGS runs on rescaled variables, until "
        f"the loss falls by under {stopping.delta:.0%} in {stopping.period} iterations. With no L1 "
        "penalty, OWL-QN's easing plays no part."
    )


def cache():
    return Cache(KEPT)


def read(paths, options, merge_labels=None):
    """With --small, the documents within the first 30,000 characters."""
    documents, _ = read_corpus("corpus", paths, Options(merge_labels=merge_labels))
    if not options.small:
        return documents
    sizes = accumulate(len(document.text) for document in documents)
    return documents[: max(sum(size < 30_000 for size in sizes), 10)]


def pos_tagger(options):
    if options.pos:
        return seqcrf.load(options.pos)
    corpus = CORPORA / "genia-pos" / ("devel.tsv" if options.small else "train.tsv")
    path = KEPT / f"pos-{checksum(code_checksum(), corpus.name)}.seqcrf"
    if not path.exists():
        say("training the POS tagger")
        KEPT.mkdir(parents=True, exist_ok=True)
        seqcrf.train(read(corpus, options), threads=options.threads).save(path)
    return seqcrf.load(path)


def say(doing):
    print(f"{time.perf_counter() - _STARTED:4.0f} s  {doing}", file=sys.stderr, flush=True)


def show(table):
    print(f"\n{table.markdown()}", flush=True)


def three(value):
    return None if value is None else Figure(f"{value:.3f}")
