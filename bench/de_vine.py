"""Tables 4 to 7 of De Vine et al. (2015), beside their figures for i2b2 2010.

It runs on mtsamples-ner and NCBI disease, or on your own --train and --test, such as i2b2's.
Vectors and finished fits are kept in bench/out/papers, and a second run goes on from there.
"""

import argparse
from functools import cache
from inspect import signature
from itertools import islice

from bench import papers
from bench.harness import CORPORA
from bench.papers import NCBI, say, show, three
from seqcrf import kmeans, skipgram
from seqcrf.base.files import expand, open_text
from seqcrf.base.tabulation import Figure, Table
from seqcrf.evaluation.compare import measure
from seqcrf.evaluation.embeddings import OWN_TEXT, missing, spaces_from
from seqcrf.evaluation.experiment import Experiment, System
from seqcrf.evaluation.standings import DIFFERENCE_COLUMNS
from seqcrf.features.groups import parse
from seqcrf.model.options import Options
from seqcrf.model.sources import WINDOWS, gather
from seqcrf.text.document import Document

OWN = "training set"
TEXTS = ("clinical", "biomedical", "general")
BASELINE, WORDS, SEQUENCES = "ABC", "ABCDGH", "ABCDGHJKM"  # the systems that get the 5x2 test
ALPHA = 0.05

# The paper's F1, with its large clinical corpus where vectors are used.
TABLE_4 = {"Word": 0.628, "A": 0.821, "B": 0.609, "C": 0.719, "ABC": 0.823}
TABLE_5 = {"D": 0.757, "GH": 0.766, "ABCD": 0.828, "ABCDGH": 0.831}
TABLE_6 = {"J": 0.676, "K": 0.717, "L": 0.716, "M": 0.715}
TABLE_6 |= {"ABCDGHJK": 0.832, "ABCDGHJKM": 0.832, "ABCDGHJKLM": 0.831}
WORDS_BY_TEXT = {OWN: 0.819, "clinical": 0.831, "biomedical": 0.828, "general": 0.823}
MISSING_BY_TEXT = {OWN: 890, "clinical": 196, "biomedical": 549, "general": 1152}
HELPFUL = ("clinical", "biomedical")  # by the paper's conclusion

MTSAMPLES, LEXICONS = CORPORA / "mtsamples-ner", CORPORA / "lexicons"
CASES = {
    "mtsamples-ner": {
        "train": MTSAMPLES / "train.tsv",
        "dev": MTSAMPLES / "valid.tsv",
        "test": MTSAMPLES / "test.tsv",
        "lexicons": [LEXICONS / name for name in ("doid.obo.gz", "hp.obo.gz", "drugs.txt.gz")],
    },
    "ncbi-disease": {**NCBI, "lexicons": [LEXICONS / "CTD_diseases.tsv.gz"], "merge": "Disease"},
}


def embed(text, train, options):
    if options.small and text != OWN_TEXT:
        with open_text(expand(text)[0]) as stream:
            text, train = OWN_TEXT, [Document("", line) for line in islice(stream, 300)]
    return spaces_from(text, train, papers.training(options), papers.cache())


def verdict(change, claimed):
    """Whether a claim that there is a gain, or that there is none, stands the 5x2 test."""
    test = change.t_test
    if test.difference > 0 and test.t is not None and test.t > 0 and test.p < ALPHA:
        return "holds" if claimed else "fails: a significant gain"
    if not claimed:
        return "holds: no significant gain"
    return "not shown: a gain, but not significant" if test.difference > 0 else "fails: no gain"


def vector_settings():
    """The defaults that the tagger's vectors and clusters are made with."""
    usual, clustering = skipgram.Settings(), signature(kmeans.fit).parameters
    of_vectors = (f"{n}={getattr(usual, n)}" for n in ("dim", "epochs", "grouped", "shuffled"))
    names = "seeding", "rounds", "sweeps", "tolerance", "max_iterations"
    of_clusters = (f"{name}={clustering[name].default}" for name in names)
    return (
        f"Skip-gram: windows {WINDOWS}, {', '.join(of_vectors)}; word2vec neither groups nor "
        "shuffles. A small text has a lower min_count, and a huge one a single epoch.\n\n"
        f"k-means++: {', '.join(of_clusters)}; as published, it has plain seeding, no rounds, no "
        "sweeps and no tolerance."
    )


