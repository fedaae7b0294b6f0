import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import accuracy_score, brier_score_loss, precision_recall_fscore_support

import seqcrf
from seqcrf import Document, InputError, Span, pages
from seqcrf.evaluation import Counts, measures
from seqcrf.evaluation.bootstrap import counts_by_document, intervals
from seqcrf.evaluation.calibration import calibration
from seqcrf.evaluation.error_analysis import list_errors
from seqcrf.evaluation.report import errors_table

TEXT = "Acute asthma and gout follow the flu with no rash today"


def tagged(*mentions):
    spans = [Span(TEXT.index(w), TEXT.index(w) + len(w), label, w, *p) for w, label, *p in mentions]
    return Document("1", TEXT, spans)


GOLD = tagged(("Acute asthma", "D"), ("gout", "D"), ("flu", "D"), ("rash", "S"))
FOUND = tagged(("asthma", "D", 0.55), ("gout", "D", 1.0), ("flu", "S", 0.5), ("today", "S", 0.1))


def test_each_measure_on_a_worked_example():
    training = [Document("t", "GOUT or Flu", [Span(0, 4, "X"), Span(8, 11, "X")])]
    found = seqcrf.report([GOLD], [FOUND], training).to_dict()
    assert (found["f1"], found["overlap"]["f1"], found["intervals"]) == (0.25, 0.5, None)
    tokens = found["per_token"]
    assert (tokens["precision"], tokens["recall"]) == (2 / 4, 2 / 5)
    assert tokens["accuracy"] == pytest.approx(7 / 11)
    assert (found["seen"]["recall"], found["unseen"]["recall"]) == (0.5, 0)
    assert [(e["kind"], (e["gold"] or e["predicted"])["text"]) for e in found["errors"]] == [
        ("wrong boundary", "Acute asthma"),
        ("wrong label", "flu"),
        ("missed", "rash"),
        ("spurious", "today"),
    ]
    cells = [("D", "D"), ("D", "S"), ("D", None), ("S", None), (None, "D"), (None, "S")]
    assert measures.confusion([GOLD], [FOUND]) == dict.fromkeys(cells, 1)
    assert found["calibration"]["expected_error"] == pytest.approx((0.1 + 0.55 + 0.5) / 4)
    expected = brier_score_loss([0, 1, 0, 0], [0.55, 1, 0.5, 0.1])
    assert found["calibration"]["brier"] == pytest.approx(expected)


def test_the_commonest_errors_and_confusions_come_first():
    gold = [GOLD, tagged(("rash", "S")), Document("2", "RASH", [Span(0, 4, "S")])]
    found = seqcrf.report(gold, [FOUND, tagged(), Document("2", "RASH")])
    assert errors_table(found.errors, 1).rows[0][:3] == [3, "missed", "rash (S)"]
    assert [row[:3] for row in found.tables()["confusion"].rows] == [["D", "S", 1]]
    assert found.tables()["errors_by_label"].rows == [["S", 3, 1, 0, 0], ["D", 0, 0, 1, 1]]
    page = pages.page(found)
    assert page.index("F1<b>0.200</b>") < page.index("<table>")


def test_attributes_are_scored_on_a_worked_example():
    def having(**words):
        document = tagged(*((word, "D") for word in words))
        for span, attributes in zip(document.spans, words.values(), strict=True):
            span.attributes = attributes
        return [document]

    yes, no = {"negated": "yes"}, {"negated": "no", "section": "plan"}
    gold = having(asthma=None, gout={"Negated": "Yes"}, flu=yes, rash=yes)
    predicted = having(asthma=yes, gout=yes, flu=no, today=yes, Acute=yes)
    found = seqcrf.report(gold, predicted)
    assert found.exact.attributes == {"negated": {"yes": (Counts(2, 2, 1), Counts(3, 4, 1))}}
    assert [error.gold.text for error in found.attribute_errors] == ["asthma", "flu"]
    assert found.to_dict()["attributes"]["negated"]["yes"]["end_to_end"]["precision"] == 0.25
    assert "end-to-end F1" in str(found.exact) and "wrong attribute: 2" in pages.page(found)
    assert "attributes" not in seqcrf.evaluate(gold, [GOLD]).to_dict()


