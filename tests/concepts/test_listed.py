import pytest

import seqcrf
from seqcrf import InputError

DRUGS = "term,id\nmetformin,RX:1\naspirin,RX:2\nzorvastatin,RX:3\n"
PROBLEMS = """term,id,synonyms
multiple sclerosis,P:1,MS
cystic fibrosis,P:2,
fibrosis,P:3,
COPD,P:4,
aspirin allergy,P:5,
"""


@pytest.fixture(scope="module")
def lists(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    (folder / "rx.csv").write_text(DRUGS)
    (folder / "dx.csv").write_text(PROBLEMS)
    return {"drug": folder / "rx.csv", "problem": folder / "dx.csv"}


@pytest.fixture(scope="module")
def listed(lists, tmp_path_factory):
    path = tmp_path_factory.mktemp("listed") / "model.seqcrf"
    seqcrf.train(lexicons=lists).save(path)
    return seqcrf.load(path)


def found(model, text):
    return [(span.text, span.label, span.identifier) for span in model.tag(text).spans]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("", []),
        ("Nothing here.", []),
        ("Metformin aspirin", [("Metformin", "drug", "RX:1"), ("aspirin", "drug", "RX:2")]),
        ("An aspirin allergy.", [("aspirin allergy", "problem", "P:5")]),
        ("She has MS.", [("MS", "problem", "P:1")]),
        ("By mass spectrometry (MS). MS is fast.", []),
        (
            "Cystic fibrosis (CF) is rare. CF is inherited.",
            [(text, "problem", "P:2") for text in ("Cystic fibrosis", "CF", "CF")],
        ),
        ("Chronic obstructive pulmonary disease (COPD).", [("COPD", "problem", "P:4")]),
    ],
)
def test_lists_alone_make_a_tagger(listed, text, wanted):
    assert found(listed, text) == wanted


def test_a_definition_holds_only_in_its_document(listed):
    _, second = listed.tag_many(["Cystic fibrosis (CF).", "CF is here."])
    assert second.spans == []


def test_with_no_label_each_group_is_one(resources):
    model = seqcrf.train(lexicons=resources / "terms.tsv")
    assert model.labels == ["disorder", "anatomy", "drug"]
    assert found(model, "Chest pain; a clear chest.") == [
        ("Chest pain", "disorder", "X:3"),
        ("chest", "anatomy", "X:4"),
    ]


def test_a_trained_model_reports_each_listed_term(model, lists, notes):
    text = "She has a fever. Zorvastatin aspirin metformin."
    both = seqcrf.train(start=model, lexicons={"treatment": lists["drug"]})
    assert found(both, text) == [
        ("a fever", "problem", None),
        ("Zorvastatin", "treatment", "RX:3"),
        ("aspirin", "treatment", "RX:2"),
        ("metformin", "treatment", "RX:1"),
    ]
    added = seqcrf.train(start=model, lexicons={"drug": lists["drug"]})
    assert [each for each in found(added, text) if each[1] != "drug"] == found(model, text)
    updated = seqcrf.train(notes[40:42], start=added, max_iterations=2)
    assert updated.coding.kinds == model.coding.kinds
    assert ("Zorvastatin", "drug", "RX:3") in found(updated, text)


def test_with_a_corpus_the_lists_become_features(listed, notes):
    trained = seqcrf.train(notes[:5], start=listed, max_iterations=2)
    assert [each.name for each in trained.knowledge.lexicons] == ["drug", "problem"]


def test_nothing_to_learn_from_is_refused(lists):
    with pytest.raises(InputError, match="--lexicon LABEL=FILE"):
        seqcrf.train()
    with pytest.raises(InputError, match="need a labelled corpus"):
        seqcrf.train(lexicons=lists, text="notes.txt")


def test_every_verb_takes_a_model_of_lists(run, lists, tmp_path):
    model, text = tmp_path / "lists.seqcrf", "She takes aspirin."
    run("train", *(f"--lexicon={label}={path}" for label, path in lists.items()), "-o", model)
    assert '"identifier": "RX:2"' in run("tag", model, "--assertion", input=text)
    assert "RX:2" in run("tag", model, "--n-best", 2, input=text)
    assert "problem" in run("evaluate", model, "test.jsonl", "--full")
    assert "aspirin" in run("inspect", model, "--strings")
    assert "drug" in run("inspect", model, "--html", tmp_path / "model.html") + run(
        "inspect", model
    )
    assert "a listed term" in run("explain", model, text, "--html", tmp_path / "why.html")
    run("export", model, "test.jsonl", "-o", tmp_path / "features.txt")


def test_inspect_shows_how_a_lexicon_was_read(lists, tmp_path):
    facts = seqcrf.inspect(lists["problem"]).to_dict()["lexicon"]
    assert facts["layout"] == "term from term, identifier from id, synonyms from synonyms"
    assert (facts["concepts"], facts["acronyms"]) == (5, 2)
    (plain := tmp_path / "plain.txt").write_text("aspirin\nwarfarin\n")
    (notes := tmp_path / "notes.csv").write_text("id,text\n1,She has a fever.\n")
    assert [seqcrf.inspect(each).kind for each in (plain, notes)] == ["corpus", "corpus"]
    assert seqcrf.inspect(plain, lexicon=True).to_dict()["groups"][0]["forms"] == 2
