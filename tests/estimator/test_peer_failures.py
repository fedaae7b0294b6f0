"""Input on which CRFsuite crashes, or is wrong in silence."""

import copy
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse

from seqcrf import CRF, InputError
from seqcrf.base import archive

ALGORITHMS = ["lbfgs", "l2sgd", "ap", "pa", "arow"]


@pytest.mark.parametrize(("X", "y"), [([], []), ([[]], [[]]), ([[{"a": 1}]], [[None]])])
def test_an_empty_training_set(X, y):
    with pytest.raises(InputError, match="no labelled token"):
        CRF().fit(X, y)


def test_predicting_before_fitting(tmp_path):
    with pytest.raises(InputError, match="call fit first"):
        CRF().predict([[{}]])
    with pytest.raises(InputError, match="no such model file"):
        CRF(model_filename=tmp_path / "absent").predict_single([{}])


@pytest.mark.parametrize("ours", [True, False])
def test_a_truncated_or_damaged_model(peer, tmp_path, ours):
    path, X = tmp_path / "model", [[["a"], ["b"], ["c"]]]
    model = (CRF if ours else peer.CRF)(model_filename=str(path)).fit(X, [["P", "Q", "P"]])
    right, whole, refused = model.predict_marginals_single(X[0]), path.read_bytes(), 0
    for size in range(0, len(whole), 37):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match="damaged"):
            CRF(model_filename=path).predict(X)
    for at in [*range(200), *range(200, len(whole), 11)]:
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0xC1]) + whole[at + 1 :])
        try:
            found = CRF(model_filename=path).predict_marginals_single(X[0])
        except InputError:
            refused += 1
        else:  # CRFsuite's format has no checksum
            assert found == right if ours else sum(found[0].values()) == pytest.approx(1)
    assert refused > 50


@pytest.mark.parametrize(
    ("part", "name"), [("states", "labels"), ("states", "bounds"), ("names", "bounds")]
)
def test_a_model_whose_indices_are_out_of_range(fitted, tmp_path, part, name):
    fitted.save(tmp_path / "model")
    tree = archive.read(tmp_path / "model")
    tree[part][name][1] = 10**6
    archive.write(tree, tmp_path / "model")
    with pytest.raises(InputError, match="damaged"):
        CRF(model_filename=tmp_path / "model").predict([[{}]])


@pytest.mark.parametrize(
    "bad", [np.nan, np.inf, -np.inf, 1e300, 10**400, None, object()], ids=range(7)
)
def test_a_value_that_is_no_finite_number(fitted, bad):
    X = [[{"a": 1}], [{"a": 1}, {"a": 1}, {"a": 1, "odd": bad}]]
    for call in (lambda: CRF().fit(X, [["P"], ["P", "Q", "P"]]), lambda: fitted.predict(X)):
        with pytest.raises(InputError, match="sequence 1, token 2: the feature 'odd'"):
            call()


def test_nan_in_a_vector_or_a_matrix(fitted):
    with pytest.raises(InputError, match="token 0: the feature 'v:1' is nan"):
        fitted.predict_single([{"v": np.array([0, np.nan])}])
    with pytest.raises(InputError, match="token 1: the feature '0' is nan"):
        fitted.predict_single(sparse.csr_array([[0, 1], [np.nan, 0]]))


def test_x_and_y_of_different_lengths():
    one = [{"a": 1}]
    with pytest.raises(InputError, match="labels ends before sequence 1"):
        CRF().fit([one, one], [["P"]])
    with pytest.raises(InputError, match="X ends before sequence 1"):
        CRF().fit([one], [["P"], ["Q"]])
    with pytest.raises(InputError, match="sequence 1 has 1 items but 2 labels"):
        CRF().fit([one, one], [["P"], ["P", "Q"]])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("size", [1e3, 1e6])
