import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import classification_report

from seqcrf import formats
from seqcrf.base.errors import InputError
from seqcrf.evaluation import evaluate
from seqcrf.text.document import Document
from seqcrf.text.span import Span

TAG = st.sampled_from(["O", *(f"{prefix}-{label}" for prefix in "BIES" for label in "XY")])


@given(st.lists(st.lists(st.tuples(TAG, TAG), min_size=1, max_size=8), max_size=6))
def test_scores_equal_seqeval(tmp_path_factory, sentences):
    sentences = [*sentences, [("B-X", "B-X")]]
    path = tmp_path_factory.getbasetemp() / "both.txt"
    path.write_text("\n".join("".join(f"w {a} {b}\n" for a, b in each) for each in sentences))
    scores = evaluate(*formats.read_gold_and_predicted(path))
    sides = ([[pair[side] for pair in each] for each in sentences] for side in (0, 1))
    report = classification_report(*sides, output_dict=True, zero_division=0)
    assert set(scores.by_label) == {name for name in report if "avg" not in name}
    for name, ours in {**scores.by_label, "micro avg": scores}.items():
        theirs = [report[name][key] for key in ("precision", "recall", "f1-score", "support")]
        assert [ours.precision, ours.recall, ours.f1, ours.gold] == pytest.approx(theirs)


def test_scores_equal_conlleval(corpora):
    folder = corpora / "formats" / "conlleval"
    scores = evaluate(*formats.read_gold_and_predicted(folder / "output.txt"))
    pattern = r"precision: +([\d.]+)%; recall: +([\d.]+)%; FB1: +([\d.]+)"
    assert re.findall(pattern, (folder / "result.txt").read_text()) == [
        tuple(f"{100 * value:.2f}" for value in (row.precision, row.recall, row.f1))
        for row in (scores, *scores.by_label.values())
    ]


def test_documents_are_paired_by_id_or_in_order():
    one, two = Document("1", "flu", [Span(0, 3, "D")]), Document("2", "well")
    assert evaluate([one, two], [two, one]).f1 == 1
    assert evaluate([one, one], iter([one, Document("x", "flu")])).recall == 0.5
    with pytest.raises(InputError, match="2 gold documents but 1 predicted"):
        evaluate([one, two], [one])
    with pytest.raises(InputError, match="'u' at character 2"):
        evaluate([one], [Document("1", "fly")])


def test_plain_tags_give_accuracy():
    gold, guess = (
        Document("1", "a b", [Span(0, 1, "DT"), Span(2, 3, tag)], per_token=True)
        for tag in ("NN", "VB")
    )
    scores = evaluate([gold], [guess])
    assert scores.to_dict()["accuracy"] == scores.to_dict()["f1"] == 0.5
    assert str(scores).splitlines()[-2].split() == ["overall", *["0.5000"] * 3, "2", "2", "1"]
    assert evaluate([], []).accuracy is None
