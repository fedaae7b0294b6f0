from dataclasses import replace
from itertools import pairwise

import numpy as np
import pycrfsuite
import pytest
from scipy import optimize, sparse

from seqcrf import crf
from seqcrf.base.arrays import bounds_of
from seqcrf.crf.data import UNKNOWN, seen_support, sharing_support
from seqcrf.crf.objective import Objective
from seqcrf.crf.variables import Variables
from seqcrf.native.workers import Workers
from seqcrf.reference.crf import all_paths

TIGHT = crf.Stopping(epsilon=1e-8, period=0, max_iterations=3000)


def loss_of_every_path(data, states, chain, penalty):
    scores = data.attributes.flattened() @ states + (0 if data.base is None else data.base)
    weights = np.concatenate([states.ravel(), chain.transitions.ravel()])
    total = penalty.c1 * abs(weights).sum() + penalty.c2 * weights @ weights
    for number, (start, end) in enumerate(pairwise(data.sequences.bounds)):
        (paths, totals), gold = all_paths(scores[start:end], chain), data.gold[start:end]
        fitting = ((paths == gold) | (gold == UNKNOWN)).all(axis=1)
        loss = np.logaddexp.reduce(totals) - np.logaddexp.reduce(totals[fitting])
        total += loss * (1 if data.weights is None else data.weights[number])
    return total


def make_data(sequences=30, labels=3, longest=5, seed=0, lowest=-1.0):
    """Common, rare, duplicate and real-valued attributes, both direct and in bundles."""
    random = np.random.default_rng(seed)
    bounds = bounds_of(random.integers(1, longest + 1, sequences))

    def matrix(rows, densities):
        present = random.random((rows, len(densities))) < densities
        return present * random.choice([1, 1, 1, 0.5, 2, lowest], present.shape)

    densities = np.geomspace(0.6, 0.01, 24)
    direct, bundles = matrix(bounds[-1], densities), matrix(12, densities / 2)
    uses = matrix(bounds[-1], np.full(12, 0.15))
    direct[:, [5, 6, 20]], bundles[:, [5, 6, 20]] = direct[:, [4, 4, 21]], bundles[:, [4, 4, 21]]
    attributes = crf.Attributes(*map(sparse.csr_array, (direct, uses, bundles)))
    truth = attributes.flattened() @ random.normal(size=(24, labels))
    gold = (truth + random.gumbel(size=truth.shape)).argmax(axis=1)
    return crf.Data(attributes, crf.Sequences(bounds), gold, crf.Chain(np.zeros((labels, labels))))


@pytest.mark.parametrize(("labels", "longest"), [(3, 5), (11, 3)])
def test_loss_equals_enumeration_and_gradient_equals_finite_differences(labels, longest):
    data, penalty = make_data(labels=labels, longest=longest), crf.Penalty(0.3, 0.2)
    data.gold[::7] = UNKNOWN
    data = replace(data, weights=np.linspace(0, 2, len(data.sequences)))
    variables = Variables(data, seen_support(data))
    objective = Objective(data, variables, penalty, Workers(1))
    x = np.random.default_rng(1).normal(size=len(objective.l1))
    gradient, spare = np.empty_like(x), np.empty_like(x)
    loss = objective(x, gradient) + objective.l1 @ abs(x)
    expected = loss_of_every_path(data, variables.states(x).toarray(), variables.chain(x), penalty)
    assert loss == pytest.approx(expected, rel=1e-12)
    steps = 1e-5 * np.eye(len(x))
    slopes = [(objective(x + step, spare) - objective(x - step, spare)) / 2e-5 for step in steps]
    assert gradient == pytest.approx(slopes, abs=1e-6)


def test_reaches_the_minimum_that_scipy_finds():
    data, penalty = make_data(), crf.Penalty(c2=0.1)
    variables = Variables(data, seen_support(data))
    objective = Objective(data, variables, penalty, Workers(1))

    def both(x):
        gradient = np.empty_like(x)
        return objective(x, gradient), gradient

    theirs = optimize.minimize(both, 0 * objective.l1, jac=True, method="L-BFGS-B", tol=1e-14)
    assert crf.train(data, penalty, TIGHT).losses[-1] == pytest.approx(theirs.fun, rel=1e-9)


@pytest.mark.parametrize(("c1", "c2"), [(0, 1), (0, 0.05), (0.3, 0.1)])
def test_weights_and_loss_equal_crfsuites(c1, c2, tmp_path):
    data = make_data(sequences=80, labels=4, longest=9, lowest=1.0)
    rows = data.attributes.flattened().toarray()
    settings = {"c1": c1, "c2": c2, "epsilon": 1e-8, "delta": 1e-12}
    peer = pycrfsuite.Trainer(params=settings, verbose=False)
    for start, end in pairwise(data.sequences.bounds):
        items = [{str(a): row[a] for a in row.nonzero()[0]} for row in rows[start:end]]
        peer.append(items, list(map(str, data.gold[start:end])))
    peer.train(str(tmp_path / "peer"))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(tmp_path / "peer"))
    states, transitions = np.zeros((24, 4)), np.zeros((4, 4))
    info = tagger.info()
    for table, weights in ((states, info.state_features), (transitions, info.transitions)):
        for (row, column), weight in weights.items():
            table[int(row), int(column)] = weight

    fit = crf.train(data, crf.Penalty(c1, c2), TIGHT)
    assert fit.losses[-1] == pytest.approx(peer.logparser.last_iteration["loss"], rel=1e-7)
    assert fit.states.toarray() == pytest.approx(states, abs=1e-4)
    assert fit.chain.transitions == pytest.approx(transitions, abs=1e-4)


