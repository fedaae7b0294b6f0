"""Cross-validated F1 with and without each group of features. It opens no test set.

Each corpus's training and dev sets are pooled, and cut into folds in their own order.
"""

import argparse

import numpy as np

import seqcrf
from bench import harness, papers
from bench.harness import CORPORA
from seqcrf.base.settings import TAGGER_PENALTY
from seqcrf.evaluation.embeddings import spaces_from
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
    "with biomedical text": [name for name in ALL if name != "lexicons"],
    "with both": ALL,
    "both, less `embeddings`": [name for name in ALL if name != "embeddings"],
    "both, and J, K, L, M and `spelling-clusters`": [
        *ALL,
        *groups.parse("JKLM,spelling-clusters")[1:],
    ],
}


def cross_validated(documents, folds, features, sources, centres):
    fold_of, predicted = np.arange(len(documents)) * folds // len(documents), []
    for fold in range(folds):
        training = [each for each, own in zip(documents, fold_of, strict=True) if own != fold]
        held_out = [each for each, own in zip(documents, fold_of, strict=True) if own == fold]
        fitter = Fitter(
            prepare(training), features, sources, Options(), centres.setdefault(fold, {})
        )
        predicted += fitter.fit(TAGGER_PENALTY).tag_many(held_out)
    return seqcrf.evaluate(documents, predicted).f1


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    spaces = spaces_from(CORPORA / "text" / "biomedical", [], Options(), papers.cache())
    columns = []
    for pattern, parts, label, folds, lexicons in POOLS.values():
        documents, _ = read_corpus(
            "", [CORPORA / pattern.format(p) for p in parts], Options(merge_labels=label)
        )
        sources = gather(
            Options(vectors=spaces, lexicons=[CORPORA / "lexicons" / n for n in lexicons])
        )
        centres = {}
        columns.append(
            [cross_validated(documents, folds, each, sources, centres) for each in SYSTEMS.values()]
        )
    harness.print_header("Features", *POOLS, "Mean")
    for name, *scores in zip(SYSTEMS, *columns, strict=True):
        harness.print_row(name, *(f"{score:.3f}" for score in (*scores, np.mean(scores))))


if __name__ == "__main__":
    main()