def test_large_values(algorithm, size):
    X, y = (
        [[{"a": size}, {"b": size}], [{"b": size}, {"a": size}]] * 5,
        [list("PQ"), list("QP")] * 5,
    )
    model = CRF(algorithm).fit(X, y)
    assert model.predict(X).tolist() == y
    assert model.predict_marginals_single([{"b": 1e6 * size}])[0] == pytest.approx({"P": 0, "Q": 1})


def test_a_feature_whose_values_sum_below_zero():
    X, y = [[{"v": -1.0}], [{"w": -1.0}]] * 3, [["P"], ["Q"]] * 3
    for min_freq in (0, 2):
        assert CRF(min_freq=min_freq).fit(X, y).predict(X).tolist() == y


def test_a_failed_line_search(train):
    with pytest.warns(RuntimeWarning, match="line search"):
        model = CRF(max_linesearch=0).fit(*train)
    assert "line search" in model.training_log_.stop_reason
    with warnings.catch_warnings(action="error"):
        assert "limit" in CRF(max_iterations=2).fit(*train).training_log_.stop_reason


def test_a_model_path_in_a_missing_folder(train, tmp_path):
    X = iter(train[0])
    with pytest.raises(InputError, match="no folder"):
        CRF(model_filename=tmp_path / "absent" / "model").fit(X, train[1])
    assert next(X) is train[0][0]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_strong_evidence_for_i_after_o(train, algorithm):
    evidence = [{"word": {"the": 1e4}}, {"word": {"fibrosis": 1e4}}]
    assert CRF(algorithm, max_iterations=9).fit(*train).predict_single(evidence) == ["O", "I-X"]
    model = CRF(algorithm, max_iterations=9, forbidden_transitions="BIO").fit(*train)
    assert model.predict_single(evidence) != ["O", "I-X"]
    assert model.predict_single(evidence[1:]) != ["I-X"]
    pairs, label = model.predict_pair_marginals_single(evidence), model.classes_.index
    assert pairs[0, label("O"), label("I-X")] == 0


def test_any_character_in_a_name(tmp_path):
    names = ["a\nb", "a\0b", "a\0c", "a", "a\0", "ÿ", "😀", "\ud800", "a --> b: 1", " ", ""]
    X, y = [[[name]] for name in names], [[name + "\n"] for name in names]
    CRF(model_filename=tmp_path / "model").fit(X, y)
    model = CRF(model_filename=tmp_path / "model")
    assert model.attributes_ == names
    assert list(model.state_features_) == [(name, name + "\n") for name in names]
    assert model.predict(X).tolist() == y


def test_one_model_in_several_threads(fitted, dev):
    def ask(xseq):
        tagger = fitted.tagger_
        labels = tagger.tag(xseq)
        return (
            fitted.predict_single(xseq),
            fitted.predict([xseq]).tolist(),
            tagger.probability(labels),
        )

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, dev[0])) == list(map(ask, dev[0]))


def test_a_pickle_is_whole(train, tmp_path):
    path, X = tmp_path / "model", train[0]
    model = CRF(model_filename=path, forbidden_transitions="BIO").fit(*train)
    copies = [
        pickle.dumps(each) for each in (model, CRF(model_filename=path), copy.deepcopy(model))
    ]
    path.unlink()
    for each in copies:
        assert (
            pickle.loads(each).predict_marginals(X).tolist() == model.predict_marginals(X).tolist()
        )
    assert pickle.loads(pickle.dumps(model.tagger_)).tag(X[0]) == model.predict_single(X[0])


def test_a_bare_string_as_an_item(fitted):
    with pytest.raises(InputError, match="sequence 0, token 1: the item is 'word'"):
        CRF().fit([[["a"], "word"]], [["P", "Q"]])
    with pytest.raises(InputError, match="sequence 0 is a dict"):
        fitted.predict([{"word": "one sequence, where several belong"}])
    with pytest.raises(InputError, match="the labels are 'PQ'"):
        CRF().fit([[["a"], ["b"]]], ["PQ"])
