from dataclasses import replace

import numpy as np
import pytest

import seqcrf
from seqcrf import Document, InputError
from seqcrf.labelling import ranking, selection


def ids(documents):
    return [each.id for each in documents]


def test_unseen_notes_come_before_those_trained_on_and_are_tagged(model, notes):
    chosen = seqcrf.select(model, notes, 8)
    assert len(set(ids(chosen)) & set(ids(notes[40:]))) == 8
    assert chosen == list(model.tag_many(chosen))
    assert ids(seqcrf.select(model, notes, 3, threads=1)) == ids(chosen)[:3]


def test_the_pools_own_labels_play_no_part(rich_model, notes):
    bare = [replace(each, spans=[]) for each in notes]
    assert seqcrf.select(rich_model, notes, 5) == seqcrf.select(rich_model, bare, 5)


def test_what_one_choice_covers_is_worth_less_in_the_next(model, notes, monkeypatch):
    twins = [each for each in notes[40:] for _ in range(4)]
    varied = ranking.best(model, twins, np.arange(40), 4, 1)
    monkeypatch.setattr(ranking, "REPEAT", 1)
    alike = ranking.best(model, twins, np.arange(40), 4, 1)
    assert len({at // 4 for at in alike}) == 1 < len({at // 4 for at in varied})


def test_no_copy_is_chosen_twice_or_labelled_again(model, notes, caplog):
    later = [Document(f"{each.id}+", each.text + " Seen again.") for each in notes[40:44]]
    pool = [*notes[40:44], *later, Document("blank", " ")]
    chosen = seqcrf.select(model, pool, 5, labelled=notes[:42])
    assert sorted(each.id[:2] for each in chosen) == ["43", "44"] and "only 2" in caplog.text
    with pytest.raises(InputError, match="already labelled"):
        seqcrf.select(model, pool, 1, labelled=notes)


def test_no_note_of_a_held_out_patient_is_chosen(model, notes):
    own = [replace(d, meta={"fields": {"mrn": at % 2}}) for at, d in enumerate(notes[40:])]
    chosen = seqcrf.select(model, own, 9, held_out=own[:1])
    assert sorted(ids(chosen)) == ids(own[1::2]) and chosen[0].meta["fields"] == {"mrn": 1}
    assert (
        seqcrf.select(model, own, 9, held_out=notes[40:41]) == chosen
    )  # the pool says whose it is
    assert len(seqcrf.select(model, own, 9, labelled=own[:1])) == 9


def test_long_documents_and_large_pools_are_weighed_in_parts(model, notes, monkeypatch):
    whole = ranking._doubts(model, notes[40:])
    monkeypatch.setattr(ranking, "PASSAGE_CHARACTERS", (300, 300))
    monkeypatch.setattr(ranking, "BATCH_CHARACTERS", 1000)
    assert (ranking._doubts(model, notes[40:]).lengths == whole.lengths).all()
    monkeypatch.setattr(selection, "MOST_WEIGHED", 10)
    monkeypatch.setattr(ranking, "best", lambda _, documents, *more: range(len(documents)))
    assert len(seqcrf.select(model, notes, 1)) == 20


def test_a_model_with_no_doubts_chooses_at_random(resources, notes):
    lists = seqcrf.train(lexicons={"term": resources / "terms.tsv"})
    assert ids(notes[:5]) != sorted(ids(seqcrf.select(lists, notes, 5)))


def test_a_model_of_plain_tags_chooses_too(pos_model, word_classes):
    assert all(each.per_token for each in seqcrf.select(pos_model, word_classes, 2))


def test_a_half_annotated_brat_folder_gains_annotations_in_place(run, notes, tmp_path):
    seqcrf.write(notes[40:], tmp_path / "notes", "brat")
    for path in sorted((tmp_path / "notes").glob("*.ann"))[5:]:
        path.unlink()
    run(
        "select",
        "model.seqcrf",
        tmp_path / "notes",
        "-n",
        2,
        "--to",
        "brat",
        "-o",
        tmp_path / "notes",
    )
    found = seqcrf.read(tmp_path / "notes")
    assert found[:5] == notes[40:45] and sum(each.annotated for each in found) == 7


def test_brat_offers_all_the_models_labels(run, tmp_path):
    run(
        "select", "model.seqcrf", "-", "-n", 1, "--to", "brat", "-o", tmp_path / "next", input="Hi."
    )
    assert "problem\ntest\ntreatment\n" in (tmp_path / "next/annotation.conf").read_text()


def test_real_abstracts_are_chosen_for_their_errors(corpora):
    pool = seqcrf.read(corpora / "bc5cdr" / "CDR_TrainingSet.PubTator.txt")
    model, pool = seqcrf.train(pool[:40]), pool[40:]
    chosen = set(ids(seqcrf.select(model, pool, 40)))

    def errors_for_each_character(documents):
        scores = seqcrf.evaluate(documents, model.tag_many(documents))
        errors = scores.gold + scores.predicted - 2 * scores.correct
        return errors / sum(len(each.text) for each in documents)

    own = [each for each in pool if each.id in chosen]
    assert errors_for_each_character(own) > 1.3 * errors_for_each_character(pool)
