"""`start`: updating a model, and going on from a checkpoint."""

from dataclasses import replace

import pytest

import seqcrf
from seqcrf import Document, InputError, Span
from seqcrf.model import checkpoint, options

TOWNS = [
    "Leeds",
    "Oslo",
    "Perth",
    "Lyon",
    "Cork",
    "Graz",
    "Turin",
    "Porto",
    "Malmo",
    "Ghent",
    "Bern",
    "Split",
]


def in_towns(towns):
    texts = [(f"She lives in {town} and has hypertension.", town) for town in towns]
    return [Document(town, text, [Span(13, 13 + len(town), "place")]) for text, town in texts]


def f1(model, gold):
    tagged = list(model.tag_many(gold))
    for each in tagged:
        each.spans = [span for span in each.spans if span.label != "place"]
    return seqcrf.evaluate(gold, tagged).f1


def interrupted(monkeypatch, path, *documents, **keywords):
    note, calls = checkpoint.Checkpoint.__call__, []

    def interrupt(self, latest):
        note(self, latest)
        calls.append(1)
        if len(calls) == 4:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint, "WORTH_KEEPING", 0)
        patch.setattr(checkpoint.Checkpoint, "__call__", interrupt)
        seqcrf.train(*documents, checkpoint=path, **keywords)
    return seqcrf.load(path)


def test_an_update_learns_a_new_label_and_keeps_the_old(model, notes):
    updated = seqcrf.train(in_towns(TOWNS), start=model)
    assert updated.labels == sorted([*model.labels, "place"])
    found = updated.tag("She lives in Bath and has hypertension.").spans
    assert [(span.text, span.label) for span in found] == [
        ("Bath", "place"),
        ("hypertension", "problem"),
    ]
    assert f1(updated, notes[40:]) >= f1(model, notes[40:]) - 0.015
    assert set(model.weights.strings) <= set(updated.weights.strings)
    assert "leeds" not in updated.weights.strings


def test_an_update_that_may_not_move_is_the_old_model(full_model, notes):
    held = seqcrf.train(notes[40:], start=full_model, c2=1e12)
    for old, new in zip(full_model.tag_many(notes), held.tag_many(notes), strict=True):
        assert [s.confidence for s in new.spans] == pytest.approx([s.confidence for s in old.spans])


def test_on_its_own_corpus_a_run_goes_on(full_model, notes):
    again = seqcrf.train(notes[:40], start=full_model)
    assert again.plan == full_model.plan
    assert again.history["losses"][0] == pytest.approx(full_model.history["losses"][-1], rel=1e-3)


@pytest.mark.parametrize("updating", [False, True])
def test_a_checkpoint_reaches_the_uninterrupted_optimum(
    model, notes, tmp_path, monkeypatch, updating
):
    monkeypatch.setattr(options, "TAGGER_STOPPING", seqcrf.crf.Stopping())
    given = {"start": model} if updating else {"merge_labels": "X", "min_documents": 2}
    corpus = [*notes[40:], *in_towns(TOWNS)]
    kept = interrupted(monkeypatch, tmp_path / "kept", corpus, c2=0.5, **given)
    assert (kept.history["stopped"], len(kept.history["losses"])) == ("interrupted", 5)
    resumed, whole = seqcrf.train(corpus, start=kept), seqcrf.train(corpus, c2=0.5, **given)
    assert resumed.history["losses"][0] < whole.history["losses"][0]
    assert resumed.history["losses"][-1] == pytest.approx(whole.history["losses"][-1], rel=1e-4)
    assert resumed.weights.values == pytest.approx(whole.weights.values, abs=0.02)
    assert (resumed.labels, resumed.origin) == (whole.labels, None)


def test_what_an_update_cannot_do_is_refused(model, notes, word_classes):
    with pytest.raises(InputError, match="brings its own features"):
        seqcrf.train(notes, start=model, features="A")
    with pytest.raises(InputError, match="cannot be merged"):
        seqcrf.train(notes, start=model, merge_labels="X")
    with pytest.raises(InputError, match="the other plain tags"):
        seqcrf.train(word_classes, start=model)


def test_an_update_merges_only_the_labels_that_were_merged_before(notes):
    def relabelled(old, new):
        return [
            replace(d, spans=[replace(s, label=new) if s.label == old else s for s in d.spans])
            for d in notes[:12]
        ]

    model, new = seqcrf.train(notes[12:], merge_labels="X"), relabelled("test", "place")
    assert seqcrf.train(notes[:12], start=model).labels == ["X"]
    assert seqcrf.train(new, start=model).labels == ["X", "place"]
    assert seqcrf.train(new, start=model, merge_labels="X").labels == ["X"]
    del model.history["merged"]  # as in format 1
    with pytest.raises(InputError, match="give --merge-labels X"):
        seqcrf.train(new, start=model)