def run(name, case, pos, options):
    train = papers.read(case["train"], options, case.get("merge"))
    test = papers.read(case["dev" if options.small else "test"], options, case.get("merge"))
    spaces = {}
    for text, path in {OWN: OWN_TEXT, **{each: vars(options)[each] for each in TEXTS}}.items():
        say(f"{name}: vectors from the {text} text")
        spaces[text] = embed(path, train, options)
    sources = gather(Options(lexicons=case["lexicons"], pos=pos))
    experiment = Experiment(train, test, sources, spaces, papers.cache(), papers.training(options))

    @cache
    def result(features, text):
        say(f"{name}: {features} {text or ''}")
        system = System(features, tuple(parse(features)), text)
        t_test = features in (BASELINE, WORDS) or (features == SEQUENCES and text in HELPFUL)
        return measure(experiment, system, None, t_test)

    def starred(features, text):
        own = result(features, text)
        change = own.against(result(BASELINE if BASELINE in features else "Word", None))
        return Figure(f"{own.scores.f1:.3f}{' *' * (change.bootstrap.p < ALPHA)}")

    print(f"\n## {name}")
    rows = []
    for features, published in TABLE_4.items():
        own = result(features, None)
        figures = published, own.scores.precision, own.scores.recall, own.scores.f1
        rows.append([features, *map(three, figures), str(own.interval)])
    columns = ("features", "published F1", "precision", "recall", "F1", "95% interval")
    show(Table("Table 4: baselines", columns, rows))

    note = f"F1. A star: it differs from {BASELINE}, or if alone from Word (bootstrap p < {ALPHA})."
    for title, table in ("Table 5: word clusters", TABLE_5), ("Table 6: sequences", TABLE_6):
        rows = [
            [features, three(published), *(starred(features, text) for text in spaces)]
            for features, published in table.items()
        ]
        if table is TABLE_5:
            rows.append([f"{WORDS}, published", None, *(three(WORDS_BY_TEXT[t]) for t in spaces)])
        show(Table(title, ("features", "published, clinical", *spaces), rows, note))

    rows = [[text, MISSING_BY_TEXT[text], *missing(own, test)] for text, own in spaces.items()]
    columns = ("text", "published", "tokens", "distinct words", "all tokens", "all distinct words")
    show(Table("Table 7: test tokens with no vector", columns, rows))

    rows = []
    for text in spaces:
        change, claimed = result(WORDS, text).against(result(BASELINE, None)), text in HELPFUL
        claim = f"word clusters {'help' if claimed else 'do not help'}"
        rows.append([claim, text, *change.cells(), verdict(change, claimed)])
    for text in HELPFUL:
        change = result(SEQUENCES, text).against(result(WORDS, text))
        rows.append(["sequence features add more", text, *change.cells(), verdict(change, True)])
    note = (
        f"{WORDS} against {BASELINE}, and {SEQUENCES} against {WORDS}. The verdict is the 5x2 "
        f"test's, at p < {ALPHA}, over the training and test sets pooled."
    )
    columns = ("the paper's conclusion", "text", *DIFFERENCE_COLUMNS, "verdict")
    show(Table("Conclusions", columns, rows, note))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    papers.add_options(parser)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--train", nargs="+", help="your own corpus, in place of --cases")
    parser.add_argument("--test", nargs="+")
    parser.add_argument("--lexicon", nargs="+", help="for group C, such as UMLS or SNOMED CT")
    for text in TEXTS:
        parser.add_argument(f"--{text}", default=CORPORA / "text" / text, help="text, or vectors")
    options = parser.parse_args()
    cases = {name: CASES[name] for name in options.cases}
    if options.train or options.test:
        if not (options.train and options.test and options.lexicon):
            parser.error("your own corpus needs --train, --test and --lexicon")
        cases = {"your corpus": {"train": options.train, "dev": options.test, "test": options.test}}
    print(papers.settings(papers.training(options)), vector_settings(), sep="\n\n")
    pos = papers.pos_tagger(options)
    for name, case in cases.items():
        run(name, case | {"lexicons": options.lexicon or case["lexicons"]}, pos, options)
    say("done")


if __name__ == "__main__":
    main()
