"""The main job on real data. Only dev sets are scored here."""

import seqcrf
from seqcrf.text.document import merged


def test_a_disease_tagger(corpora):
    folder = corpora / "ncbi-disease"
    model = seqcrf.train(folder / "NCBItrainset_corpus.txt", merge_labels="Disease")
    counts = model.history["corpus"]
    assert (counts["mentions"], counts["widened"], counts["overlapping"]) == (5145, 2, 0)
    dev = [merged(each, "Disease") for each in seqcrf.read(folder / "NCBIdevelopset_corpus.txt")]
    assert seqcrf.evaluate(dev, model.tag_many(dev)).f1 > 0.82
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
