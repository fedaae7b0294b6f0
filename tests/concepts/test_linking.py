import json
import pickle
from dataclasses import astuple

import pytest

import seqcrf
from seqcrf import Document, InputError, Span, pages
from seqcrf.concepts.linking.identifiers import with_main_identifiers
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
    "X:17": "Kidney cyst|renal cyst",
    "X:13": "ALD",
    "X:14": "Albinism deafness syndrome|ALDS",
    "X:15": "AHD",
    "X:16": "Right ventricular hypertrophy",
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
        ("[her asthma is worse], [right lower lobe pneumonia]", ["X:1", "X:8"]),
        ("[cardiac asthma], [ventricular hypertrophy]", [None, None]),
        ("[ALDS]", ["X:14"]),
        ("[AHDS]", [None]),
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


def test_only_a_large_terminology_codes_a_mention_by_its_last_words(model, linked):
    others = {f"Y:{n}": f"Syndrome {n}" for n in range(1000)}
    large = seqcrf.train(start=model, terminologies={"problem": lexicon(CONCEPTS | others)})
    text = "[lobar pneumonia], [pneumonia vaccine]"
    assert (codes(large, text), codes(linked, text)) == (["X:8", None], [None, None])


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


def test_links_are_scored_by_mention_and_by_document():
    def coded(*identifiers):
        spans = [Span(at, at + 1, "d", identifier=each) for at, each in enumerate(identifiers)]
        return [Document("1", "abcdef", spans)]

    gold = coded("D1", "D1|D2", "D3", "-1", "HP:4", "D6")
    links = seqcrf.evaluate(gold, coded("MESH:D1", "MESH:D2", None, "MESH:D5", "DOID:4")).links
    assert astuple(links["mentions"]["overall"]) == (4, 4, 2)
    assert astuple(links["concepts"]["d"]) == (5, 4, 2)
    assert seqcrf.evaluate(gold, coded(None)).links == {}


def test_evaluate_maps_aliases_and_hides_the_gold_identifiers(run, tmp_path):
    terms, gold, model = (tmp_path / each for each in ("terms.csv", "gold.jsonl", "m.seqcrf"))
    terms.write_text("term,id,alt_ids\nasthma,X:1,OLD:7\n")
    documents = [marked("[asthma]", code="OLD:7"), marked("[gout]", "other", "X:2", id="2")]
    seqcrf.write(documents, gold)
    run("train", "--lexicon", f"problem={terms}", "-o", model)
    counts = json.loads(run("evaluate", model, gold, "--keep-spans", "--json"))["links"]["mentions"]
    assert [counts["overall"][each] for each in ("gold", "predicted", "correct")] == [2, 1, 1]


def test_an_explanation_gives_the_candidates_and_the_reason(model):
    both = seqcrf.train(start=model, lexicons={"problem": lexicon()})
    found = seqcrf.explain(both, "She has asthma and chest pain.")
    asthma, pain = found.spans
    (best,) = asthma.links[0].candidates
    assert (asthma.listed, pain.listed, best.identifier) == (True, False, "X:1")
    assert best.probability == pytest.approx(found.document.spans[0].link_confidence)
    assert best.score == pytest.approx(sum(best.terms.values()))
    assert "X:1 beats no code" in str(found)
    assert "No code" in pain.links[0].verdict
    assert "X:1 beats no code" in pages.page(found)
    assert json.loads(json.dumps(found.to_dict()))["spans"][0]["links"][0]["candidates"]


def test_real_corpus(corpora):
    folder = corpora / "ncbi-disease"
    model = seqcrf.train(
        folder / "NCBItrainset_corpus.txt",
        merge_labels="Disease",
        terminologies=corpora / "lexicons" / "CTD_diseases.tsv.gz",
        features="word",
        max_iterations=1,
    )
    gold = seqcrf.read(folder / "NCBIdevelopset_corpus.txt")
    gold = with_main_identifiers(gold, [model.terminologies[0].lexicon])
    links = seqcrf.evaluate(gold, model.tag_many(gold, keep_spans=True)).links
    assert links["mentions"]["overall"].recall > 0.87
    text = "[PSA], [LAD], [diabetes], [type 2 diabetes]"
    assert codes(model, text, "Disease") == [None, None, "MESH:D003920", "MESH:D003924"]
