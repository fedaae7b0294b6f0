"""Corpus file to saved model, and raw text to spans, against the script in bench/peer.py.

The cases differ in what training is given: nothing, unlabelled text, or that and a lexicon and a
POS tagger too. "everything" reuses the vectors of "text", and times only tagging. "kinds" is
"plain" with the mentions dealt into 25 kinds by their spelling, which makes 101 labels.
"""

import sys
import zlib
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import seqcrf
from bench import harness, peer
from bench.harness import CORPORA, MEDIC, SEQCRF, run_process
from seqcrf.text.document import merged

OUT = harness.OUT / "pipeline"
PEER = [sys.executable, "-m", "bench.peer"]
NCBI = CORPORA / "ncbi-disease"
TEXT = CORPORA / "text" / "biomedical"
CASES = ("plain", "text", "everything", "kinds")
KINDS = 25
SHORT_CALLS = 500


def dealt(document):
    kinds = (zlib.crc32(span.text.lower().encode()) % KINDS for span in document.spans)
    spans = [
        replace(span, label=f"K{kind}") for span, kind in zip(document.spans, kinds, strict=True)
    ]
    return replace(document, spans=spans)


def prepare(corpus, words, many_kinds):
    """The training file, held-out documents, and a file of raw text."""
    if corpus:
        documents = seqcrf.read(corpus)
        training, held_out = documents[len(documents) // 7 :], documents[: len(documents) // 7]
        lines = cycle(" ".join(document.text.split()) + "\n" for document in documents)
    else:
        training, held_out = (
            [merged(each, "Disease") for each in seqcrf.read(NCBI / f"NCBI{part}set_corpus.txt")]
            for part in ("train", "develop")
        )
        lines = peer.lines_of(TEXT / "ohsumed.txt.gz")
    if many_kinds:
        training, held_out = list(map(dealt, training)), list(map(dealt, held_out))
    seqcrf.write(training, OUT / "corpus.jsonl")
    with open(OUT / "raw.lines", "w", encoding="utf-8") as raw:
        for line in lines:
            raw.write(line)
            if (words := words - len(line.split())) <= 0:
                break
    return OUT / "corpus.jsonl", held_out, OUT / "raw.lines"


def train_everything(corpus):
    # Tagging costs the same with a POS tagger from the small dev set, which the peer trains sooner.
    seqcrf.write(seqcrf.read(CORPORA / "genia-pos" / "devel.tsv"), OUT / "pos.jsonl")
    vectors = seqcrf.load(OUT / "text.seqcrf").knowledge.clusters.spaces
    model = seqcrf.train(
        corpus, vectors=vectors, lexicons=MEDIC, pos=seqcrf.train(OUT / "pos.jsonl")
    )
    model.save(OUT / "everything.seqcrf")
    given = ["--clusters-of", OUT / "text.pickle", "--lexicon", MEDIC, "--pos", OUT / "pos.jsonl"]
    run_process(*PEER, "train", corpus, OUT / "everything.pickle", *given)


def compare(case, theirs, ours, repeats, one_thread=None, note=""):
    sides = {"peer": theirs, "ours": ours} | ({"one": one_thread} if one_thread else {})
    script, own, *one = harness.in_turns(sides, repeats).values()
    if isinstance(own.result, float):
        note = f"{script.result:.0f} and {own.result:.0f} MB"
    ratios = [f"{harness.ratio(script, side):.1f}x" for side in (own, *one)]
    times = (f"{side.median:.3g} s" for side in (script, own))
    harness.print_row(case, *times, *ratios, *[""] * (not one), note)


def in_process(case, model, script, held_out, repeats):
    texts = [document.text for document in held_out]

    def theirs():
        peer.Tagger.seen.cache_clear()
        return [script.tag(text) for text in texts]

    found = [
        replace(document, spans=[seqcrf.Span(**span) for span in spans])
        for document, spans in zip(held_out, theirs(), strict=True)
    ]
    scores = (seqcrf.evaluate(held_out, each).f1 for each in (found, model.tag_many(texts)))
    note = "F1 {:.3f} and {:.3f}".format(*scores)
    fresh = iter([seqcrf.load(OUT / f"{case}.seqcrf") for _ in range(repeats)])
    title = f"{case}: tag {len(texts)} documents"
    compare(
        f"{title}, no word met before",
        theirs,
        lambda: list(next(fresh).tag_many(texts)),
        repeats,
        note=note,
    )
    compare(
        f"{title} again",
        lambda: list(map(script.tag, texts)),
        lambda: list(model.tag_many(texts)),
        repeats,
    )
    found = (
        text[each[0].start() : each[-1].end()] for text in texts for each in peer.sentences(text)
    )
    short = list(islice(found, SHORT_CALLS))
    calls = (lambda side=side: list(map(side.tag, short)) for side in (script, model))
    compare(f"{case}: {len(short)} calls of one sentence", *calls, repeats)


def main():
    parser = harness.arguments(__doc__, CASES)
    parser.set_defaults(cases=["plain"])
    parser.add_argument("--corpus", type=Path, help="your own corpus; a seventh is held out")
    parser.add_argument("--words", type=int, default=2_000_000, help="of raw text to tag")
    options = parser.parse_args()
    OUT.mkdir(parents=True, exist_ok=True)
    run_process(*SEQCRF, "demo")  # fills the caches of compiled code
    harness.print_header("Case", "Script", "seqcrf", "Ratio", "One thread", "Script's and ours")
    for case in options.cases:
        corpus, held_out, raw = prepare(options.corpus, options.words, case == "kinds")
        ours, theirs = OUT / f"{case}.seqcrf", OUT / f"{case}.pickle"
        if case == "everything":
            train_everything(corpus)
        else:
            given = ["--text", TEXT] * (case == "text")
            own = partial(run_process, *SEQCRF, "train", corpus, "-o", ours, *given)
            script = partial(run_process, *PEER, "train", corpus, theirs, *given)
            one = None if given else partial(own, "--threads", 1)
            compare(f"{case}: train, whole process", script, own, options.repeats, one)
        in_process(case, seqcrf.load(ours), peer.load(theirs), held_out, 5)
        own = partial(run_process, *SEQCRF, "tag", ours, raw)
        script = partial(run_process, *PEER, "tag", theirs, raw)
        title = f"{case}: tag {options.words:,} words, whole process"
        compare(title, script, own, options.repeats, partial(own, "--threads", 1))


if __name__ == "__main__":
    main()
