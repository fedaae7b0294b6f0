"""Test scores with default settings, each from one training on the training set.

    python -m bench.accuracy [--cases CASE...] [--given alone text pretrained] [--pretrained FILE]

`text` and `pretrained` also have the case's lexicons. `text` takes the vectors of the pretrained
file, which are what `--text` learns from the same text.
"""

import argparse

import seqcrf
from bench import harness
from bench.defaults import DRUGS, MEDIC
from bench.harness import CORPORA
from seqcrf.evaluation.bootstrap import intervals
from seqcrf.model.pretrained import Pretrained
from seqcrf.text.document import merged

NCBI = "ncbi-disease/NCBItrainset_corpus.txt", "ncbi-disease/NCBItestset_corpus.txt"
CDR = "bc5cdr/CDR_TrainingSet.PubTator.txt", "bc5cdr/CDR_TestSet.PubTator.txt"
MTSAMPLES = "mtsamples-ner/train.tsv", "mtsamples-ner/test.tsv"
# name: the training set, the test set, the label to merge into, and lexicons
CASES = {
    "ncbi": (*NCBI, "Disease", [MEDIC]),
    "ncbi-classes": (*NCBI, None, [MEDIC]),
    "bc5cdr": (*CDR, None, [MEDIC, DRUGS]),
    "mtsamples": (*MTSAMPLES, None, [MEDIC, DRUGS, "hp.obo.gz", "doid.obo.gz"]),
    "genia-pos": ("genia-pos/train.tsv", "genia-pos/test.tsv", None, []),  # only alone
}
GIVEN = "alone", "text", "pretrained"


def sources(given, lexicons, options):
    if given == "alone":
        return {}
    learnt = Pretrained.load(harness.pretrained(options))
    chosen = {"vectors": learnt.spaces} if given == "text" else {"pretrained": learnt}
    return chosen | {"lexicons": [CORPORA / "lexicons" / name for name in lexicons]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--given", nargs="+", choices=GIVEN, default=GIVEN)
    parser.add_argument("--pretrained", metavar="FILE", help="in place of making it")
    options = parser.parse_args()
    harness.print_header("Case", "Given", "Precision", "Recall", "F1", "95% interval")
    for case in options.cases:
        training, test, label, lexicons = CASES[case]
        gold = [merged(each, label) for each in seqcrf.read(CORPORA / test)]
        for given in (each for each in options.given if lexicons or each == "alone"):
            outside = sources(given, lexicons, options)
            model = seqcrf.train(CORPORA / training, merge_labels=label, **outside)
            found = list(model.tag_many(gold))
            scores, (low, high) = seqcrf.evaluate(gold, found), intervals(gold, found)["f1"]
            figures = (f"{each:.3f}" for each in (scores.precision, scores.recall, scores.f1))
            harness.print_row(case, given, *figures, f"{low:.3f} to {high:.3f}")


if __name__ == "__main__":
    main()
