"""What CRFsuite lacks, and life inside scikit-learn."""

import subprocess
import sys
from itertools import pairwise, product

import numpy as np
import pytest
from scipy import sparse

from seqcrf import CRF, InputError, metrics, scorers

ALGORITHMS = ["lbfgs", "l2sgd", "ap", "pa", "arow"]
TIGHT = {"epsilon": 1e-6, "delta": 1e-10}


def test_vectors_and_matrices_are_numbered_features(weights_of):
    random = np.random.default_rng(0)
    tables = [random.normal(size=(4, 12)) * (random.random((4, 12)) < 0.5) for _ in range(30)]
    y = [["PQ"[int(row.sum() > 0)] for row in table] for table in tables]
    dicts = [[{str(k): v for k, v in enumerate(row) if v} for row in table] for table in tables]
    wanted = CRF().fit(dicts, y)
    for X in (tables, list(map(sparse.csr_array, tables)), list(map(sparse.coo_matrix, tables))):
        assert weights_of(CRF().fit(X, y)) == weights_of(wanted)
        assert wanted.predict(X).tolist() == wanted.predict(dicts).tolist()
    vectors = [[{"v": row, "w": "x"} for row in table] for table in tables]
    spelt = [[{"v": {str(k): v for k, v in enumerate(r)}, "w": "x"} for r in t] for t in tables]
    assert weights_of(CRF().fit(vectors, y)) == weights_of(CRF().fit(spelt, y))


def test_a_generator_is_read_once_even_if_it_reuses_its_lists(train, weights_of):
    X, y = train[0] * 8, train[1] * 8  # several batches

    def pairs():
        items, labels = [], []
        for items[:], labels[:] in zip(X, y, strict=True):
            yield items, labels

    wanted = weights_of(CRF(max_iterations=5).fit(X, y))
    assert weights_of(CRF(max_iterations=5).fit(pairs())) == wanted
    assert weights_of(CRF(max_iterations=5).fit(map(iter, X), map(iter, y))) == wanted


def test_batches_and_threads_change_nothing(train, dev, fitted, weights_of):
    X, y = dev[0] * 4, dev[1] * 4
    assert fitted.predict(X).tolist() == list(map(fitted.predict_single, X))
    one, three = (CRF(max_iterations=5, threads=n).fit(X, y) for n in (1, 3))
    assert weights_of(one) == weights_of(three)
    with pytest.raises(InputError, match=f"sequence {len(X)}, token 0"):
        fitted.predict([*X, ["bare"]])


def test_a_weight_is_as_good_as_repeats(train, weights_of):
    times = np.arange(len(train[0])) % 3
    repeated = ([each[i] for i in np.arange(len(times)).repeat(times)] for each in train)
    wanted = weights_of(CRF(min_freq=2, **TIGHT).fit(*repeated))
    found = CRF(min_freq=2, **TIGHT).fit(*train, sample_weight=times)
    assert weights_of(found) == pytest.approx(wanted, abs=1e-3)
    found = CRF("l2sgd", min_freq=2, period=0).fit(*train, sample_weight=times)
    assert weights_of(found) == pytest.approx(wanted, abs=0.03)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_heavier_sequence_wins(algorithm):
    X, y = [[["a"]]] * 40, [["P"], ["Q"]] * 20
    for weights, label in (([1, 0.01], "P"), ([0.01, 1], "Q")):
        model = CRF(algorithm).fit(X, y, sample_weight=weights * 20)
        assert model.predict_single(X[0]) == [label]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_warm_start_begins_from_the_weights_by_name(train, algorithm):
    backward = train[0][::-1], train[1][::-1]  # numbers labels and attributes anew
    model = CRF(algorithm, warm_start=True, max_iterations=20).fit(*train)
    cold = model.training_log_.iterations[0]["loss"]
    assert model.fit(*backward).training_log_.iterations[0]["loss"] < 0.8 * cold
    model.fit([*train[0], [["new"]]], [*train[1], ["NEW"]])
    assert "NEW" in model.classes_


def test_a_warm_start_at_the_minimum_stays_there(train, weights_of):
    model = CRF(warm_start=True, **TIGHT).fit(*train)
    before = weights_of(model)
    model.set_params(max_iterations=1).fit(train[0][::-1], train[1][::-1])
    assert weights_of(model) == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_unknown_labels(train, dev, algorithm):
    hidden = [
        [None if (s + t) % 3 == 0 else k for t, k in enumerate(y)] for s, y in enumerate(train[1])
    ]
    model = CRF(algorithm, max_iterations=30, all_possible_transitions=True).fit(train[0], hidden)
    assert None not in model.classes_
    assert model.score(*dev) > 0.8
    assert model.score(train[0], hidden) > 0.85


def test_unknown_labels_are_summed_out(train, weights_of):
    X, y = train[0], [[None, *labels[1:]] for labels in train[1]]
    model = CRF(**TIGHT).fit(X, y)
    loss = sum(weight**2 for weight in weights_of(model).values())
    for xseq, labels in zip(X, y, strict=True):
        model.tagger_.set(xseq)
        loss -= np.log(sum(model.tagger_.probability([k, *labels[1:]]) for k in model.classes_))
    assert model.training_log_.last_iteration["loss"] == pytest.approx(loss)
    sgd = CRF("l2sgd", period=0).fit(X, y)
    assert weights_of(sgd) == pytest.approx(weights_of(model), abs=0.03)


