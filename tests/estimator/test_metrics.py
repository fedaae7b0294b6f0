import numpy as np
import pytest

from seqcrf import InputError, metrics

theirs = pytest.importorskip("sklearn_crfsuite.metrics")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

TRUE = [["O", "B-a very long label", "I", "O"], ["O", "missed"], ["I", "I", "O"], ["O"]]
FOUND = [["O", "B-a very long label", "O", "O"], ["I", "invented"], ["I", "I", "I"], ["O"]]
OPTIONS = [
    {},
    {"labels": ["I", "absent", "missed"]},
    {"labels": ["O", "invented"], "zero_division": 1},
    {"zero_division": np.nan},
    {"sample_weight": np.arange(1, 11) / 2},
]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("average", [None, "micro", "macro", "weighted"])
def test_scores(options, average):
    for name, more in (("precision", ()), ("recall", ()), ("f1", ()), ("fbeta", (2,))):
        found, wanted = (
            getattr(module, f"flat_{name}_score")(TRUE, FOUND, *more, average=average, **options)
            for module in (metrics, theirs)
        )
        assert found == pytest.approx(wanted, nan_ok=True)


@pytest.mark.parametrize("options", [*OPTIONS, {"digits": 4, "target_names": list("abcde")}])
def test_the_report(options):
    both = metrics.flat_classification_report, theirs.flat_classification_report
    assert both[0](TRUE, FOUND, **options) == both[1](TRUE, FOUND, **options)
    found, wanted = (report(TRUE, FOUND, output_dict=True, **options) for report in both)
    assert list(found) == list(wanted)
    assert found == {name: pytest.approx(row, nan_ok=True) for name, row in wanted.items()}


def test_accuracy_and_the_binary_average():
    assert metrics.flat_accuracy_score(TRUE, FOUND) == theirs.flat_accuracy_score(TRUE, FOUND)
    assert metrics.sequence_accuracy_score(TRUE, FOUND) == 0.25
    assert metrics.flat_recall_score([["a", "b", "b"]], [["a", "a", "b"]], pos_label="b") == 0.5
    with pytest.raises(InputError, match="another average"):
        metrics.flat_f1_score(TRUE, FOUND)


def test_sequences_of_equal_length_count_once():
    assert (
        metrics.sequence_accuracy_score([["a", "b"], ["a", "b"]], [["a", "b"], ["a", "a"]]) == 0.5
    )


def test_an_unknown_gold_label_is_not_scored():
    true, found = [["a", None], ["b", "a"]], [["a", "b"], ["a", "a"]]
    assert metrics.flat_accuracy_score(true, found) == 2 / 3
    assert metrics.sequence_accuracy_score(true, found) == 0.5


def test_misaligned_sequences_are_refused():
    with pytest.raises(InputError, match="sequence 0 has 1 labels"):
        metrics.flat_accuracy_score([["a"], ["b", "c"]], [["a", "b"], ["c"]])
