"""The same answers as sklearn-crfsuite, which is the definition."""

import inspect
from collections import OrderedDict

import numpy as np
import pytest

from bench import tutorial
from seqcrf import CRF, metrics

TIGHT = {"epsilon": 1e-7, "delta": 1e-11}
pytestmark = pytest.mark.filterwarnings("ignore:training stopped")  # TIGHT meets rounding


@pytest.mark.parametrize("c1", [0, 0.2])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_freq": 3},
        {"all_possible_states": True},
        {"all_possible_transitions": True},
        {"min_freq": 2, "all_possible_states": True, "all_possible_transitions": True},
    ],
)
def test_lbfgs_finds_the_same_weights(peer, train, dev, weights_of, c1, options):
    theirs, ours = (C(c1=c1, c2=0.3, **TIGHT, **options).fit(*train) for C in (peer.CRF, CRF))
    logs = theirs.training_log_, ours.training_log_
    assert logs[1].featgen_num_features == logs[0].featgen_num_features
    assert logs[1].last_iteration["loss"] == pytest.approx(logs[0].last_iteration["loss"], rel=1e-6)
    assert weights_of(ours, theirs) == pytest.approx(weights_of(theirs, ours), abs=1e-3)
    assert ours.classes_ == theirs.classes_
    assert ours.predict(dev[0]).tolist() == theirs.predict(dev[0]).tolist()
    if not c1:
        assert weights_of(ours).keys() == weights_of(theirs).keys()
        assert ours.attributes_ == theirs.attributes_
        assert ours.num_attributes_ == theirs.num_attributes_


def test_equal_columns_keep_their_own_labels(peer, weights_of):
    X, y = [[{"a": 1, "b": 1}], [{"b": 0, "c": 1}], [{"a": 0, "c": 2}]], [["P"], ["Q"], ["R"]]
    theirs, ours = (C(**TIGHT).fit(X, y) for C in (peer.CRF, CRF))
    assert weights_of(ours) == pytest.approx(weights_of(theirs), abs=1e-4)


@pytest.mark.parametrize(
    "item",
    [
        {"k": "v", "t": True, "f": False, "n": 0.5, "i": 3},
        {"k": ["a", "b", "a"], "s": {"x"}, "none": []},
        {"k": {"a": "v", "b": 2.0, "c": {"d": ["e"]}}},
        ["a", "b", "a"],
        ("a", "b"),
        {"k:v": 2.0, "k": "v"},
        {b"k": b"v", "é": "中文😀"},
        {"a": np.float32(0.5), "b": np.bool_(True), "c": np.str_("v"), "d": np.int16(2)},
        {"k" * 100_000: "v" * 100_001},
        {f"k{i}": "v" for i in range(5000)},
    ],
    ids=range(10),
)
def test_each_item_form_means_the_same(peer, weights_of, item):
    X, y = [[item, {"other": 1}], [{}]], [["P", "Q"], ["Q"]]
    ours = CRF(**TIGHT).fit(X, y)
    assert weights_of(ours) == pytest.approx(weights_of(peer.CRF(**TIGHT).fit(X, y)), abs=1e-4)
    if isinstance(item, dict):  # the kernel leaves a subclass to Python
        assert weights_of(CRF(**TIGHT).fit([[OrderedDict(item), X[0][1]], [{}]], y)) == weights_of(
            ours
        )


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "ap"},
        {"algorithm": "pa"},
        {"algorithm": "pa", "pa_type": 0, "averaging": False},
        {"algorithm": "pa", "pa_type": 1, "c": 0.01, "error_sensitive": False},
        {"algorithm": "pa", "pa_type": 2, "c": 0.1, "all_possible_states": True},
        {"algorithm": "arow"},
        {"algorithm": "arow", "variance": 0.5, "gamma": 3, "all_possible_transitions": True},
    ],
)
def test_mistake_driven_steps_are_the_same(peer, weights_of, options):
    """One sequence, so that shuffling changes nothing; 11 labels, so that they fill two vectors."""
    random = np.random.default_rng(0)
    X = [[{f"a{k}": random.random() for k in random.integers(25, size=3)} for _ in range(60)]]
    y = [[f"L{k}" for k in random.integers(11, size=60)]]
    theirs, ours = (C(max_iterations=5, **options).fit(X, y) for C in (peer.CRF, CRF))
    assert weights_of(ours, theirs) == pytest.approx(weights_of(theirs, ours), abs=2e-6)
    losses = ([each["loss"] for each in m.training_log_.iterations] for m in (ours, theirs))
    assert next(losses) == pytest.approx(next(losses), abs=2e-6)


