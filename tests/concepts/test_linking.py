import pickle

import pytest

import seqcrf
from seqcrf import Document, InputError, Span
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.lexicons.source import EXACT, MAIN, RELATED
from seqcrf.model.contents import strings_of

CONCEPTS = {
    "X:1": "Asthma",
    "X:2": "Breast cancer|breast neoplasm",
    "X:3": "Ovarian cancer|ovarian neoplasm",
    "X:4": "Myotonic dystrophy|DM",
    "X:5": "Diabetes mellitus",
    "X:6": "Hepatitis B",
    "X:7": "Anemia, Hemolytic",
    "X:8": "Pneumonia",
    "X:9": "Salivary adenoma|PSA",
    "X:10": "Thrombocytopenia",
    "X:11": "Kidney failure|renal failure",
    "X:12": "Kidney stone",
    **{f"X:2{n}": f"Type {n} diabetes mellitus" for n in (1, 2, 3)},
}


def lexicon(concepts=CONCEPTS, more=()):
    terms = [
        (name, "", code, EXACT if at else MAIN)
        for code, names in concepts.items()
        for at, name in enumerate(names.split("|"))
    ]
    return Lexicon.from_terms("diseases", [*terms, *more])


def marked(text, label="problem", code=None, id="1"):
    """A document whose mentions stand in square brackets."""
    plain, spans = "", []
    for at, part in enumerate(text.replace("]", "[").split("[")):
        if at % 2:
            spans.append(Span(len(plain), len(plain) + len(part), label, part, identifier=code))
        plain += part
    return Document(id, plain, spans)


def codes(model, text, label="problem"):
    return [span.identifier for span in model.tag(marked(text, label), keep_spans=True).spans]


@pytest.fixture(scope="module")
def linked(model):
    return seqcrf.train(start=model, terminologies={"problem": lexicon()})


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("[her asthma] and [a severe pneumonia]", ["X:1", "X:8"]),
        ("[her asthma is worse], [lobar pneumonia]", ["X:1", "X:8"]),
        ("[diabetes], [pre-diabetes]", ["X:5", None]),
        ("[breast and ovarian cancer]", ["X:2|X:3"]),
        ("[haemolytic anaemias], [cancer of the breast]", ["X:7", "X:2"]),
        ("[thrombocytopaenia] or [thrombocytopenai]", ["X:10", "X:10"]),
        ("[renal stones]", ["X:12"]),
        ("[hepatitis C], [a broken leg], [kidney]", [None, None, None]),
        ("History of [DM].", [None]),
        ("[Diabetes mellitus] ([DM]) is common. [DM] grows.", ["X:5"] * 3),
        ("She has [myotonic dystrophy]. Her [DM] is worse.", ["X:4", "X:4"]),
        ("She has [diabetes mellitus]. Her [DM] is worse.", ["X:5", "X:5"]),
        ("A diastolic murmur ([DM]) was heard.", [None]),
    ],
)
def test_a_mention_gets_its_concept_or_none(linked, text, wanted):
    assert codes(linked, text) == wanted


def test_a_link_has_a_name_and_its_own_confidence(linked):
    exact, near = linked.tag(marked("[asthma], [renal stones]"), keep_spans=True).spans
    assert (exact.name, near.name) == ("Asthma", "Kidney stone")
    assert 1 > exact.link_confidence > near.link_confidence > 0.5


def test_an_exact_synonym_beats_a_related_one(model):
    more = [("joint swelling", "", "X:1", RELATED), ("joint swelling", "", "X:8", EXACT)]
    linked = seqcrf.train(start=model, terminologies={"problem": lexicon(more=more)})
    assert codes(linked, "[joint swelling]") == ["X:8"]


def test_a_label_takes_codes_only_from_groups_that_fit(notes, model):
    problems = {s.text.lower() for note in notes[:20] for s in note.spans if s.label == "problem"}
    terms = lexicon({each: each for each in sorted(problems | {"asthma"})})
    trained = seqcrf.train(notes[:20], lexicons=terms, max_iterations=3)
    probed = seqcrf.train(start=model, terminologies=terms)
    for each in trained, probed:
        assert codes(each, "[asthma]") != [None] == codes(each, "[asthma]", "test")


def test_links_do_not_depend_on_the_batch(linked):
    notes = list(map(marked, ["[DM]", "[myotonic dystrophy] or [DM]", "[DM], [mild asthmas]"]))
    alone = [pickle.loads(pickle.dumps(linked)).tag(note, keep_spans=True).spans for note in notes]
    together = [each.spans for each in linked.tag_many(notes, 2, keep_spans=True)]
    flat = [
        [(s.identifier, s.link_confidence) for own in side for s in own]
        for side in (alone, together)
    ]
    assert [pytest.approx(each) for each in flat[0]] == flat[1]
    assert any(code for code, _ in flat[0])


@pytest.fixture(scope="module")
def taught():
    words = "red green blue grey pink brown black white tall short wide thin".split()  # noqa: SIM905
    documents = [marked(f"The {word} man has [sugar].", code="5", id=word) for word in words]
    documents.append(marked("She has [Quimby's wheeze].", code="X:1"))
    return seqcrf.train(documents, lexicons=lexicon(), max_iterations=3)


def test_common_mentions_are_remembered_and_rare_ones_are_not(taught, tmp_path):
    taught.save(tmp_path / "model")
    loaded = seqcrf.load(tmp_path / "model")
    assert codes(loaded, "[sugar], [Quimby's wheeze]") == ["X:5", None]
    assert ("terminologies mentions", "sugar") in set(strings_of(loaded))
    assert b"quimby" not in (tmp_path / "model").read_bytes().lower()


def test_a_new_release_keeps_what_was_learnt_and_another_terminology_does_not(taught):
    release = lexicon({"X:0": "Gout"} | CONCEPTS)
    renewed = seqcrf.train(start=taught, terminologies={"problem": release})
    assert codes(renewed, "[sugar], [gout]") == ["X:5", "X:0"]
    other = seqcrf.train(start=taught, terminologies={"problem": lexicon({"Y:5": "Gout"})})
    assert codes(other, "[sugar], [gout], [asthma]") == [None, "Y:5", None]
    assert other.weights is taught.weights


def test_an_update_keeps_the_links(taught):
    updated = seqcrf.train([marked("He has [gout] now.")], start=taught, max_iterations=2)
    assert codes(updated, "[sugar], [asthma]") == ["X:5", "X:1"]


def test_a_terminology_that_cannot_serve_is_refused(model):
    with pytest.raises(InputError, match="no label 'disease'"):
        seqcrf.train(start=model, terminologies={"disease": lexicon()})
    with pytest.raises(InputError, match="no identifiers"):
        seqcrf.train(start=model, terminologies=lexicon({"": "asthma"}))
