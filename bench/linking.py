"""Linking: its accuracy, what it adds to tagging's time, and its size at UMLS's scale.

python -m bench.linking [--cases dev test speed scale] [--pretrained FILE] [--terms N]

`dev` learns from the training set. `test` learns from that and the dev set.
"""

import gzip
import tempfile
import time
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from statistics import median

import seqcrf
from bench import lexicons
from bench.accuracy import sources
from bench.harness import CORPORA, SEQCRF, arguments, print_header, print_row, run_process
from seqcrf.concepts.linking.identifiers import with_main_identifiers
from seqcrf.lexicons import read_lexicon
from seqcrf.text.document import merged

MEDIC, CHEMICALS = "CTD_diseases.tsv.gz", "mesh_chemicals.tsv.gz"
# name: pattern of files, its parts, the label to merge into, and each label's terminology
SETS = {
    "NCBI": (
        *("ncbi-disease/NCBI{}set_corpus.txt", ("train", "develop", "test"), "Disease"),
        {"Disease": MEDIC},
    ),
    "BC5CDR": (
        *("bc5cdr/CDR_{}Set.PubTator.txt", ("Training", "Development", "Test"), None),
        {"Disease": MEDIC, "Chemical": CHEMICALS},
    ),
}


@cache
def lexicon(name):
    return read_lexicon(CORPORA / "lexicons" / name)


def vectors(options):
    return sources("text", [], options)["vectors"]


def uncoded(documents):
    return [replace(d, spans=[replace(s, identifier=None) for s in d.spans]) for d in documents]


def accuracy(held_out, options):
    columns = ("Accuracy, gold spans", "Precision", "F1 of concepts, end to end")
    print_header("Corpus", "Label", "Identifiers learnt from", *columns)
    for name, (pattern, parts, label, names) in SETS.items():
        corpora = [seqcrf.read(CORPORA / pattern.format(each)) for each in parts[: held_out + 1]]
        training = [merged(each, label) for part in corpora[:-1] for each in part]
        own = list(map(lexicon, names.values()))
        gold = with_main_identifiers([merged(each, label) for each in corpora[-1]], own)
        tagger = seqcrf.train(training, lexicons=own, vectors=vectors(options))
        # Only the linker differs between rows, so a CRF that costs nothing carries each one.
        quick = partial(seqcrf.train, lexicons=own, features="word", max_iterations=1, threads=1)
        rows = {
            "none": quick(uncoded(training)),
            "the corpus": tagger,
            "the same, with `--min-documents 1`": quick(training, min_documents=1),
        }
        for title, linker in rows.items():
            model = replace(tagger, terminologies=linker.terminologies)
            given, found = (
                seqcrf.evaluate(gold, model.tag_many(uncoded(gold), 1, keep_spans=keep)).links
                for keep in (True, False)
            )
            for each in names:
                links = given["mentions"][each]
                scores = links.recall, links.precision, found["concepts"][each].f1
                print_row(name, each, title, *(f"{score:.3f}" for score in scores))


def cpu_seconds(model, texts, **options):
    started = time.process_time()
    for _ in model.tag_many(texts, 1, **options):
        pass
    return time.process_time() - started


def speed(options):
    """On one thread, as CPU time. A copy of a model has met no word and no mention."""
    columns = ("Tagging", "With links, over that", "And assertions", "The same, on a second pass")
    print_header("Model", "Text", "Words", *columns)
    for corpus, label, text in [
        ("ncbi-disease/NCBItrainset_corpus.txt", "Disease", "biomedical/ohsumed"),
        ("mtsamples-ner/train.tsv", None, "clinical/mtsamples"),
    ]:
        given = {"lexicons": lexicon(MEDIC), "vectors": vectors(options), "merge_labels": label}
        model = seqcrf.train(CORPORA / corpus, **given, threads=1)
        with gzip.open(CORPORA / "text" / f"{text}.txt.gz", "rt") as lines:
            texts = list(islice(lines, 6000))
        cpu_seconds(model, texts[:20], assertion=True)
        turns = []
        for _ in range(options.repeats):
            plain, full = replace(model, terminologies=()), replace(model)
            first, second = (cpu_seconds(plain, texts) for _ in range(2))
            linked = cpu_seconds(replace(model), texts)
            both, again = (cpu_seconds(full, texts, assertion=True) for _ in range(2))
            turns.append((first, linked / first, both / first, again / second))
        seconds, *ratios = map(median, zip(*turns, strict=True))
        words = f"{sum(len(each.split()) for each in texts):,}"
        print_row(
            Path(corpus).parent, text, words, f"{seconds:.2f} s", *map("{:.2f}".format, ratios)
        )


def scale(options):
    texts = lexicons.abstracts()
    with tempfile.TemporaryDirectory() as name:
        terms, path, text = (Path(name, each) for each in ("terms.tsv", "m.seqcrf", "a.lines"))
        lexicons.generate(terms, options.terms, texts)
        text.write_text("".join(texts[:1000]), "utf-8")
        given = {"merge_labels": "Disease", "terminologies": {"Disease": terms}, "threads": 1}
        seqcrf.train(lexicons.NCBI, **given).save(path)
        started = time.process_time()
        model = seqcrf.load(path)
        loading, first = time.process_time() - started, cpu_seconds(model, texts[:20])
        memory = run_process(*SEQCRF, "tag", path, text, "--threads", 1)
        print_header("Terms", "File", "Load", "Index, at the first link", "Peak memory of `tag`")
        size = f"{path.stat().st_size / 1e6:.0f} MB"
        print_row(
            f"{options.terms:,}", size, f"{loading:.2f} s", f"{first:.1f} s", f"{memory:.0f} MB"
        )


CASES = {"dev": partial(accuracy, 1), "test": partial(accuracy, 2), "speed": speed, "scale": scale}

if __name__ == "__main__":
    parser = arguments(__doc__, CASES)
    parser.add_argument("--pretrained", metavar="FILE", help="for its vectors")
    parser.add_argument("--terms", type=int, default=3_000_000)
    options = parser.parse_args()
    for case in options.cases:
        CASES[case](options)
