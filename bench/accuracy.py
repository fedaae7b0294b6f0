"""Test scores, each from one `seqcrf train` command. Two also train on the dev set."""

import argparse
import shlex

import seqcrf
from bench import harness
from bench.harness import CORPORA
from seqcrf.evaluation.bootstrap import intervals
from seqcrf.text.document import merged

NCBI = "ncbi-disease/NCBItrainset_corpus.txt", "ncbi-disease/NCBItestset_corpus.txt"
CDR = "bc5cdr/CDR_TrainingSet.PubTator.txt", "bc5cdr/CDR_TestSet.PubTator.txt"
MTSAMPLES = "mtsamples-ner/train.tsv", "mtsamples-ner/test.tsv"
ONE = "--merge-labels Disease"
TEXT = "--text text/biomedical"
MEDIC, DRUGS, HPO, DOID = (
    f"--lexicon lexicons/{name}.gz"
    for name in ("CTD_diseases.tsv", "drugs.txt", "hp.obo", "doid.obo")
)
CLINICAL = f"--text text/clinical {TEXT} {MEDIC} {DRUGS} {HPO} {DOID}"
CASES = {
    "ncbi": (*NCBI, ONE),
    "ncbi-classes": (*NCBI, ""),
    "bc5cdr": (*CDR, ""),
    "mtsamples": (*MTSAMPLES, ""),
    "genia-pos": ("genia-pos/train.tsv", "genia-pos/test.tsv", ""),
    "ncbi-text": (*NCBI, f"{ONE} {TEXT}"),
    "ncbi-all": (*NCBI, f"{ONE} {TEXT} {MEDIC}"),
    "ncbi-classes-all": (*NCBI, f"{TEXT} {MEDIC}"),
    "bc5cdr-all": (*CDR, f"{TEXT} {MEDIC} {DRUGS}"),
    "mtsamples-all": (*MTSAMPLES, CLINICAL),
    "ncbi-all-with-dev": (*NCBI, f"ncbi-disease/NCBIdevelopset_corpus.txt {ONE} {TEXT} {MEDIC}"),
    "mtsamples-all-with-dev": (*MTSAMPLES, f"mtsamples-ner/valid.tsv {CLINICAL}"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    harness.OUT.mkdir(exist_ok=True)
    harness.print_header("Case", "Options", "Precision", "Recall", "F1", "95% interval")
    for case in parser.parse_args().cases:
        training, test, options = CASES[case]
        words = [CORPORA / word if "/" in word else word for word in shlex.split(options)]
        path = harness.OUT / f"{case}.seqcrf"
        harness.run_process(*harness.SEQCRF, "train", CORPORA / training, *words, "-o", path)
        model = seqcrf.load(path)
        gold = [merged(each, model.merge_labels) for each in seqcrf.read(CORPORA / test)]
        found = list(model.tag_many(gold))
        scores, (low, high) = seqcrf.evaluate(gold, found), intervals(gold, found)["f1"]
        figures = (f"{each:.3f}" for each in (scores.precision, scores.recall, scores.f1))
        harness.print_row(
            case, f"`{options}`" * bool(options), *figures, f"{low:.3f} to {high:.3f}"
        )


if __name__ == "__main__":
    main()
