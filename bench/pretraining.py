"""What pretraining costs and what it buys, on the standard biomedical and clinical text.

    python -m bench.pretraining [--cases limit cost training spacy curve] [--pretrained FILE]

`cost` and `curve` pretrain afresh; the others use FILE, or make it once. `curve` is cross-validated
as bench.defaults is. Set OPENBLAS_NUM_THREADS=1 for `spacy`, which is on one thread each.
"""

import random
import time
from contextlib import suppress
from functools import partial
from itertools import batched

import numpy as np

import seqcrf
from bench import defaults, harness, limits
from bench.harness import CORPORA, OUT, SEQCRF, TEXT, print_header, print_row, run_process
from bench.papers import NCBI
from seqcrf import language_model
from seqcrf.language_model.learner import STEPS
from seqcrf.model.pretrained import Pretrained
from seqcrf.native.workers import usable_cores
from seqcrf.text.document import merged

TRAIN = [*SEQCRF, "train", NCBI["train"], "--merge-labels", "Disease", "-o", OUT / "ncbi.seqcrf"]
SPACY_EPOCHS, LIMIT_SECONDS = 15, 20


def timed(*command):
    started = time.perf_counter()
    memory = run_process(*command)
    return time.perf_counter() - started, memory


def pretrain(path, *options):
    return timed(*SEQCRF, "pretrain", *TEXT, "-o", path, *options)


def cost(_):
    text, _ = timed(*TRAIN, *(word for each in TEXT for word in ("--text", each)))
    seconds, memory = pretrain(OUT / "pretrained.seqcrf")
    print_header("`train --text`", "`pretrain`", "Times as long", "Peak memory")
    print_row(f"{text:.0f} s", f"{seconds:.0f} s", f"{seconds / text:.1f}", f"{memory:.0f} MB")


def limit(_):
    """Only the matrix products count as work: three for each matrix, and two for the first."""
    settings, size, dim = language_model.Settings(), 50_000, 300
    text = limits.zipf(size, 20_000_000)
    vectors = limits.random.normal(0, dim**-0.5, (size, dim)).astype(np.float32)
    words = language_model.classed_words(vectors, np.bincount(text, minlength=size))
    language_model.Training(text[:10_000], words, settings).run()  # compiles
    training, started = language_model.Training(text, words, settings), time.perf_counter()

    def stop_when_timed():
        if time.perf_counter() > started + LIMIT_SECONDS:
            raise TimeoutError

    with suppress(TimeoutError):
        training.run(stop_when_timed)
    rate = training.done * STEPS / (time.perf_counter() - started)
    distinct = len(set(text[: 64 * STEPS].tolist())) / (64 * STEPS)
    units, width = settings.units, settings.width
    each = 12 * units * settings.feedback + distinct * width * (2 * dim + 9 * units)
    peak = limits.peaks()["float32"] * usable_cores()
    print_header("Tokens a second", "Multiply-adds a token", "Share of the cores' peak")
    print_row(f"{rate:,.0f}", f"{2 * each:,.0f}", f"{2 * each * rate / peak:.0%}")


def training(options):
    given = [], ["--pretrained", harness.pretrained(options)]
    sides = {i: partial(run_process, *TRAIN, *each) for i, each in enumerate(given)}
    harness.in_turns(sides, 1)  # compiles
    plain, pretrained = harness.in_turns(sides, options.repeats).values()
    print_header("NCBI, plain", "With `--pretrained`", "Times as long", "Peak memory")
    seconds = (f"{each.median:.1f} s" for each in (plain, pretrained))
    print_row(*seconds, f"{harness.ratio(pretrained, plain):.1f}", f"{pretrained.result:.0f} MB")


def spacy_tags(nlp, documents):
    found = nlp.pipe(each.text for each in documents)
    return [
        seqcrf.Document(
            each.id, each.text, [seqcrf.Span(e.start_char, e.end_char, e.label_) for e in doc.ents]
        )
        for each, doc in zip(documents, found, strict=True)
    ]


