"""Assertions on gold spans, beside negspacy and medspaCy, and what they add to tagging.

    python -m bench.assertion [--cases peers learnt tagging] [--sets negex-dev e3c-en-train]

A peer that is not installed is left out. Times are CPU times on one thread, from texts and offsets
to verdicts, after one run that fills each side's cache of words.
"""

import gzip
import statistics
import time
from importlib.metadata import version
from importlib.util import find_spec

import seqcrf
from bench import harness

SETS = "negex-dev", "e3c-en-train", "e3c-en-test"
COLUMNS = {
    "negated": ("negated", "yes"),
    "uncertain": ("uncertain", "yes"),
    "historical": ("temporality", "historical"),
    "hypothetical": ("temporality", "hypothetical"),
    "other": ("experiencer", "other"),
}
FOLDS = 6


def read(name):
    return seqcrf.read(harness.CORPORA / "assertion" / f"{name}.jsonl")


def spans_of(documents):
    return [span for document in documents for span in document.spans]


def verdicts_of(documents):
    spans = spans_of(documents)
    return {
        column: [(span.attributes or {}).get(name) == value for span in spans]
        for column, (name, value) in COLUMNS.items()
    }


def bare(documents):
    return [
        seqcrf.Document(
            d.id, d.text, [seqcrf.Span(s.start, s.end, s.label, s.text) for s in d.spans]
        )
        for d in documents
    ]


def f1_cells(gold, found):
    def f1(column):
        if column not in found or not any(gold[column]):
            return ""
        right = sum(a and b for a, b in zip(gold[column], found[column], strict=True))
        return f"{2 * right / (sum(gold[column]) + sum(found[column])):.3f}"

    return list(map(f1, COLUMNS))


def spacy_peer(component, documents):
    """A function that runs it, and gives each gold span's entity, or None if it has none."""
    import spacy

    nlp = spacy.blank("en")
    sentences, assertions = nlp.add_pipe("sentencizer"), nlp.add_pipe(component)

    def run():
        entities = []
        for document in documents:
            doc = sentences(nlp.make_doc(document.text))
            own = [
                doc.char_span(s.start, s.end, "X", alignment_mode="expand") for s in document.spans
            ]
            doc.ents = spacy.util.filter_spans(own)
            assertions(doc)
            entities += own
        return entities

    return run


def peers(documents):
    """For each, a function to time, and one that reads its result."""
    found = {}
    if find_spec("negspacy"):
        import negspacy.negation  # noqa: F401  (it registers the component)

        found[f"negspacy {version('negspacy')}"] = (
            spacy_peer("negex", documents),
            lambda entities: {"negated": [each._.negex for each in entities]},
        )
    if find_spec("medspacy"):
        import medspacy.context  # noqa: F401

        flags = {c: f"is_{'family' if c == 'other' else c}" for c in COLUMNS}
        found[f"medspaCy {version('medspacy')}"] = (
            spacy_peer("medspacy_context", documents),
            lambda entities: {c: [e._.get(flag) for e in entities] for c, flag in flags.items()},
        )
    return found


def cpu_times(sides, repeats):
    results = {name: run() for name, run in sides.items()}
    seconds = {name: [] for name in sides}
    for _ in range(repeats):
        for name, run in sides.items():
            started = time.process_time()
            run()
            seconds[name].append(time.process_time() - started)
    return {name: harness.Timing(seconds[name], results[name]) for name in sides}


def against_peers(model, arguments):
    harness.print_header("Set", "Rules", *COLUMNS, "Mentions a second", "Ratio")
    for name in arguments.sets:
        gold = read(name)
        given = bare(gold)

        def ours(given=given):
            return list(model.tag_many(given, threads=1, assertion=True, keep_spans=True))

        sides = {"seqcrf": (ours, verdicts_of), **peers(given)}
        timings = cpu_times({side: run for side, (run, _) in sides.items()}, arguments.repeats)
        for side, timing in timings.items():
            scores = f1_cells(verdicts_of(gold), sides[side][1](timing.result))
            speed = len(spans_of(gold)) / timing.median
            ratio = f"{harness.ratio(timing, timings['seqcrf']):.1f}x" if side != "seqcrf" else ""
            harness.print_row(name, side, *scores, f"{speed:,.0f}", ratio)


def learnt(_, arguments):
    def judged(training, held_out):
        model = seqcrf.train(training, features="word", max_iterations=1, threads=1)
        return list(model.tag_many(bare(held_out), threads=1, keep_spans=True))

    harness.print_header("Learnt from", "Scored on", *COLUMNS)
    for name in arguments.sets:
        gold = read(name)
        if name == "e3c-en-test":
            row, found = ("e3c-en-train", name), judged(read("e3c-en-train"), gold)
        else:  # the kit's ids are REPORT-SENTENCE, and a report stays in one fold
            reports = sorted({each.id.split("-")[0] for each in gold})
            folds = [
                [each for each in gold if each.id.split("-")[0] in reports[fold::FOLDS]]
                for fold in range(FOLDS)
            ]
            row, gold, found = (name, f"{FOLDS} folds"), [d for fold in folds for d in fold], []
            for fold in folds:
                found += judged([d for other in folds if other is not fold for d in other], fold)
        harness.print_row(*row, *f1_cells(verdicts_of(gold), verdicts_of(found)))


def tagging(model, arguments):
    with gzip.open(harness.CORPORA / "text/clinical/mtsamples.txt.gz", "rt", encoding="utf-8") as f:
        notes = f.read().splitlines()[:1000]
    sides = {
        wanted: lambda wanted=wanted: sum(
            len(each.spans) for each in model.tag_many(notes, threads=1, assertion=wanted)
        )
        for wanted in (False, True)
    }
    timings = cpu_times(sides, arguments.repeats)
    harness.print_header("Notes", "Mentions", "Plain", "With assertions", "Times as long")
    seconds = (f"{statistics.median(each.seconds):.2f} s" for each in timings.values())
    slower = harness.ratio(timings[True], timings[False])
    harness.print_row(f"{len(notes):,}", f"{timings[True].result:,}", *seconds, f"{slower:.2f}")


CASES = {"peers": against_peers, "learnt": learnt, "tagging": tagging}


def main():
    parser = harness.arguments(__doc__, CASES)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    arguments = parser.parse_args()
    model = seqcrf.train(harness.ROOT / "data" / "notes.jsonl")
    for case in arguments.cases:
        CASES[case](model, arguments)


if __name__ == "__main__":
    main()
