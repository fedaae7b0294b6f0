"""The verbs and functions that no other benchmark times, on a tiny, a usual and a large input.

The inputs are 1, 100 and 800 of BC5CDR's abstracts. A time is the median of the repeats, after a
run on the tiny input that loads the kernels. A peer stands beside each job that has one, though it
may do less: conllu and bioc only parse, and seqeval is handed its tags.
"""

import gc
import json
import tempfile
from functools import cache, partial
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import escape

import bioc
import conllu
import numpy as np
import spacy
from bioc import biocjson, pubtator
from gensim.models import KeyedVectors
from seqeval.metrics import classification_report

import seqcrf
from bench import harness
from seqcrf import formats, holographic
from seqcrf.embedding import Vectors, read_vectors
from seqcrf.files import open_text
from seqcrf.lexicons import read_lexicon
from seqcrf.sequences import sequence_vectors
from seqcrf.text.tokeniser import Tokeniser

SIZES = {"tiny": 1, "usual": 100, "large": 800}  # documents
WORDS_PER_DOCUMENT = 30  # in a vector file or a lexicon of the same size
QUICK = {"max_iterations": 20}


@cache
def corpus():
    return seqcrf.read(sorted((harness.CORPORA / "bc5cdr").glob("*PubTator*")))


@cache
def tagger():
    return seqcrf.train(corpus()[-100:], **QUICK)


@cache
def pos_tagger():
    return seqcrf.train(harness.CORPORA / "genia-pos" / "train.tsv", max_iterations=5)


def parsed(load, path):
    with open(path, encoding="utf-8") as stream:
        return load(stream)


def dumped(dump, value, path):
    with open(path, "w", encoding="utf-8") as stream:
        dump(value, stream)


def conllu_dump(sentences, stream):
    stream.writelines(each.serialize() for each in sentences)


PARSERS = {  # format: the peer, its reader, and its writer
    "jsonl": ("json", lambda stream: list(map(json.loads, stream)), None),
    "pubtator": ("bioc", pubtator.load, None),
    "bioc": ("bioc", bioc.load, bioc.dump),
    "bioc-json": ("bioc", biocjson.load, biocjson.dump),
    "conllu": ("conllu", lambda stream: list(conllu.parse_incr(stream)), conllu_dump),
}


# Each case yields (job, our function), or (job, our function, peer, its function).
def readers_and_writers(documents, folder):
    for name in formats.WRITABLE:
        write = partial(seqcrf.write, documents, path := folder / name, name)
        peer, load, dump = PARSERS.get(name, (None, None, None))
        if dump:
            write()
            yield (
                f"write {name}",
                write,
                peer,
                partial(dumped, dump, parsed(load, path), folder / "p"),
            )
        else:
            yield f"write {name}", write
        if name in formats.READABLE:
            beside = (peer, partial(parsed, load, path)) if peer else ()
            yield f"read {name}", partial(seqcrf.read, path, name), *beside
    article = (
        "<PubmedArticle><MedlineCitation><PMID>{}</PMID><Article><ArticleTitle>Title</ArticleTitle>"
        "<Abstract><AbstractText>{}</AbstractText></Abstract></Article></MedlineCitation>"
        "</PubmedArticle>"
    )
    body = "".join(article.format(each.id, escape(each.text)) for each in documents)
    (path := folder / "pubmed.xml").write_text(f"<PubmedArticleSet>{body}</PubmedArticleSet>")
    yield "read pubmed", partial(seqcrf.read, path)


def text(documents, folder):
    texts, blank = [each.text for each in documents], spacy.blank("en")
    yield "tokenise", partial(Tokeniser().split, texts), "spaCy", lambda: list(blank.pipe(texts))
    with open_text(harness.CORPORA / "lexicons" / "drugs.txt.gz") as lines:
        terms = "".join(islice(lines, WORDS_PER_DOCUMENT * len(texts)))
    (path := folder / "terms.txt").write_text(terms, "utf-8")

    def phrase_matcher():
        matcher = spacy.matcher.PhraseMatcher(blank.vocab, attr="LOWER")
        matcher.add("drug", list(blank.tokenizer.pipe(path.read_text("utf-8").splitlines())))

    yield "read a lexicon", partial(read_lexicon, path), "spaCy", phrase_matcher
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
        ours, peer, binary = random_vectors(words, dim), KeyedVectors(dim), suffix == "bin"
        peer.add_vectors(words, ours.matrix)
        path, job = folder / f"words.{suffix}", f".{suffix} vectors of {dim}"
        save = partial(peer.save_word2vec_format, str(folder / "peer"), binary=binary)
        load = partial(KeyedVectors.load_word2vec_format, str(path), binary=binary)
        yield f"write {job}", partial(ours.save, path), "gensim", save
        yield f"read {job}", partial(read_vectors, path), "gensim", load
        nearest = partial(ours.neighbours, "word0"), partial(peer.most_similar, "word0")
        yield f"neighbours in {dim}", nearest[0], "gensim", nearest[1]