@pytest.mark.parametrize("pinned", [None, [None, "B-Y", None]])
def test_paths_and_marginals_follow_from_the_weights(fitted, pinned):
    xseq, labels = [["word:a"], ["word:in", "bias"], ["word:of"]], fitted.classes_
    chances = {}
    for path in product(labels, repeat=3):
        states = [(name, k) for item, k in zip(xseq, path, strict=True) for name in item]
        score = sum(fitted.state_features_.get(pair, 0) for pair in states)
        score += sum(fitted.transition_features_.get(pair, 0) for pair in pairwise(path))
        if not pinned or path[1] == pinned[1]:
            chances[path] = np.exp(score)
    chances = {path: chance / sum(chances.values()) for path, chance in chances.items()}
    joint = np.array([chances.get(p, 0) for p in product(labels, repeat=3)]).reshape(4, 4, 4)
    ranked, many = sorted(chances, key=chances.get, reverse=True), pinned and [pinned]

    assert fitted.predict_single(xseq, pinned) == list(ranked[0])
    assert fitted.predict([xseq], many).tolist() == [list(ranked[0])]
    wanted = [(list(path), pytest.approx(chances[path])) for path in ranked[:5]]
    assert fitted.predict_nbest_single(xseq, 5, pinned) == wanted
    assert fitted.predict_nbest([xseq], 5, many) == [wanted]
    first = fitted.predict_marginals([xseq], many)[0][0]
    assert list(first.values()) == pytest.approx(joint.sum(axis=(1, 2)))
    (pairs,) = fitted.predict_pair_marginals([xseq], many)
    assert pairs == pytest.approx(np.array([joint.sum(axis=2), joint.sum(axis=0)]))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_data_with_no_attribute_or_one_label(algorithm):
    assert CRF(algorithm).fit([[{}, {}], []], [["P", "Q"], []]).predict_single([{}, {}]) == [
        "P",
        "Q",
    ]
    assert CRF(algorithm).fit([[["a"]]], [["P"]]).predict_marginals_single([["b"]]) == [{"P": 1}]


def test_an_empty_sequence(fitted):
    assert fitted.predict_single([]) == fitted.predict_marginals_single([]) == []
    assert fitted.predict_nbest_single([], 3) == [([], 1.0)]
    assert fitted.predict_pair_marginals_single([]).shape == (0, 4, 4)


def test_labels_that_break_a_rule_are_refused(train):
    rules = [("O", "I-X"), (None, "I-X"), ("absent", "O")]
    model = CRF(forbidden_transitions=rules).fit(*train)
    with pytest.raises(InputError, match=r"sequence 1: .* forbidden"):
        model.predict_marginals([[{}], [{}, {}]], pinned=[[None], ["O", "I-X"]])
    with pytest.raises(InputError, match="no label 'Z'"):
        model.predict_single([{}], pinned=["Z"])
    with pytest.raises(InputError, match=r"sequence 1: .* forbidden"):
        model.fit([[{}], [{}]], [["O"], ["I-X"]])
    assert model.score(*train) > 0.9  # a failed fit leaves the model as it was


def test_a_seed_fixes_the_order(train, weights_of):
    first, again, other = (weights_of(CRF("ap", seed=seed).fit(*train)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "sgd"}, "use one of lbfgs"),
        ({"algorithm": "ap", "c1": 1}, "ap takes no c1"),
        ({"c2": -1}, "c2 is -1"),
        ({"c1": "much"}, "c1 is 'much'"),
        ({"linesearch": "none"}, "linesearch is"),
        ({"algorithm": "pa", "pa_type": 3}, "pa_type is 3"),
        ({"algorithm": "arow", "gamma": 0}, "gamma is 0"),
        ({"forbidden_transitions": ("O", "I-X")}, "list of pairs"),
        ({"trainer_cls": object}, "trainer_cls"),
        ({"c3": 1}, "no parameter 'c3'"),
    ],
)
def test_bad_parameters(train, options, message):
    with pytest.raises(InputError, match=message):
        CRF().set_params(**options).fit(*train)


def test_scikit_learn_can_search_and_joblib_can_store(train, tmp_path):
    joblib, base = pytest.importorskip("joblib"), pytest.importorskip("sklearn.base")
    from sklearn.metrics import make_scorer
    from sklearn.model_selection import GridSearchCV, cross_val_score

    model = CRF(c1=0.1, max_iterations=20)
    assert repr(base.clone(model)) == "CRF(c1=0.1, max_iterations=20)"
    f1 = make_scorer(metrics.flat_f1_score, average="weighted", labels=["B-X", "I-X"])
    search = GridSearchCV(
        model, {"c2": np.array([1e4, 0.1])}, scoring=f1, cv=2, error_score="raise"
    )
    assert search.fit(*train).best_params_ == {"c2": 0.1}
    plain, flat, whole = (
        cross_val_score(model, *train, cv=2, scoring=each, error_score="raise")
        for each in (None, scorers.flat_accuracy, scorers.sequence_accuracy)
    )
    assert plain.tolist() == flat.tolist()
    assert (whole < flat).all()
    joblib.dump(search.best_estimator_, tmp_path / "model")
    stored = joblib.load(tmp_path / "model", mmap_mode="r")
    assert stored.predict(train[0]).tolist() == search.predict(train[0]).tolist()


def test_no_peer_is_imported():
    program = (
        "import sys; from seqcrf import CRF, metrics, scorers;"
        "X, y = [[['a'], ['b']]], [['P', 'Q']];"
        "assert CRF().fit(X, y).score(X, y) == 1; metrics.flat_classification_report(y, y);"
        "assert not {'sklearn', 'pycrfsuite'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
