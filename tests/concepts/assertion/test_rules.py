"""The built-in cues, on model-labelled sentences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seqcrf
from seqcrf import Document, Span
from seqcrf.concepts.assertion.cues import built_in
from seqcrf.concepts.assertion.rules import Rules
from seqcrf.concepts.given import located
from seqcrf.features.batch import Batch, Strings, WordTypes
from seqcrf.text.tokeniser import Tokeniser

DEFAULTS = {"negated": "no", "uncertain": "no", "temporality": "recent", "experiencer": "patient"}
LETTERS = {
    ("negated", "yes"): "N",
    ("uncertain", "yes"): "U",
    ("temporality", "historical"): "H",
    ("temporality", "hypothetical"): "Y",
    ("experiencer", "other"): "O",
}

# Each line has the letters of each mention, or - for none, and then the text.
CASES = r"""
-        She has «pneumonia».
N N N    Denies «fever», «chills» or «night sweats».
N -      No «fever» but has «cough».
N -      No «fever» and the «cough» is better.
N -      No «effusion», mild «cardiomegaly».
N -      Negative for «fever»; positive for «cough».
N -      Denies «nausea», reports «headache».
N N      He doesn’t have «asthma» or «eczema».
N        The scan did not show any «haemorrhage».
- N      «CT» was negative for «embolism».
- N      «Blood cultures» were negative and «HIV» was negative.
N N      «Hepatitis B» and «syphilis» were negative.
N        «Malaria» -ve.
N        -ve for «malaria».
N        «Embolism» has been definitively ruled out.
N        He was ruled out for «infarction».
N        A «murmur» is not heard.
N        She is now «pain»-free.
N        She is «pain free».
N        «No acute distress».
N N      Abdomen non-«tender», w/o «guarding».
N -      «Fever»: none. «Cough»: yes.
N -      «Fever»? No. «Cough»? Yes.
N -      [ ] «fever» [x] «cough»
N -      «Rash» (-), «itch» (+)
N -      (-) «rash» (+) «itch»
N        The «rash» has completely resolved.
-        The «rash» has not resolved.
N - N    No «pain» after «surgery», «fever» or chills.
N -      Chest film (no «effusion») showed «pneumonia».
N N      No «infection» with e.g. a virus, or «abscess».
N        No evidence of C. Difficile «colitis».
-        No change in the «mass».
-        No cause for the «anaemia» was found.
-        Not only «fever».
-        He does not deny «drinking».
-        She is not without «pain».
-        Gram-negative «sepsis».
-        CT with and without contrast found a «mass».
- -      «Migraine without aura» and «asthma».
-        «Non-small cell lung cancer».
-        He did not come because of «pain».
-        There is free air from a «perforation».
N -      no «fever». «cough» since monday.
N -      no «fever»\n«cough» since monday
N        The patient was examined and there was no clinical sign of\n«pneumonia» today.
N        There is no evidence of\n«Crohn disease».
N        Her mother denies any «fever».
N -      The patient denies any further «pain» at rest or on walking far today\n«Diabetes» is stable
N N -    Denies:\n- «fever»\n- «chills»\n«Cough» is worse
N N -    No evidence of:\r\n1. «fracture»\r\n2. «dislocation»\r\n\r\n3. «Arthritis»
N -      - no «fever»\n- «cough»
N        THE PATIENT DENIES «CHEST PAIN».
U        Possible «pneumonia».
U        «Possible pneumonia».
U        «Pneumonia» cannot be entirely ruled out.
U        «Pneumonia» is not excluded.
U        Cannot exclude «pneumonia».
- U      «Chest pain», r/o «MI».
- U      «Cough» ?«pneumonia»
U        «Pneumonia»?
U U      «Atelectasis» vs. «pneumonia».
- U      «Opacity» may represent «pneumonia».
U -      Likely «pneumonia» in the setting of «COPD».
N U      No «effusion», «pneumonia» cannot be excluded.
N        No findings suggestive of «pneumonia».
U U      The differential includes «lymphoma» and «sarcoidosis».
-        Seen in May for «gout».
H H -    H/o «stroke» and «gout», presents with «fever».
H        s/p «appendectomy».
H        «Stroke» in 2009.
H        She had «tuberculosis» ten years ago.
NH       No history of «asthma».
-        A 3-day history of «fever».
-        A 54-year-old with «fever».
-        Prior to the «fall» she was well.
Y Y      Return if «fever» or «bleeding» develops.
Y        Call for any «chest pain».
Y        Paracetamol as needed for «pain».
Y Y      The risks include, but are not limited to, «bleeding» and «infection».
Y        «DVT» prophylaxis.
O        Her mother had «breast cancer».
O        «Diabetes» in his father.
O        «Diabetes» (mother).
HO       FHx of «colon cancer».
NHO      No family history of «colon cancer».
-        His wife reports «confusion».
-        He lives with his wife and has «dementia».
O -      His father had «gout», and the patient has «asthma».
O O -    FAMILY HISTORY:\n«Diabetes».\n«Gout».\nEXAM: «rash»
O -      Family history: «diabetes».\n\nToday's film shows «pneumonia».
O -      FAMILY HISTORY: «Diabetes». CLINIC REVIEW: «Asthma».
O O      Family History\n\nCardiac: «infarction»\nOther: «gout»
H -      pmh: «gout»\nplan: treat «pneumonia»
"""


def letters(span):
    return "".join(LETTERS.get(each, "") for each in span.attributes.items()) or "-"


def test_cues_and_their_scopes(model, marked):
    lines = CASES.strip().splitlines()
    texts = [line[9:].replace(r"\n", "\n").replace(r"\r", "\r") for line in lines]
    tagged = model.tag_many(map(marked, texts), assertion=True, keep_spans=True)
    found = [" ".join(map(letters, each.spans)) for each in tagged]
    assert not {a: b for a, b in zip(lines, found, strict=True) if a[:9].strip() != b}


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("«Gout».", None),
        ("PAST MEDICAL HISTORY: «Gout».", "past medical history"),
        ("Seen today. PMHx: «gout»", "past medical history"),
        ("Assessment and Plan\n«Gout».", "assessment and plan"),
        ("## Allergies\n«Latex».", "allergies"),
        ("ROS - «cough»", "review of systems"),
        ("Well. SOCIAL HISTORY She «smokes».", "social history"),
        ("PHYSICAL EXAM: Well. ABDOMEN: «Ascites».", "physical examination"),
        ("Plan: rest.\n\nNursing notes: «rash»", "nursing notes"),
        ("Medications:\nAspirin: for «pain»", "medications"),
        ("Plan: rest.\nDenies:\n«fever»", "plan"),
        ("The plan is to treat «gout».", None),
    ],
)
def test_sections(model, marked, text, section):
    (span,) = model.tag(marked(text), assertion=True, keep_spans=True).spans
    assert span.attributes.get("section") == section


def test_every_mention_that_is_found_gets_every_attribute(model, notes):
    plain, asserted = (list(model.tag_many(notes, assertion=wanted)) for wanted in (False, True))
    assert [[(s.start, s.end) for s in each.spans] for each in plain] == [
        [(s.start, s.end) for s in each.spans] for each in asserted
    ]
    assert all(span.attributes is None for each in plain for span in each.spans)
    spans = [span for each in asserted for span in each.spans]
    assert all(span.attributes.keys() >= DEFAULTS.keys() for span in spans)
    assert {"N", "H", "-"} <= set(map(letters, spans))
    assert len({id(span.attributes) for span in spans}) == len(spans)


def test_a_model_with_other_tokens_gives_the_same_verdicts(pos_model, marked):
    text = marked("«Malaria» -ve, work-up negative for «gout». «Rash».")
    spans = pos_model.tag(text, assertion=True, keep_spans=True).spans
    assert list(map(letters, spans)) == ["N", "N", "-"]


WORDS = "no denies : if mother but . ? - was ruled out PLAN FHx family history \n \n\n also x 1 é"
TEXTS = st.lists(st.sampled_from(WORDS.split(" ")), max_size=12).map(" ".join)


@given(st.lists(TEXTS, max_size=4), st.randoms(use_true_random=False))
def test_a_document_does_not_depend_on_its_neighbours(model, texts, random):
    def spans(text):
        edges = [sorted(random.choices(range(len(text) + 1), k=2)) for _ in range(3)]
        return [Span(start, end, "problem", text[start:end]) for start, end in edges]

    documents = [Document("1", text, spans(text)) for text in texts]
    options = {"assertion": True, "keep_spans": True}
    together = list(model.tag_many(documents, threads=1, **options))
    assert together == [model.tag(each, **options) for each in documents]


def test_scores_on_the_negex_kit(model, corpora):
    gold = seqcrf.read(corpora / "assertion" / "negex-dev.jsonl")
    found = model.tag_many(gold, assertion=True, keep_spans=True)
    pairs = [
        (a.spans[0].attributes, b.spans[0].attributes) for a, b in zip(gold, found, strict=True)
    ]
    for name, value, least in ("negated", "yes", 0.96), ("temporality", "historical", 0.75):
        sides = [[each[name] == value for each in pair] for pair in pairs]
        assert 2 * sum(map(all, sides)) / sum(map(sum, sides)) > least


def test_the_kernels_give_the_same_verdicts_compiled_and_not(notes):
    tokens = Tokeniser().split([each.text for each in notes[:8]])
    _, first, last = located([each.spans for each in notes[:8]], tokens)
    batch = Batch(tokens, WordTypes(), Strings())
    plain, compiled = (Rules(built_in(), most).judge(batch, first, last) for most in (10**6, 0))
    assert plain.values.any()
    np.testing.assert_equal(plain, compiled)
