import hashlib

import numpy as np
import pytest

import seqcrf
from seqcrf import Document, InputError, Span
from seqcrf.embedding import Vectors
from seqcrf.model.corpus import prepare


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([], "the corpus is empty"),
        ([Document("1", " \n")], "the corpus is empty"),
        ([Document("1", "Nothing here.")], "no mentions at all"),
        ([Document("a", "Flu.", [Span(2, 9, "D")])], "document a: the mention at 2-9 lies outside"),
        ([Document("a", "Flu.", [Span(-1, 2, "D")])], "lies outside"),
        ([Document("a", "a  b", [Span(1, 2, "D")])], "no mention in the corpus covers a word"),
        ([Document("a", "a", [Span(0, 1, str(n)) for n in range(300)])], "300 kinds of label"),
    ],
)
def test_a_corpus_that_cannot_be_learnt_from_is_refused(documents, message):
    with pytest.raises(InputError, match=message):
        seqcrf.train(documents)


def test_awkward_mentions_follow_the_rule_and_are_counted():
    text = "Colon cancers hurt. St. Vitus. Dance is rare."
    spans = [Span(0, 12, "D"), Span(6, 13, "D"), Span(5, 6, "D"), Span(20, 36, "D")]
    corpus = prepare([Document("1", text, spans)])
    first, last, _ = corpus.coding.decode(corpus.gold[0])
    mentions = [" ".join(corpus.tokens.words()[a:b]) for a, b in zip(first, last, strict=True)]
    assert mentions == ["Colon cancers", "St . Vitus . Dance"]
    names = ("widened", "overlapping", "empty", "joined_sentences")
    assert [corpus.counts[name] for name in names] == [1, 1, 1, 1]


def test_one_word_is_enough_to_train_on():
    model = seqcrf.train([Document("1", "Flu", [Span(0, 3, "D")])])
    assert [span.text for span in model.tag("Flu").spans] == ["Flu"]


def test_the_same_file_comes_out_whatever_the_threads(notes, model_file, tmp_path):
    seqcrf.train(notes[:40], threads=3).save(tmp_path / "again.seqcrf")
    assert (tmp_path / "again.seqcrf").read_bytes() == model_file.read_bytes()


def test_the_history_says_how_it_was_made(notes_file):
    model = seqcrf.train(notes_file, merge_labels="X", c1=0.2, max_iterations=3)
    digest = hashlib.sha256(notes_file.read_bytes()).hexdigest()
    assert model.history["inputs"] == [{"role": "corpus", "name": "notes.jsonl", "sha256": digest}]
    assert model.history["stopped"] == "reached the iteration limit"
    assert (len(model.history["losses"]), model.history["penalty"]["c1"]) == (4, 0.2)
    assert (model.labels, model.merge_labels) == (["X"], "X")


def test_dev_chooses_the_penalty_that_is_not_given(notes):
    model = seqcrf.train(notes[:15], dev=notes[40:], c1=0)
    trials = model.history["dev"]
    assert {trial["c1"] for trial in trials} == {0}
    assert len({trial["f1"] for trial in trials}) > 1
    best = max(trials, key=lambda trial: trial["f1"])
    assert model.history["penalty"]["c2"] == best["c2"]
    assert seqcrf.evaluate(notes[40:], model.tag_many(notes[40:])).f1 == best["f1"]


def test_anyones_vectors_serve_even_if_they_know_no_training_word(notes):
    strange = Vectors(["Ωmega", "zz"], np.array([[1e30, 0, 1], [0, 0, 0]]))
    model = seqcrf.train(notes[:5], vectors=strange, features="ADGHJKLM", max_iterations=20)
    assert "hypertension" in [span.text for span in model.tag(notes[0].text + " Ωmega zz").spans]


def test_without_shared_weights_only_pairs_that_occur_have_one(notes):
    given = {"features": "word", "min_documents": 1, "max_iterations": 5}
    plain = seqcrf.train(notes[:5], shared_weights=False, **given)
    shared = seqcrf.train(notes[:5], **given)
    labels_each = [len(m.weights.values) / len(m.weights.keys) for m in (plain, shared)]
    assert labels_each[0] < 1.2 < labels_each[1]
    resumed = seqcrf.train(notes[:5], start=plain, max_iterations=2)
    assert len(resumed.weights.values) == len(plain.weights.values)


def test_text_that_no_group_uses_is_not_read(notes):
    model = seqcrf.train(notes[:3], text=__file__, features="word", max_iterations=2)
    assert [each["role"] for each in model.history["inputs"]] == ["corpus"]
