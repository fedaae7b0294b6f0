import random

import numpy as np
import pytest

import seqcrf
from seqcrf import Document, InputError, Span
from seqcrf.base import archive

PROBLEMS = ["fever", "cough", "rash", "pain", "nausea"]
FILLERS = ["today", "again", "overnight", "here", "since", "then", "at", "home", "after", "lunch"]
OPENINGS = {
    "She has": {"negated": "no"},
    "She has severe": {"negated": "no", "severity": "high"},
    "She denies": {"negated": "yes"},
    "She shrugs off": {"negated": "yes"},  # no rule knows this
}


def corpus(openings, count=60):
    chance, documents = random.Random(0), []
    for number in range(count):
        opening, problem = chance.choice(list(openings)), chance.choice(PROBLEMS)
        text = f"{opening} {problem} {' '.join(chance.sample(FILLERS, 3))}. Took aspirin."
        start, drug = len(opening) + 1, text.index("aspirin")
        spans = [
            Span(start, start + len(problem), "problem", problem, attributes=openings[opening]),
            Span(drug, drug + 7, "drug", "aspirin"),
        ]
        documents.append(Document(str(number), text, spans))
    return documents


@pytest.fixture(scope="module")
def learnt():
    return seqcrf.train(corpus(OPENINGS), threads=1)


@pytest.fixture
def attributes(marked):
    def attributes(model, text, **options):
        return model.tag(marked(text), keep_spans=True, **options).spans[0].attributes

    return attributes


def test_tagging_gives_a_corpus_s_attributes_to_the_labels_that_had_them(learnt):
    for opening, expected in OPENINGS.items():
        problem, drug = learnt.tag(f"{opening} cough after lunch. Took aspirin.").spans
        assert (problem.attributes, drug.attributes) == (expected, None)


def test_the_rules_carry_over_to_cues_that_the_corpus_lacks(attributes):
    model = seqcrf.train(corpus({k: OPENINGS[k] for k in ("She has", "She denies")}), threads=1)
    assert attributes(model, "«Gout» was ruled out.") == {"negated": "yes"}
    assert attributes(model, "«Gout» was found.") == {"negated": "no"}


def test_what_is_learnt_takes_precedence_over_the_rules(learnt, attributes):
    found = attributes(learnt, "FHx: She shrugs off «rash» today.", assertion=True)
    assert (found["negated"], found["experiencer"]) == ("yes", "other")


def test_an_attribute_that_is_only_marked_where_it_holds_can_overrule_a_cue(attributes):
    marks = {"She denies": {"negated": "yes"}, "She has": None, "No worse": None}
    model = seqcrf.train(corpus(marks), threads=1)
    assert attributes(model, "No worse «pain» today.") is None
    assert attributes(model, "No worse «pain» today.", assertion=True)["negated"] == "no"


def test_documents_that_were_not_annotated_for_an_attribute_teach_nothing_about_it(attributes):
    documents = corpus(OPENINGS, 150)
    for document in documents[40:]:
        document.spans[0].attributes = None
    assert attributes(seqcrf.train(documents, threads=1), "She has «rash».") == {"negated": "no"}


def test_a_saved_model_keeps_them_and_checks_them(learnt, tmp_path):
    learnt.save(path := tmp_path / "m")
    text = "She has severe pain today."
    assert seqcrf.load(path).tag(text) == learnt.tag(text)
    tree = archive.read(path)
    part = tree["span_attributes"]["attributes"][0]
    for weights in part["weights"][1:], part["weights"] * np.nan:
        part["weights"] = weights
        archive.write(tree, path)
        with pytest.raises(InputError, match="an array"):
            seqcrf.load(path)


def test_an_update_keeps_them_and_learns_more(learnt, attributes):
    plain = seqcrf.train(corpus({"He has": None}, 20), start=learnt, threads=1)
    more = {"He has mild": {"severity": "low"}, "He has": None}
    wider = seqcrf.train(corpus(more, 40), start=learnt, threads=1)
    for model in plain, wider:
        for opening in "She has severe", "She shrugs off":
            assert attributes(model, f"{opening} «rash» today.") == OPENINGS[opening]
    assert attributes(wider, "He has mild «rash» today.")["severity"] == "low"


def test_rare_words_and_values_stay_out_of_the_file(tmp_path):
    documents = corpus(OPENINGS)
    for number, document in enumerate(documents):
        span = document.spans[0]
        span.attributes = span.attributes | {"comment": f"quuxnote{number}"}
    secret = Span(9, 14, "problem", "fever", attributes={"negated": "quuxvalue"})
    documents += [Document(f"s{n}", "Quuxname fever today.", [secret]) for n in range(5)]
    model = seqcrf.train(documents, threads=1)
    model.save(tmp_path / "m")
    assert b"quux" not in (tmp_path / "m").read_bytes().lower()
    assert [each.name for each in model.classifier.attributes] == ["negated", "severity"]
    listed = str(seqcrf.inspect(tmp_path / "m", strings=True))
    assert all(string in listed for string in [*model.classifier.strings, "severity", "high"])


def test_a_vocabulary_holds_for_their_features(learnt, tmp_path):
    (tmp_path / "words.txt").write_text("she has denies")
    model = seqcrf.train(corpus(OPENINGS), vocabulary=tmp_path / "words.txt", threads=1)
    assert "shrugs" in learnt.classifier.words()
    assert model.classifier.words() - {"."} == {"she", "has", "denies"}


def test_an_attribute_with_one_value_is_left_to_the_rules():
    documents = corpus({"She has": {"negated": "no"}}, 20)
    assert seqcrf.train(documents, threads=1).classifier is None


def test_the_input_s_own_value_gives_way(learnt):
    (document,) = corpus({"She has": {"negated": "yes", "severity": "high", "side": "left"}}, 1)
    found = learnt.tag(document, keep_spans=True).spans[0].attributes
    assert found == {"negated": "no", "side": "left"} != document.spans[0].attributes