@pytest.mark.parametrize("c1", [0, 0.1])
def test_threads_change_no_bit(c1):
    data = with_extras(make_data(sequences=2500, labels=9, longest=30))
    stopping = crf.Stopping(max_iterations=6)
    one, *others = (crf.train(data, crf.Penalty(c1), stopping, threads=n) for n in (1, 2, 5))
    for other in others:
        assert other.losses == one.losses
        assert np.array_equal(other.states.data, one.states.data)


def test_huge_values_train_to_the_same_predictions_as_small_ones():
    data = make_data(sequences=200)
    matrix = data.attributes.flattened()
    scaled = replace(data, attributes=crf.Attributes.plain(matrix * 1e4))
    usual = crf.train(data, crf.Penalty(c2=0), TIGHT)
    huge = crf.train(scaled, crf.Penalty(c2=0), TIGHT)
    assert huge.losses[-1] == pytest.approx(usual.losses[-1], rel=1e-4)


def test_a_warm_start_begins_at_the_loss_where_the_last_fit_ended():
    data = make_data()
    first = crf.train(data, stopping=crf.Stopping(max_iterations=4))
    second = crf.train(data, start=(first.states, first.chain.transitions))
    assert second.losses[0] == pytest.approx(first.losses[-1], rel=1e-12)


def test_shared_weights_have_the_right_loss_and_gradient_and_survive_a_warm_start():
    data, penalty = make_data(), crf.Penalty(c2=0)
    support = sharing_support(data, np.array([[0, 1.5, 1.5], [1, 0, 1]]), common=10)
    variables = Variables(data, support)
    objective = Objective(data, variables, penalty, Workers(1))
    x, direction = np.random.default_rng(2).normal(size=(2, len(variables)))

    def loss(x):
        return loss_of_every_path(data, variables.states(x).toarray(), variables.chain(x), penalty)

    gradient = np.empty_like(x)
    assert objective(x, gradient) == pytest.approx(loss(x), rel=1e-12)
    slope = (loss(x + 1e-5 * direction) - loss(x - 1e-5 * direction)) / 2e-5
    assert gradient @ direction == pytest.approx(slope, rel=1e-6)
    first = crf.train(data, stopping=TIGHT, support=support)
    second = crf.train(data, support=support, start=(first.states, first.chain.transitions))
    assert second.losses[0] == pytest.approx(first.losses[-1], rel=1e-9)


def with_extras(data, d=11):
    """Dense attributes, base scores, and rules that score as well as forbid."""
    random, labels = np.random.default_rng(3), data.rules.labels
    dense = (random.normal(size=(len(data.gold), d)) * np.geomspace(0.1, 5, d)).astype(np.float32)
    return replace(
        data,
        attributes=replace(data.attributes, dense=dense),
        base=random.normal(size=(len(data.gold), labels)),
        rules=crf.Chain(random.normal(size=(labels, labels)), random.normal(size=(2, labels))),
    )


@pytest.mark.parametrize("partial", [False, True])
def test_dense_attributes_and_fixed_scores_have_the_right_loss_and_gradient(partial):
    data, penalty = with_extras(make_data()), crf.Penalty(c2=0)
    if partial:
        data.gold[::7] = UNKNOWN
    support = sharing_support(data, np.array([[0, 1.5, 1.5]]), common=10)
    variables = Variables(data, support)
    objective = Objective(data, variables, penalty, Workers(1))
    x, direction = np.random.default_rng(2).normal(size=(2, len(variables)))

    def loss(x):
        return loss_of_every_path(data, variables.states(x).toarray(), variables.chain(x), penalty)

    gradient = np.empty_like(x)
    assert objective(x, gradient) == pytest.approx(loss(x), rel=1e-12)
    slope = (loss(x + 1e-5 * direction) - loss(x - 1e-5 * direction)) / 2e-5
    assert gradient @ direction == pytest.approx(slope, rel=1e-6)
    first = crf.train(data, stopping=TIGHT, support=support)
    second = crf.train(data, support=support, start=(first.states, first.chain.transitions))
    assert second.losses[0] == pytest.approx(first.losses[-1], rel=1e-9)


def test_dense_attributes_need_no_sparse_ones_beside_them():
    data = with_extras(make_data())
    dense = data.attributes.dense
    alone = replace(crf.Attributes.plain(sparse.csr_array((len(dense), 0))), dense=dense)
    found, expected = (
        crf.train(replace(data, attributes=each), stopping=TIGHT).states.toarray()
        for each in (alone, crf.Attributes.plain(dense))
    )
    assert found == pytest.approx(expected, abs=1e-6)
