"""The verbs and functions that no other benchmark times, on a tiny, a usual and a large input.

The inputs are 1, 100 and 800 documents, by default BC5CDR's abstracts. A time is a median, after a
run on the tiny input that loads the kernels. In brackets is a peer's time over ours, where there is
one, though it may do less: seqeval is handed its tags.
"""

import gc
import shutil
import tempfile
from functools import cache, partial
from itertools import count, islice
from pathlib import Path

import numpy as np
import spacy
from seqeval.metrics import classification_report

import seqcrf
from bench import harness
from bench.harness import DRUGS, MEDIC
from seqcrf import holographic
from seqcrf.base.files import open_text
from seqcrf.embedding import Settings, Vectors, embed, read_vectors
from seqcrf.formats.dispatch.table import FORMATS
from seqcrf.lexicons import read_lexicon
from seqcrf.sequences import sequence_vectors
from seqcrf.text.tokeniser import Tokeniser

SIZES = {"tiny": 1, "usual": 100, "large": 800}  # documents
WORDS_PER_DOCUMENT = 30  # in a vector file or a lexicon of the same size
QUICK = {"max_iterations": 20}
SHORT_JOB_SECONDS, MOST_REPEATS = 0.05, 25  # a shorter job is repeated until it fills this time
POS = harness.CORPORA / "genia-pos" / "train.tsv"
NCBI = harness.CORPORA / "ncbi-disease"

corpus = []  # filled by main
_names = count()


@cache
def tagger():
    return seqcrf.train(corpus[-100:], **QUICK)


@cache
def pos_tagger():
    return seqcrf.train(POS, max_iterations=5)


def into_new(folder, write, suffix=""):
    """A job that calls write(path) with a new path each time, so that it can skip no work."""
    return lambda: write(folder / f"{next(_names)}{suffix}")


# Each case yields (job, our function), and after those any number of: a peer, its function.
def text(documents, folder):
    texts, blank = [each.text for each in documents], spacy.blank("en")
    yield "tokenise", partial(Tokeniser().split, texts), "spaCy", lambda: list(blank.pipe(texts))

    def phrase_matcher():
        matcher = spacy.matcher.PhraseMatcher(blank.vocab, attr="LOWER")
        matcher.add("drug", list(blank.tokenizer.pipe(path.read_text("utf-8").splitlines())))

    if DRUGS.exists():
        with open_text(DRUGS) as lines:
            terms = "".join(islice(lines, WORDS_PER_DOCUMENT * len(texts)))
        (path := folder / "terms.txt").write_text(terms, "utf-8")
        yield "read a lexicon", partial(read_lexicon, path), "spaCy", phrase_matcher
    if POS.exists():
        model = pos_tagger()
        yield f"tag {len(model.labels)} parts of speech", lambda: list(model.tag_many(texts))
    words = Tokeniser().split(texts).words()
    types, members = np.unique(words, return_inverse=True)
    yield "lexical vectors", partial(holographic.encode, types.tolist())
    table, bounds = holographic.encode(types.tolist()), np.arange(0, len(members) + 1, 2)
    yield "bigram vectors", partial(sequence_vectors, table, table, members[: bounds[-1]], bounds)


def random_vectors(words, dim):
    return Vectors(words, np.random.default_rng(0).normal(size=(len(words), dim)))


def vectors(documents, folder):
    words = [f"word{i}" for i in range(WORDS_PER_DOCUMENT * len(documents))]
    for dim, suffix in (300, "bin"), (50, "vec"):
        ours, path = random_vectors(words, dim), folder / f"words.{suffix}"
        ours.save(path)
        yield f"write .{suffix} vectors of {dim}", into_new(folder, ours.save, path.suffix)
        yield f"read .{suffix} vectors of {dim}", partial(read_vectors, path)
        yield f"neighbours in {dim}", partial(ours.neighbours, "word0")
    yield "inspect vectors", partial(seqcrf.inspect, path)
    seqcrf.write(documents, path := folder / "text.lines")
    yield "embed", partial(embed, path, Settings(min_count=1))


