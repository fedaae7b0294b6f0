"""The main job on real data. Only dev sets are scored here."""

from dataclasses import replace

import seqcrf
from seqcrf.text.document import merged


def f1(model, gold):
    return seqcrf.evaluate(gold, model.tag_many(gold)).f1


def test_a_disease_tagger(corpora):
    folder = corpora / "ncbi-disease"
    model = seqcrf.train(folder / "NCBItrainset_corpus.txt", merge_labels="Disease")
    counts = model.history["corpus"]
    assert (counts["mentions"], counts["widened"], counts["overlapping"]) == (5145, 2, 0)
    dev = [merged(each, "Disease") for each in seqcrf.read(folder / "NCBIdevelopset_corpus.txt")]
    usual = f1(model, dev)
    assert usual > 0.82
    for recase in str.lower, str.upper:
        assert f1(model, [replace(each, text=recase(each.text)) for each in dev]) > usual - 0.02
    others = seqcrf.read(corpora / "bc5cdr" / "CDR_TrainingSet.PubTator.txt")[:110]
    updated, alone = (seqcrf.train(others[:10], start=start) for start in (model, None))
    assert f1(updated, others[10:]) > max(f1(model, others[10:]), f1(alone, others[10:]))
    diseases = [
        replace(d, spans=[s for s in d.spans if s.label == "Disease"])
        for d in updated.tag_many(dev)
    ]
    assert seqcrf.evaluate(dev, diseases).f1 > usual - 0.015
    spans = model.tag("A family with cystic fibrosis (CF).").spans
    assert [span.text for span in spans] == ["cystic fibrosis", "CF"]


def test_a_lexicon_helps_on_clinical_text(corpora):
    folder, lexicon = corpora / "mtsamples-ner", corpora / "lexicons" / "CTD_diseases.tsv.gz"
    dev = seqcrf.read(folder / "valid.tsv")
    models = (seqcrf.train(folder / "train.tsv", lexicons=each) for each in (None, lexicon))
    plain, informed = (seqcrf.evaluate(dev, model.tag_many(dev)).f1 for model in models)
    assert informed > plain > 0.5


def test_parts_of_speech(corpora):
    sentences = seqcrf.read(corpora / "genia-pos" / "devel.tsv")
    model = seqcrf.train(sentences[:1500], max_iterations=40)
    assert seqcrf.evaluate(sentences[1500:], model.tag_many(sentences[1500:])).accuracy > 0.96
    assert "NF-kappa" in [span.text for span in model.tag("NF-kappa B was activated.").spans]
