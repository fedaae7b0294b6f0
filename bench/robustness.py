"""What letter case costs, and what updating a model keeps and gains. It opens no test set."""

import argparse
from dataclasses import replace

import seqcrf
from bench import harness
from bench.harness import CORPORA, ROOT
from seqcrf.text.document import merged

FILES = {
    "NCBI disease": ("ncbi-disease/NCBI{}set_corpus.txt", "train", "develop"),
    "BC5CDR": ("bc5cdr/CDR_{}Set.PubTator.txt", "Training", "Development"),
    "mtsamples-ner": ("mtsamples-ner/{}.tsv", "train", "valid"),
}


def f1(model, gold):
    """For the labels that the gold documents mark."""
    labels = {span.label for each in gold for span in each.spans}
    found = model.tag_many(gold)
    own = [replace(each, spans=[s for s in each.spans if s.label in labels]) for each in found]
    return f"{seqcrf.evaluate(gold, own).f1:.3f}"


def only(documents, label, new_label):
    own = (replace(d, spans=[s for s in d.spans if s.label == label]) for d in documents)
    return [merged(each, new_label) for each in own]


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    corpora = {
        name: [seqcrf.read(CORPORA / pattern.format(part)) for part in parts]
        for name, (pattern, *parts) in FILES.items()
    }
    ncbi, cdr, mtsamples = corpora.values()
    ncbi[:] = ([merged(each, "Disease") for each in part] for part in ncbi)
    models = {name: seqcrf.train(training) for name, (training, _) in corpora.items()}

    harness.print_header("Corpus", "As typed", "Lower case", "Capitals")
    for name, (_, dev) in corpora.items():
        texts = (
            [replace(d, text=case(d.text)) for d in dev] for case in (str, str.lower, str.upper)
        )
        harness.print_row(name, *(f1(models[name], each) for each in texts))

    notes = seqcrf.read(ROOT / "data" / "notes.jsonl")
    problems = only(notes, "problem", "Disease")
    updates = [
        ("mtsamples-ner", "its own dev set", mtsamples[1][:20], mtsamples[1][20:]),
        ("mtsamples-ner", "the demo's notes", notes[:10], notes[10:]),
        (
            "mtsamples-ner",
            "NCBI disease",
            *(only(each, "Disease", "problem") for each in (ncbi[0][:10], ncbi[1])),
        ),
        ("NCBI disease", "BC5CDR", cdr[0][:10], cdr[1]),
        ("NCBI disease", "the demo's problems", problems[:10], problems[10:]),
        ("BC5CDR", "NCBI disease", ncbi[0][:10], ncbi[1]),
    ]
    harness.print_header(
        "Model", "New documents", "Old corpus: before", "after", "New corpus: before", "after",
        "New documents alone",
    )  # fmt: skip
    for name, source, new, new_dev in updates:
        old, old_dev = models[name], new_dev if source == "its own dev set" else corpora[name][1]
        both = old, seqcrf.train(new, start=old)
        scores = (f1(model, dev) for dev in (old_dev, new_dev) for model in both)
        harness.print_row(name, source, *scores, f1(seqcrf.train(new), new_dev))


if __name__ == "__main__":
    main()