def models(documents, folder):
    model, path = seqcrf.train(documents, **QUICK), folder / "model.seqcrf"
    texts = [each.text for each in documents]
    yield "save a model", partial(model.save, path)
    yield "load a model", partial(seqcrf.load, path)
    yield "inspect a model", partial(seqcrf.inspect, model)
    yield "tag, a call for each", lambda: list(map(model.tag, texts))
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


def reports(documents, folder):
    predicted = list(tagger().tag_many(documents))
    tags = [tags_of(side, folder / "tags") for side in (documents, predicted)]
    peer = partial(classification_report, *tags, zero_division=0)
    yield "evaluate", partial(seqcrf.evaluate, documents, predicted), "seqeval", peer
    yield "full report", partial(seqcrf.report, documents, predicted)
    seqcrf.write(documents, path := folder / "corpus.jsonl")
    yield "inspect a corpus", partial(seqcrf.inspect, path)
    some = corpus()[: max(4, len(documents) // 3)]
    options = {"folds": 2, "t_test": False, **QUICK}
    yield "compare on a third", partial(seqcrf.compare, some, ["word", "default"], **options)


def verbs(documents, folder):
    """Whole processes. Sizes matter to them as to the functions above, so only start-up is new."""
    if len(documents) != SIZES["usual"]:
        return
    model, data, table = folder / "model.seqcrf", folder / "corpus.jsonl", folder / "words.bin"
    seqcrf.write(documents, data)
    space = random_vectors(sorted(set(documents[0].text.lower().split())), 50)
    space.save(table)
    seqcrf.train(documents, vectors=space, **QUICK).save(model)
    for verb, *arguments in (
        ["--help"],
        ["demo"],
        ["convert", data, "--to", "conll"],
        ["tag", model, data],
        ["evaluate", model, data],
        ["explain", model, "Aspirin caused asthma."],
        ["inspect", model],
        ["clusters", model],
        ["neighbours", table, space.words[-1]],
        ["export", model, data, "-o", folder / "data"],
        ["crfsuite", "learn", folder / "data", "-p", "max_iterations=20", "-m", folder / "crf"],
        ["audit"],
    ):
        yield f"seqcrf {verb}", partial(harness.run_process, *harness.SEQCRF, verb, *arguments)


CASES = {
    "formats": readers_and_writers,
    "text": text,
    "vectors": vectors,
    "models": models,
    "reports": reports,
    "verbs": verbs,
}


def measure(case, size, repeats):
    """Each job's name, its peer and its cell."""
    with tempfile.TemporaryDirectory() as folder:
        for job, ours, *beside in case(corpus()[:size], Path(folder)):
            sides = {"seqcrf": ours} | dict([beside] if beside else [])
            gc.freeze()  # or a sweep of all the peers' modules lands on one job or another
            own, *peers = harness.in_turns(sides, repeats).values()
            ratios = "".join(f" ({harness.ratio(peer, own):.1f}x)" for peer in peers)
            yield (job, beside[0] if beside else ""), f"{1000 * own.median:,.1f} ms{ratios}"


def main():
    parser = harness.arguments(__doc__, CASES)
    parser.set_defaults(repeats=1)
    options = parser.parse_args()
    if not harness.CORPORA.is_dir():
        parser.error(f"this needs the corpora in {harness.CORPORA}; set SEQCRF_CORPORA")
    harness.print_header("Case", "Peer", *(f"{name} (peer over seqcrf)" for name in SIZES))
    for case in map(CASES.get, options.cases):
        list(measure(case, SIZES["tiny"], 1))
        columns = [dict(measure(case, size, options.repeats)) for size in SIZES.values()]
        for row in columns[1]:
            harness.print_row(*row, *(column.get(row, "") for column in columns))


if __name__ == "__main__":
    main()