def models(documents, folder):
    model, path = seqcrf.train(documents, **QUICK), folder / "model.seqcrf"
    texts = [each.text for each in documents]
    yield "train", partial(seqcrf.train, documents, **QUICK)
    yield "save a model", partial(model.save, path)
    yield "load a model", partial(seqcrf.load, path)
    yield "inspect a model", partial(seqcrf.inspect, model)
    yield "tag, a call for each", lambda: list(map(model.tag, texts))
    (notes := folder / "notes").mkdir()
    for number, each in enumerate(texts):
        (notes / f"{number}.txt").write_text(each, "utf-8")
    yield "tag files, one for each", into_new(folder, partial(seqcrf.tag_files, model, notes))
    seqcrf.tag_files(model, notes, done := folder / "done")
    yield "skip files that are tagged", partial(seqcrf.tag_files, model, notes, done)
    few = " ".join(texts[: 1 + len(texts) // 100])
    yield "explain 1 in 100", lambda: str(seqcrf.explain(model, few))
    yield "5 best of 1 in 100", partial(model.n_best, few, 5)
    words = sorted(set(Tokeniser().split(texts[:100]).words()))
    options = {"vectors": random_vectors(words, 50), "features": "word,sentences-256,bigrams-512"}
    clustered = seqcrf.train(documents[:100], **options, **QUICK)
    yield "tag with sequence clusters", lambda: list(clustered.tag_many(texts))
    yield "list clusters", partial(seqcrf.list_clusters, clustered, documents)


def tags_of(documents, path):
    seqcrf.write(documents, path, "conll")
    blocks = path.read_text("utf-8").strip().split("\n\n")
    return [[row.split()[-1] for block in blocks for row in block.splitlines()]]


def third_of(documents):
    return corpus[: max(4, len(documents) // 3)]


def reports(documents, folder):
    predicted = list(tagger().tag_many(documents))
    tags = [tags_of(side, folder / "tags") for side in (documents, predicted)]
    peer = partial(classification_report, *tags, zero_division=0)
    yield "evaluate", partial(seqcrf.evaluate, documents, predicted), "seqeval", peer
    yield "full report", partial(seqcrf.report, documents, predicted)
    seqcrf.write(documents, path := folder / "corpus.jsonl")
    yield "inspect a corpus", partial(seqcrf.inspect, path)
    options = {"folds": 2, "t_test": False, **QUICK}
    systems = ["word", "default"]
    yield "compare on a third", partial(seqcrf.compare, third_of(documents), systems, **options)


def loop(documents, folder):
    """From lists and labelling to links, assertions and other tools."""
    model, texts = tagger(), [each.text for each in documents]
    if MEDIC.exists():
        listed = seqcrf.train(lexicons={"disease": MEDIC})
        linked = seqcrf.train(start=model, terminologies=MEDIC)
        yield "tag from a terminology alone", lambda: list(listed.tag_many(texts))
        yield "tag and link", lambda: list(linked.tag_many(texts))
    yield "tag and assert", lambda: list(model.tag_many(texts, assertion=True))
    yield "tag at a least confidence", lambda: list(model.tag_many(texts, min_confidence=0.2))
    yield "update a model", partial(seqcrf.train, documents, start=model, **QUICK)
    yield "split a third", partial(seqcrf.split, third_of(documents))
    yield "select 1 in 10", partial(seqcrf.select, model, documents, 1 + len(documents) // 10)
    for format in "csv", "xlsx", "parquet", "label-studio":
        path = folder / f"corpus{FORMATS[format].suffix}"
        yield f"write {format}", partial(seqcrf.write, documents, path, format)
        yield f"read {format}", partial(seqcrf.read, path)
    model.save(folder / "model")
    (nlp := spacy.blank("en")).add_pipe("seqcrf", config={"model": str(folder / "model")})
    yield "tag in spaCy", lambda: list(nlp.pipe(texts))


def verbs(documents, folder):
    """Whole processes."""
    model, data, table = folder / "model.seqcrf", folder / "corpus.jsonl", folder / "words.bin"
    third, items, crf = folder / "third.jsonl", folder / "items", folder / "crf"
    seqcrf.write(documents, data)
    seqcrf.write(third_of(documents), third)
    words = sorted(set(Tokeniser().split([each.text.lower() for each in documents]).words()))
    random_vectors(words, 50).save(table)
    seqcrf.train(documents[:100], vectors=table, **QUICK).save(model)
    quick = ["--max-iterations", QUICK["max_iterations"]]
    systems = ["--features", "word", "--features", "default", "--folds", 2, "--no-t-test"]
    few = " ".join(each.text for each in documents[: 1 + len(documents) // 100])
    commands = {
        "convert, to PubTator": [data, "--to", "pubtator"],
        "convert, to CoNLL": [data, "--to", "conll"],
        "train": [data, "-o", folder / "trained.seqcrf", *quick],
        "tag": [model, data],
        "tag, with assertions": [model, data, "--assertion"],
        "split, a third": [third, "-o", folder / "parts"],
        "select, 1 in 10": [model, data, "-n", 1 + len(documents) // 10],
        "evaluate": [model, data],
        "explain, 1 in 100": [model, few],
        "inspect": [data],
        "compare, on a third": [third, *systems, *quick],
        "embed": [data, "-o", folder / "learnt.bin", "--min-count", 1],
        "neighbours": [table, words[-1]],
        "clusters": [model, data],
        "export, a third": [folder / "trained.seqcrf", third, "-o", items],
        "crfsuite learn, a third": [items, "-p", "max_iterations=20", "-m", crf],
        "crfsuite tag, a third": [items, "-m", crf],
    }
    if len(documents) == SIZES["tiny"]:  # these take no input
        commands |= {"--help": [], "demo": [], "audit": []}
        if NCBI.is_dir():  # with the files there, it checks them and needs no network
            shutil.copytree(NCBI, folder / "ncbi")
            commands["fetch, already there"] = ["ncbi-disease", "-o", folder / "ncbi"]
    for job, arguments in commands.items():
        verb = job.partition(",")[0].split()
        yield f"seqcrf {job}", partial(harness.run_process, *harness.SEQCRF, *verb, *arguments)


CASES = {
    "text": text,
    "vectors": vectors,
    "models": models,
    "reports": reports,
    "loop": loop,
    "verbs": verbs,
}


def timed(sides, repeats):
    gc.freeze()  # or a sweep of all the peers' modules lands on one job or another
    times = harness.in_turns(sides, repeats)
    more = min(int(SHORT_JOB_SECONDS / sum(each.median for each in times.values())), MOST_REPEATS)
    return harness.in_turns(sides, more) if more > repeats else times


def measure(case, size, repeats):
    """Each row's name and its cell."""
    with tempfile.TemporaryDirectory() as folder:
        for job, ours, *beside in case(corpus[:size], Path(folder)):
            peers = dict(zip(beside[::2], beside[1::2], strict=True))
            times = timed({"seqcrf": ours} | peers, repeats)
            own = times["seqcrf"]
            cell = f"{1000 * own.median:,.{2 if own.median < 0.01 else 0}f} ms"
            if not peers:
                yield job, cell
            for peer in peers:
                yield f"{job}, beside {peer}", f"{cell} ({harness.ratio(times[peer], own):.1f}x)"


def main():
    parser = harness.arguments(__doc__, CASES)
    parser.add_argument("--corpus", type=Path, help="your own labelled corpus")
    options = parser.parse_args()
    if not (options.corpus or harness.CORPORA.is_dir()):
        parser.error(f"give --corpus, or set SEQCRF_CORPORA; there is no {harness.CORPORA}")
    corpus.extend(seqcrf.read(options.corpus or sorted(harness.CORPORA.glob("bc5cdr/*PubTator*"))))
    sizes = {name: min(size, len(corpus)) for name, size in SIZES.items()}
    harness.print_header("Case", *(f"{name} ({size})" for name, size in sizes.items()))
    for case in map(CASES.get, options.cases):
        list(measure(case, sizes["tiny"], 1))
        columns = [dict(measure(case, size, options.repeats)) for size in sizes.values()]
        for row in columns[0]:
            harness.print_row(row, *(column.get(row, "") for column in columns))


if __name__ == "__main__":
    main()