def test_evaluate_scores_the_rules(run, tmp_path):
    spans = [Span(11, 21, "problem", attributes={"negated": "yes"})]
    seqcrf.write([Document("1", "She denies chest pain.", spans)], gold := tmp_path / "gold.jsonl")
    found = json.loads(run("evaluate", "model.seqcrf", gold, "--assertion", "--json"))
    assert found["attributes"]["negated"]["yes"]["correct"] == 1
    assert "need a model" in run("evaluate", gold, gold, "--assertion", status=2)


any_spans = st.lists(st.tuples(st.integers(0, 20), st.integers(1, 6), st.sampled_from("AB")))


@given(any_spans, any_spans)
def test_nested_and_repeated_mentions_are_each_counted_once(one, other):
    wanted, found = ({(at, at + size, label) for at, size, label in s} for s in (one, other))
    sides = [
        [Document("", "x" * len(TEXT), [Span(a, a + n, x) for a, n, x in s])] for s in (one, other)
    ]

    def touching(spans, others):
        return sum(any(a < d and c < b and x == y for c, d, y in others) for a, b, x in spans)

    overlap = measures.overlap(*sides)
    assert overlap.gold_touched == touching(wanted, found)
    assert overlap.predicted_touching == touching(found, wanted)
    errors, cells = list_errors(*sides), measures.confusion(*sides)
    for side, (name, own) in enumerate([("gold", wanted), ("predicted", found)]):
        told = {(s.start, s.end, s.label) for e in errors if (s := getattr(e, name))}
        assert told == own - (wanted & found)
        assert sum(count for cell, count in cells.items() if cell[side]) == len(own)


def test_per_token_scores_equal_scikit_learns():
    truth, guess = np.random.default_rng(0).choice(list("OOAB"), (2, 200))
    sides = (
        [Document("", "x " * 200, [Span(2 * i, 2 * i + 1, t) for i, t in enumerate(s) if t != "O"])]
        for s in (truth, guess)
    )
    ours, accuracy = measures.per_token(*sides)
    theirs = precision_recall_fscore_support(truth, guess, labels=["A", "B"], average="micro")
    assert (ours.precision, ours.recall, ours.f1) == pytest.approx(theirs[:3])
    assert accuracy == pytest.approx(accuracy_score(truth, guess))


def test_the_interval_is_scipys_over_whole_documents(rich_model, notes):
    gold, predicted = notes[30:], list(rich_model.tag_many(notes[30:]))

    def f1(wanted, found, right, axis):
        return 2 * right.sum(axis) / (wanted + found).sum(axis)

    counts = tuple(counts_by_document(gold, predicted).T)
    options = {"paired": True, "method": "percentile", "random_state": 1}
    theirs = stats.bootstrap(counts, f1, **options).confidence_interval
    assert intervals(gold, predicted)["f1"] == pytest.approx(tuple(theirs), abs=0.006)
    assert intervals(gold, gold)["f1"] == (1, 1)


def test_calibration_needs_confidences_from_0_to_1():
    assert calibration([GOLD], [GOLD]) is None
    with pytest.raises(InputError, match="confidence of 97"):
        calibration([GOLD], [tagged(("gout", "D", 97))])


def test_the_full_report_adds_to_the_plain_one(run):
    evaluate = ("evaluate", "model.seqcrf", "test.jsonl")
    plain = json.loads(run(*evaluate, "--json"))
    full = json.loads(run(*evaluate, "--json", "--training", "train.jsonl"))
    assert plain.items() < full.items()
    assert full["seen"]["gold"] + full["unseen"]["gold"] == plain["gold"]
    assert full["seen"]["recall"] > full["unseen"]["recall"]
    assert len(run(*evaluate).splitlines()) == len(plain["by_label"]) + 2
    assert "The commonest 3 of" in run(*evaluate, "--errors", 3)
    assert run(*evaluate, "--full").startswith(f"F1 {plain['f1']:.4f} (95% interval")
    assert "also an input" in run(*evaluate, "--html", "test.jsonl", status=1)
