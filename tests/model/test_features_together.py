"""Where one feature meets another."""

from dataclasses import replace

import pytest

import seqcrf
from seqcrf import InputError, audit
from seqcrf.features.privacy import patients_of
from seqcrf.model import tagger
from seqcrf.model.corpus import prepare
from seqcrf.model.fitting import Fitter
from seqcrf.model.options import Options
from seqcrf.model.sources import Sources


def only(label, notes, new=None):
    return [
        replace(d, spans=[replace(s, label=new or label) for s in d.spans if s.label == label])
        for d in notes
    ]


def test_a_file_that_cannot_be_tagged_costs_no_other_its_output(
    model, pos_model, tmp_path, monkeypatch
):
    (notes := tmp_path / "notes").mkdir()
    for name, text in {"a": "Chest pain.", "b": "Fever. " * 50, "c": "Cough."}.items():
        (notes / f"{name}.txt").write_text(text)
    monkeypatch.setattr(tagger, "PASSAGE_CHARACTERS", (100, 100))
    errors, out = [], tmp_path / "out"
    tally = seqcrf.tag_files(replace(model), notes, out, n_best=2, on_error=errors.append)
    assert (tally.tagged, tally.failed, "b.txt" in str(*errors)) == (2, 1, True)
    assert [len(seqcrf.read(out / f"{name}.txt.jsonl")) for name in "ac"] == [2, 2]
    with pytest.raises(InputError, match="tags every token"):
        seqcrf.tag_files(pos_model, notes, tmp_path / "none", min_confidence=0.5, on_error=print)
    assert not list((tmp_path / "none").iterdir())


def test_shared_centres_are_those_of_the_same_vectors(notes, vectors):
    other = replace(vectors, matrix=vectors.matrix[::-1], positional=True)
    sources, shared = Sources([vectors, other, vectors]), {}

    def centres(groups, shared):
        fitter = Fitter(prepare(notes[:12]), groups, sources, Options(max_iterations=1), shared)
        return fitter.fit(fitter.usual_penalty).knowledge.clusters.centres["words2/128"].tolist()

    centres(["clusters"], shared)
    assert centres(["clusters", "positional"], shared) == centres(["clusters", "positional"], {})


def test_the_same_notes_marked_for_a_new_label_are_an_update(model, notes):
    updated = seqcrf.train(only("test", notes[:40], "scan"), start=model, max_iterations=3)
    assert updated.labels == sorted([*model.labels, "scan"])


def test_an_empty_vocabulary_must_be_given_again_too(notes, resources, tmp_path):
    (tmp_path / "none").write_text("")
    model = seqcrf.train(notes, lexicons=resources / "terms.tsv", vocabulary=tmp_path / "none")
    with pytest.raises(InputError, match="give --vocabulary again"):
        seqcrf.train(notes[:9], start=model)


def test_an_update_links_the_labels_that_were_linked(notes, resources):
    terms = {"terminologies": {"problem": resources / "terms.tsv"}, "max_iterations": 3}
    model, later = seqcrf.train(notes[:40], **terms), only("treatment", notes[40:])
    for given in {}, terms:
        (terminology,) = seqcrf.train(later, start=model, **given).terminologies
        assert [label for label, groups in terminology.fits.items() if groups] == ["problem"]


@pytest.mark.parametrize("name", ["notes.csv", "notes.jsonl"])
def test_patients_count_even_if_their_column_gives_the_ids(name, tmp_path):
    rows = [f"P{i // 2},Note {i}" for i in range(24)]
    records = [f'{{"patient_id": "P{i // 2}", "text": "Note {i}"}}' for i in range(24)]
    (tmp_path / name).write_text(
        "\n".join(["patient_id,text", *rows] if "csv" in name else records)
    )
    documents = seqcrf.read(tmp_path / name, id_column="patient_id")
    assert documents[3].id == "P1" and patients_of(documents).max() == 11


def test_kept_spans_of_a_merged_label_get_learnt_attributes(model, notes):
    asserted = list(model.tag_many(notes, keep_spans=True, assertion=True))
    merged = seqcrf.train(asserted, merge_labels="X", features="word", max_iterations=1)
    assert all("negated" in span.attributes for span in merged.tag(notes[0], keep_spans=True).spans)


def test_a_model_with_a_list_of_a_new_label_is_inspected_and_audited(rich_model, tmp_path):
    (tmp_path / "terms.txt").write_text(
        "\n".join(rich_model.knowledge.clusters.spaces[0].words[3:])
    )
    listing = seqcrf.train(start=rich_model, lexicons={"listed": tmp_path / "terms.txt"})
    assert "listed" in str(seqcrf.inspect(listing))
    assert all(finding.passed for finding in audit.run(listing))
