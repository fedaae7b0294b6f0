"""Cross-validated F1 with and without each group of features. It opens no test set.

Each corpus's training and dev sets are pooled, and cut into folds in their own order. The
vectors are those in the pretrained file, which are what `--text` learns from the same text.
"""

import argparse

import numpy as np

import seqcrf
from bench import harness
from bench.harness import CORPORA
from seqcrf.features import groups
from seqcrf.model.corpus import prepare
from seqcrf.model.fitting import Fitter
from seqcrf.model.options import Options
from seqcrf.model.sources import gather
from seqcrf.model.training import read_corpus

MEDIC, DRUGS = "CTD_diseases.tsv.gz", "drugs.txt.gz"
# name: pattern of files, its parts, the label to merge into, folds, lexicons
POOLS = {
    "NCBI": ("ncbi-disease/NCBI{}set_corpus.txt", ("train", "develop"), "Disease", 3, [MEDIC]),
    "BC5CDR": (
        "bc5cdr/CDR_{}Set.PubTator.txt",
        ("Training", "Development"),
        None,
        2,
        [MEDIC, DRUGS],
    ),
    "mtsamples-ner": (
        *("mtsamples-ner/{}.tsv", ("train", "valid"), None, 5),
        [MEDIC, DRUGS, "hp.obo.gz", "doid.obo.gz"],
    ),
}
PLAIN = groups.choose(None, vectors=False, lexicons=False, pos=False)
ALL = groups.choose(None, vectors=True, lexicons=True, pos=False)
SYSTEMS = {
    "no outside data": PLAIN,
    "less `consistency`": [name for name in PLAIN if name != "consistency"],
    "less `abbreviations` too": [n for n in PLAIN if n not in ("consistency", "abbreviations")],
    "with lexicons": [*PLAIN, "lexicons"],
    "with text": [name for name in ALL if name != "lexicons"],
    "with both": ALL,
    "both, and `guesses`": [*ALL, "guesses"],
    "both, less `positional`": [name for name in ALL if name != "positional"],
    "both, less `embeddings`": [name for name in ALL if name != "embeddings"],
    "both, and J, K, L, M and `spelling-clusters`": [
        *ALL,
        *groups.parse("JKLM,spelling-clusters")[1:],
    ],
    "both, pretrained": [*ALL, "states"],
}


def cross_validated(documents, folds, features, sources, centres):
    fold_of, predicted = np.arange(len(documents)) * folds // len(documents), []
    for fold in range(folds):
        training = [each for each, own in zip(documents, fold_of, strict=True) if own != fold]
        held_out = [each for each, own in zip(documents, fold_of, strict=True) if own == fold]
        fitter = Fitter(
            prepare(training), features, sources, Options(), centres.setdefault(fold, {})
        )
        predicted += fitter.fit(fitter.usual_penalty).tag_many(held_out)
    return seqcrf.evaluate(documents, predicted).f1


def scores_of(systems, pretrained):
    """For each list of features, its F1 on each corpus and their mean, as text."""
    columns = []
    for pattern, parts, label, folds, lexicons in POOLS.values():
        paths = [CORPORA / pattern.format(part) for part in parts]
        documents, _ = read_corpus("", paths, Options(merge_labels=label))
        lexicons = [CORPORA / "lexicons" / name for name in lexicons]
        sources, centres = (
            gather(Options(pretrained=pretrained, lexicons=lexicons)),
            {},
        )
        columns.append([cross_validated(documents, folds, s, sources, centres) for s in systems])
    return [[f"{x:.3f}" for x in (*row, np.mean(row))] for row in zip(*columns, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pretrained", metavar="FILE", help="in place of making it")
    parser.add_argument("--systems", nargs="+", choices=list(SYSTEMS), default=list(SYSTEMS))
    options = parser.parse_args()
    rows = scores_of([SYSTEMS[each] for each in options.systems], harness.pretrained(options))
    harness.print_header("Features", *POOLS, "Mean")
    for name, row in zip(options.systems, rows, strict=True):
        harness.print_row(name, *row)


if __name__ == "__main__":
    main()
