import json

import numpy as np
import pytest

import seqcrf
from seqcrf import Document, InputError, Span
from seqcrf.evaluation.folds import deal
from seqcrf.evaluation.grouping import copies, groups


def note(number, **fields):
    text = f"At visit {number} she has gout."
    return Document(
        str(number),
        text,
        [Span(len(text) - 5, len(text) - 1, "D", "gout")],
        meta={"fields": fields},
    )


def ids(documents):
    return [each.id for each in documents]


def test_every_document_is_in_one_set_in_its_order(notes):
    sets = seqcrf.split(notes, dev=0.2)
    assert list(map(len, sets)) == [35, 10, 5]
    assert sorted(ids(sets.train + sets.dev + sets.test)) == ids(notes)
    assert all(ids(each) == sorted(ids(each)) for each in sets)
    assert sets == seqcrf.split(notes, dev=0.2) != seqcrf.split(notes, dev=0.2, seed=1)
    assert list(map(len, seqcrf.split(notes, dev=0))) == [45, 0, 5]


def test_copies_are_found_whatever_their_case_spacing_or_last_lines(notes):
    texts = [each.text for each in notes]
    texts += [
        texts[0].upper(),
        " " + texts[1].replace("\n", "\r\n"),
        texts[2] + " Seen again. Well.",
    ]
    texts += [texts[3][:40], "", " "]
    found = copies([Document("", text) for text in texts])
    assert found.tolist() == [*range(50), 0, 1, 2, 50, 51, 51]


def test_a_template_does_not_make_notes_copies(notes):
    form = " ".join(each.text for each in notes[:3])
    filled = [Document("", f"{form}\n\nBed {number}.") for number in range(30)]
    assert len(set(copies(filled))) == 30


@pytest.mark.parametrize("column", ["patient_id", "Subject ID", "MRN"])
def test_a_patients_notes_stay_together_with_no_option(column):
    documents = [note(number, **{column: number % 20}) for number in range(100)]
    for seed in range(5):
        sets = seqcrf.split(documents, seed=seed)
        assert list(map(len, sets)) == [80, 10, 10]
        assert sum(len({int(each.id) % 20 for each in own}) for own in sets) == 20
    assert (deal(documents, 4).reshape(5, 20) == deal(documents, 4)[:20]).all()


def test_patients_and_copies_chain_however_files_spell_them():
    documents = [note(1, Ward="a7"), note(2, ward="A7 "), note(2, ward=3.0), note(3, ward="3")]
    assert groups([*documents, note(4, ward="b")], "ward").tolist() == [0, 0, 0, 0, 1]
    assert groups([note(1, mrn=""), note(2, mrn=None), note(3)]).tolist() == [0, 1, 2]


def test_zeros_do_not_part_a_patient_and_blanks_are_pointed_out(caplog):
    documents = [note(at, mrn=mrn) for at, mrn in enumerate(["007", 7, 0, "00", "", ""])]
    assert groups(documents).tolist() == [0, 0, 1, 1, 2, 3]
    seqcrf.split(documents)
    assert "2 documents with no 'mrn'" in caplog.text


def test_a_large_group_is_trained_on_and_no_set_is_empty():
    sizes = np.repeat([0, 1, 2], [30, 9, 9])
    documents = [note(number, mrn=int(each)) for number, each in enumerate(sizes)]
    for seed in range(5):
        assert list(map(len, seqcrf.split(documents, seed=seed))) == [30, 9, 9]
    assert list(map(len, seqcrf.split(documents[29:40:5], dev=0.5, test=0.49))) == [1, 1, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "wart"}, "choose from id, ward, mrn"),
        ({"by": "ward"}, "1 of 4 documents, such as '3', have no 'ward'"),
        ({}, "they are 2"),
        ({"dev": 0.5, "test": 0.5}, "less than 1"),
        ({"dev": float("nan")}, "less than 1"),
    ],
)
def test_what_cannot_be_split_is_refused(options, message):
    documents = [
        note(number, ward=("a", "b", "c", "")[number], mrn=number % 2) for number in range(4)
    ]
    with pytest.raises(InputError, match=message):
        seqcrf.split(documents, **options)


def test_texts_that_nobody_annotated_are_left_out(notes, caplog):
    sets = seqcrf.split([*notes, Document("new", "Gout.", annotated=False)])
    assert sum(map(len, sets)) == 50 and "Left out: 1 of 51" in caplog.text


@pytest.mark.parametrize(("format", "name"), [("jsonl", "test.jsonl"), ("brat", "test")])
def test_the_verb_never_replaces_or_mixes_with_another_split(run, tmp_path, notes, format, name):
    command = "split", "train.jsonl", "-o", tmp_path / "sets", "--to", format
    for _ in range(2):
        run(*command)
    assert "choose a new folder" in run(*command, "--seed", 1, status=1)
    assert "choose a new folder" in run(*command, "--dev", 0, status=1)
    assert seqcrf.read(tmp_path / "sets" / name) == seqcrf.split(notes[:30]).test
    assert len(list((tmp_path / "sets").iterdir())) == 3


def test_the_verb_groups_by_a_column_of_a_table(run, tmp_path):
    seqcrf.write([note(number, ward=number % 5) for number in range(20)], tmp_path / "in.csv")
    run("split", tmp_path / "in.csv", "-o", tmp_path, "--by", "Ward")
    rows = list(map(json.loads, (tmp_path / "dev.jsonl").read_text().splitlines()))
    assert len(rows) == 4 and len({row["ward"] for row in rows}) == 1