@pytest.mark.parametrize("options", [{}, {"all_possible_states": True}])
def test_l2sgd_reaches_the_minimum_that_lbfgs_does(train, weights_of, options):
    sgd, exact = CRF("l2sgd", period=0, **options).fit(*train), CRF(**options).fit(*train)
    assert weights_of(sgd) == pytest.approx(weights_of(exact), abs=0.02)
    loss, least = (m.training_log_.last_iteration["loss"] for m in (sgd, exact))
    assert loss == pytest.approx(least, rel=2e-3)


def test_parameters_and_results_have_the_same_form(peer, train, fitted):
    theirs = inspect.signature(peer.CRF).parameters
    ours = list(inspect.signature(CRF).parameters.values())[: len(theirs)]
    assert [(p.name, p.default) for p in ours] == [(p.name, p.default) for p in theirs.values()]
    other = peer.CRF(c2=0.5).fit(*train)
    for X in (train[0], train[0][:1], [], [[]], [train[0][0], []]):
        assert fitted.predict(X).shape == other.predict(X).shape
        assert fitted.predict_marginals(X).shape == other.predict_marginals(X).shape
    assert fitted.score(*train) == other.score(*train)
    assert CRF().classes_ is CRF().state_features_ is CRF().size_ is CRF().tagger_ is None
    assert fitted.size_ > 8 * len(fitted.state_features_)


def test_the_log_scores_dev_data_alike(peer, train, dev, capsys):
    theirs = peer.CRF(**TIGHT).fit(*train, *dev).training_log_.last_iteration
    log = CRF(verbose=True).fit(*train, *dev).training_log_
    for name in ("item_accuracy", "instance_accuracy", "avg_f1", "feature_norm", "active_features"):
        assert float(log.last_iteration[name]) == pytest.approx(float(theirs[name]), rel=1e-3)
    assert log.last_iteration["scores"]["B-X"] == pytest.approx(theirs["scores"]["B-X"], abs=1e-4)
    assert capsys.readouterr().out.count("Iter ") == len(log.iterations)


def test_crfsuites_model_predicts_the_same(peer, train, dev, weights_of, tmp_path):
    path = str(tmp_path / "model.crfsuite")
    theirs, ours = peer.CRF(c1=0.1, model_filename=path).fit(*train), CRF(model_filename=path)
    assert ours.predict(dev[0]).tolist() == theirs.predict(dev[0]).tolist()
    found, wanted = (metrics.flatten(m.predict_marginals(dev[0][:40])) for m in (ours, theirs))
    assert found == [pytest.approx(token, abs=1e-12) for token in wanted]
    assert weights_of(ours) == pytest.approx(weights_of(theirs), abs=1e-6)
    assert (ours.classes_, ours.attributes_) == (theirs.classes_, theirs.attributes_)
    taggers, labels = (ours.tagger_, theirs.tagger_), dev[1][0]
    assert taggers[0].tag(dev[0][0]) == taggers[1].tag(dev[0][0])
    assert taggers[0].probability(labels) == pytest.approx(taggers[1].probability(labels))
    assert taggers[0].marginal("O", 0) == pytest.approx(taggers[1].marginal("O", 0))


def test_a_model_with_no_weights_breaks_ties_alike(peer, tmp_path):
    path, X, y = str(tmp_path / "model"), [[["a"], ["b"]]], [["P", "Q"]]
    wanted = peer.CRF(c1=100, model_filename=path).fit(X, y).predict_single(X[0])
    assert CRF(model_filename=path).predict_single(X[0]) == wanted
    assert CRF(c1=100).fit(X, y).predict_single(X[0]) == wanted


def test_real_chunks_get_the_same_weights(peer, corpora, weights_of):
    X, y = tutorial.load("conll2000", "train", 40)
    theirs, ours = (C(**TIGHT).fit(X, y) for C in (peer.CRF, CRF))
    assert weights_of(ours, theirs) == pytest.approx(weights_of(theirs, ours), abs=1e-3)
