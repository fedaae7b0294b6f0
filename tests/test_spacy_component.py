import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

import seqcrf

spacy = pytest.importorskip("spacy")

TEXT = "She was given aspirin. She denies chest pain."


@pytest.fixture(scope="module")
def pipeline(full_model, tmp_path_factory):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    EntryPoint("seqcrf", project["entry-points"]["spacy_factories"]["seqcrf"], "").load()
    full_model.save(path := tmp_path_factory.mktemp("spacy") / "model.seqcrf")

    def pipeline(patterns=(), **config):
        nlp = spacy.blank("en")
        if patterns:
            nlp.add_pipe("entity_ruler").add_patterns(list(patterns))
        nlp.add_pipe("seqcrf", config={"model": str(path), **config})
        return nlp

    return pipeline


def facts(doc):
    return [(e.text, e.label_, e.kb_id_, e._.confidence, e._.attributes) for e in doc.ents]


def test_entities_have_the_model_s_links_and_attributes(pipeline, full_model):
    nlp, spans = pipeline(assertion=True), full_model.tag(TEXT, assertion=True).spans
    expected = [(s.text, s.label, s.identifier or "", s.confidence, s.attributes) for s in spans]
    assert facts(nlp(TEXT)) == expected
    assert (expected[-1][2], expected[-1][4]["negated"]) == ("X:3", "yes")
    assert [facts(each) for each in nlp.pipe([TEXT, "", TEXT])] == [expected, [], expected]


def test_earlier_entities_stay(pipeline):
    doc = pipeline([{"label": "PART", "pattern": "chest"}])(TEXT)
    assert [each.text for each in doc.ents] == ["aspirin", "chest"]
    assert [each.text for each in doc.spans["seqcrf"]] == ["aspirin", "chest pain"]


def test_earlier_entities_can_be_asserted(pipeline):
    nlp = pipeline([{"label": "PART", "pattern": "chest"}], assertion=True, keep_spans=True)
    assert [(e.text, e._.attributes["negated"]) for e in nlp(TEXT).ents] == [("chest", "yes")]


def test_a_saved_pipeline_holds_its_model_and_cues(pipeline, model, tmp_path):
    model.save(path := tmp_path / "own.seqcrf")
    (cues := tmp_path / "own.txt").write_text("[n = 0; default]\n[n = 1; forward]\ndenies")
    nlp = pipeline(model=str(path), cues=str(cues))
    nlp.to_disk(tmp_path / "nlp")
    path.unlink()
    cues.unlink()
    found = facts(spacy.load(tmp_path / "nlp")(TEXT))
    assert found == facts(nlp(TEXT)) and found[-1][-1] == {"n": "1"}


def test_the_same_words_may_have_two_labels(pipeline, full_model, tmp_path):
    (tmp_path / "rx.csv").write_text("term,id\naspirin,RX:1\n")
    seqcrf.train(start=full_model, lexicons={"drug": tmp_path / "rx.csv"}).save(tmp_path / "m")
    nlp = pipeline(model=str(tmp_path / "m"))
    doc = spacy.tokens.Doc(nlp.vocab).from_bytes(nlp(TEXT).to_bytes())
    found = {each.label_: each._.identifier for each in doc.spans["seqcrf"]}
    assert found == {"treatment": "X:5", "drug": "RX:1", "problem": "X:3"}


def test_a_least_confidence_is_passed_on(pipeline):
    assert not pipeline(min_confidence=1.0)(TEXT).ents