def spacy_pipeline(spaces, corpus, dev):
    """spaCy's default `ner` with these vectors, at its best epoch on `dev`. It is kept."""
    import spacy
    from spacy.training import Example
    from spacy.vectors import Vectors

    if (folder := OUT / "spacy").exists():
        return spacy.load(folder)
    spacy.util.fix_random_seed(0)
    nlp, matrix = spacy.blank("en"), np.hstack([each.matrix for each in spaces]).astype("f")
    nlp.vocab.vectors = Vectors(
        strings=nlp.vocab.strings, data=matrix, keys=spaces[0].words, attr="LOWER", name="own"
    )
    nlp.add_pipe("ner", config={"model": {"tok2vec": {"pretrained_vectors": True}}})
    examples = []
    for each in corpus:
        doc = nlp.make_doc(each.text)
        spans = (
            doc.char_span(s.start, s.end, s.label, alignment_mode="expand") for s in each.spans
        )
        doc.ents = spacy.util.filter_spans(spans)
        examples.append(Example(nlp.make_doc(each.text), doc))
    optimiser, best, kept = nlp.initialize(lambda: examples), -1, None
    for _ in range(SPACY_EPOCHS):
        random.shuffle(examples)
        for batch in batched(examples, 4, strict=False):
            nlp.update(batch, drop=0.1, sgd=optimiser)
        if (f1 := seqcrf.evaluate(dev, spacy_tags(nlp, dev)).f1) > best:
            best, kept = f1, nlp.to_bytes()
    nlp.from_bytes(kept).to_disk(folder)
    return nlp


def beside_spacy(options):
    learnt = Pretrained.load(harness.pretrained(options))
    corpus, dev, test = ([merged(d, "Disease") for d in seqcrf.read(p)] for p in NCBI.values())
    nlp, model = spacy_pipeline(learnt.spaces, corpus, dev), seqcrf.train(corpus, pretrained=learnt)
    texts = seqcrf.read(CORPORA / "bc5cdr" / "CDR_TestSet.PubTator.txt")
    taggers = {"spaCy": partial(spacy_tags, nlp), "seqcrf": lambda d: list(model.tag_many(d, 1))}
    scores = [seqcrf.evaluate(test, tag(test)).f1 for tag in taggers.values()]
    print_header(
        "Tagger", "F1 on NCBI's test set", "Words a second, new text", "The same text again"
    )
    sides = {name: partial(tag, texts) for name, tag in taggers.items()}
    first, again = (harness.in_turns(sides, repeats) for repeats in (1, options.repeats))
    words = sum(len(each.text.split()) for each in texts)
    for name, f1 in zip(taggers, scores, strict=True):
        print_row(name, f"{f1:.3f}", *(f"{words / t[name].median:,.0f}" for t in (first, again)))


def curve(options):
    print_header("Units", "Epochs", "Pretraining", "Held-out loss", *defaults.POOLS, "Mean")
    for units, epochs in (each.split("x") for each in options.sizes):
        path = OUT / f"pretrained-{units}x{epochs}.seqcrf"
        seconds, _ = pretrain(path, "--units", units, "--epochs", epochs)
        loss = Pretrained.load(path).history["losses"][-1]
        (scores,) = defaults.scores_of([defaults.SYSTEMS["both, pretrained"]], path)
        print_row(units, epochs, f"{seconds:.0f} s", f"{loss:.3f}", *scores)


CASES = {"limit": limit, "cost": cost, "training": training, "spacy": beside_spacy, "curve": curve}

if __name__ == "__main__":
    parser = harness.arguments(__doc__, CASES)
    parser.add_argument("--pretrained", metavar="FILE")
    parser.add_argument("--sizes", nargs="+", metavar="UNITSxEPOCHS", default=["128x1", "384x1"])
    arguments = parser.parse_args()
    OUT.mkdir(exist_ok=True)
    for case in arguments.cases:
        CASES[case](arguments)
