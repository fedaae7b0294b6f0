import json
from dataclasses import replace

import numpy as np
import pytest

import seqcrf
from seqcrf import Document, InputError, Span, crf
from seqcrf.evaluation.calibration import calibration
from seqcrf.model.calibrator import Calibrator
from seqcrf.model.candidates import probable_mentions
from seqcrf.model.coding import Coding
from seqcrf.model.held_out import HeldOut
from seqcrf.reference import crf as plain_crf
from seqcrf.text.scores import mentions

UNSURE = "Left flank ache (mild) and nocturnal wheeze, given zopiclone after renal ultrasound."


def test_a_fit_recovers_the_curve_that_made_the_outcomes():
    random = np.random.default_rng(0)
    logits = random.normal(1, 3, 40_000)
    right = random.random(len(logits)) < 1 / (1 + np.exp(0.7 - 0.4 * logits))
    fitted = Calibrator.fit(1 / (1 + np.exp(-logits[None])), right)
    assert (fitted.slope, fitted.intercept) == pytest.approx((0.4, -0.7), abs=0.03)


def test_a_fit_keeps_the_order_of_mentions_whatever_the_outcomes():
    assert Calibrator.fit(np.zeros((1, 0)), np.zeros(0, bool)) == Calibrator()
    probabilities = np.linspace(0, 1, 5000)
    for right in probabilities < 0.5, probabilities > 0.5, probabilities > 2, probabilities < 2:
        assert (np.diff(Calibrator.fit(probabilities[None], right)(probabilities)) >= 0).all()


@pytest.mark.parametrize("spread", [0.1, 1, 8])
def test_candidates_have_the_probability_of_all_the_paths_that_hold_them(spread):
    random, coding = np.random.default_rng(1), Coding(("a", "b"))
    rules, scores = coding.rules(), random.normal(0, 1.5, (5, 9))
    scores[2, 5] = -np.inf
    chain = crf.Chain(rules.transitions + random.normal(0, spread, (9, 9)), rules.edges)
    paths, totals = plain_crf.all_paths(scores, chain)
    expected = {}
    for path, total in zip(paths, totals - np.logaddexp.reduce(totals), strict=True):
        for key in zip(*coding.decode(path), strict=True) if total > -np.inf else ():
            expected[key] = expected.get(key, 0) + np.exp(total)
    crf.forward_backward(scores, chain, crf.Sequences([0, 5]))
    found, probabilities = probable_mentions(scores, chain, 1e-5)
    expected = {key: chance for key, chance in expected.items() if chance >= 1e-5}
    assert dict(zip(zip(*found, strict=True), probabilities, strict=True)) == pytest.approx(
        expected, abs=1e-7
    )


def test_calibration_changes_confidences_and_no_span(model, notes, model_file):
    assert model.calibrator.mentions > 50
    assert seqcrf.load(model_file).calibrator == model.calibrator
    for note in notes[40:45]:
        found, raw = (mentions(m.tag(note)) for m in (model, replace(model, calibrator=None)))
        assert list(found) == list(raw)
        odds = np.array([span.confidence / (1 - span.confidence) for span in raw.values()])
        odds = odds**model.calibrator.slope * np.exp(model.calibrator.intercept)
        assert [s.confidence for s in found.values()] == pytest.approx(odds / (1 + odds), abs=1e-4)


def test_no_text_is_on_both_sides_of_the_trial(notes):
    sides = HeldOut(notes[:9] * 5)
    assert sides.trial and sides.tested
    assert not {each.text for each in sides.trial} & {each.text for each in sides.tested}


def test_no_patient_is_on_both_sides_of_the_trial(notes):
    named = [replace(d, meta={"fields": {"patient_id": str(n % 12)}}) for n, d in enumerate(notes)]
    sides = HeldOut(named)
    trial, tested = ({str(d.meta) for d in side} for side in (sides.trial, sides.tested))
    assert trial and tested and not trial & tested


def test_one_long_document_is_calibrated_on_its_passages(notes):
    text, spans = "", []
    for note in notes[:40]:
        spans += [Span(s.start + len(text), s.end + len(text), s.label) for s in note.spans]
        text += note.text + "\n\n"
    whole = Document("1", text, spans)
    wordings = {text[span.start : span.end] for span in spans}
    assert {d.text[s.start : s.end] for d in HeldOut([whole]).tested for s in d.spans} <= wordings
    assert seqcrf.train([whole]).calibrator.mentions > 50


def test_a_corpus_too_small_to_split_gets_the_usual_curve():
    assert seqcrf.train([Document("1", "No gout.", [Span(3, 7, "D")])]).calibrator == Calibrator()


def test_an_update_keeps_its_models_curve(model, notes):
    assert seqcrf.train(notes[35:45], start=model).calibrator == model.calibrator


def test_the_least_confidence_gives_more_mentions_or_fewer(model):
    usual = mentions(model.tag(UNSURE))
    everything = mentions(model.tag(UNSURE, min_confidence=0))
    assert usual.keys() < everything.keys()
    assert list(everything) == sorted(everything, key=lambda key: (key[0], -key[1]))
    for key, span in usual.items():
        assert everything[key].confidence == pytest.approx(span.confidence, abs=1e-6)
    assert all(s.text.count("(") == s.text.count(")") for s in everything.values())
    counts = []
    for least in 0.05, 0.3, 0.9, 1:
        found = mentions(model.tag(UNSURE, min_confidence=least))
        assert found.keys() == {key for key, s in everything.items() if s.confidence >= least}
        counts.append(len(found))
    assert counts[0] > len(usual) > counts[2]


def test_the_least_confidence_is_the_same_in_batches_and_the_command(model, model_file, run):
    texts = [UNSURE, "", "No fever.", UNSURE]
    expected = [list(mentions(model.tag(text, min_confidence=0.1))) for text in texts]
    assert [list(mentions(d)) for d in model.tag_many(texts, min_confidence=0.1)] == expected
    written = json.loads(run("tag", model_file, "--min-confidence", 0.1, input=UNSURE))
    assert [(s["start"], s["end"], s["label"]) for s in written["spans"]] == expected[0]


def test_a_least_confidence_that_can_mean_nothing_is_refused(model, pos_model):
    for least in -0.1, 90, float("nan"), "high":
        with pytest.raises(InputError, match="from 0 to 1"):
            model.tag(UNSURE, min_confidence=least)
    with pytest.raises(InputError, match="leave out"):
        model.tag(UNSURE, min_confidence=0.5, keep_spans=True)
    with pytest.raises(InputError, match="leave out"):
        model.n_best(UNSURE, 2, min_confidence=0.5)
    with pytest.raises(InputError, match="every token"):
        pos_model.tag(UNSURE, min_confidence=0.5)


def test_confidence_means_what_it_says_on_real_abstracts(corpora):
    training, dev = (
        seqcrf.read(corpora / "bc5cdr" / f"CDR_{part}Set.PubTator.txt")[:150]
        for part in ("Training", "Development")
    )
    model = seqcrf.train(training)
    assert calibration(dev, replace(model, calibrator=None).tag_many(dev)).expected_error > 0.06
    assert calibration(dev, model.tag_many(dev)).expected_error < 0.04
    low, usual, high = (
        seqcrf.evaluate(dev, model.tag_many(dev, min_confidence=x)) for x in (0.1, None, 0.9)
    )
    assert low.recall > usual.recall + 0.08 and high.precision > usual.precision + 0.05
