import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqcrf.base.arrays import bounds_of
from seqcrf.crf import Chain, Sequences, forward_backward, viterbi
from seqcrf.crf.inference import lanes
from seqcrf.model.coding import Coding
from seqcrf.reference import crf as reference


@st.composite
def problems(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    labels, spread = draw(st.integers(1, 6)), draw(st.sampled_from([0.1, 3, 60, 400, 5000]))
    lengths = random.integers(0, 5, draw(st.integers(1, 19)))
    transitions, edges = random.normal(0, spread, (labels, labels)), random.normal(size=(2, labels))
    if draw(st.booleans()):
        transitions[random.random((labels, labels)) < 0.4] = edges[:, -1] = -np.inf
        transitions[0, 0] = edges[:, 0] = 0
    scores = random.normal(0, spread, (lengths.sum(), labels))
    return scores, Chain(transitions, edges), Sequences(bounds_of(lengths))


def parts(sequences):
    bounds = sequences.bounds
    return [(i, slice(*bounds[i : i + 2])) for i in sequences.lengths.nonzero()[0]]


@given(problems())
def test_forward_backward_equals_the_reference(problem):
    scores, chain, sequences = problem
    weights = np.linspace(0.5, 2, len(sequences))
    marginals, counts = scores.copy(), np.zeros_like(chain.transitions)
    found = forward_backward(marginals, chain, sequences, weights)
    for i, part in parts(sequences):
        log_z, expected, pairs = reference.posterior(scores[part], chain)
        assert found.log_z[i] == pytest.approx(log_z, abs=1e-9)
        assert np.allclose(marginals[part], weights[i] * expected, rtol=0, atol=1e-9)
        counts += weights[i] * pairs.sum(axis=0)
    assert np.allclose(found.pair_counts, counts, rtol=0, atol=1e-8)
    assert not found.log_z[sequences.lengths == 0].any()


@given(problems())
def test_viterbi_and_its_pair_marginals_equal_the_reference(problem):
    scores, chain, sequences = problem
    path = viterbi(scores, chain, sequences)
    found = forward_backward(scores.copy(), chain, sequences, path=path).path_pairs
    for _, part in parts(sequences):
        best = reference.best_path(scores[part], chain)
        assert path[part].tolist() == best.tolist()
        pairs = reference.posterior(scores[part], chain)[2]
        expected = pairs[np.arange(len(pairs)), best[:-1], best[1:]]
        assert np.allclose(found[part][1:], expected, rtol=0, atol=1e-9)


def best_score(scores, chain):
    delta = scores[0] + chain.edges[0]
    for row in scores[1:]:
        delta = row + (delta[:, None] + chain.transitions).max(axis=0)
    return (delta + chain.edges[1]).max()


@pytest.mark.parametrize("kinds", [2, 5, 25])
def test_many_labels_with_most_steps_forbidden(kinds):
    """Too many paths to write out, and several blocks of steps that are partly skipped."""
    random, rules = np.random.default_rng(kinds), Coding(tuple(map(str, range(kinds)))).rules()
    chain = Chain(rules.transitions + random.normal(size=rules.transitions.shape), rules.edges)
    sequences = Sequences(bounds_of(random.integers(1, 12, 11)))
    scores = random.normal(0, 2, (sequences.tokens, chain.labels))
    path, marginals, counts = viterbi(scores, chain, sequences), scores.copy(), 0
    found = forward_backward(marginals, chain, sequences)
    for i, part in parts(sequences):
        log_z, expected, pairs = reference.posterior(scores[part], chain)
        assert found.log_z[i] == pytest.approx(log_z)
        assert np.allclose(marginals[part], expected, rtol=0, atol=1e-9)
        counts, own = counts + pairs.sum(axis=0), path[part]
        steps = chain.transitions[own[:-1], own[1:]].sum() + chain.edges[[0, 1], own[[0, -1]]].sum()
        states = scores[part][np.arange(len(own)), own].sum()
        assert states + steps == pytest.approx(best_score(scores[part], chain))
    assert np.allclose(found.pair_counts, counts, rtol=0, atol=1e-8)


def test_inference_passes_over_the_sequences_not_asked_for():
    scores, chain = np.tile([0.0, 1.0], (6, 1)), Chain(np.zeros((2, 2)))
    middle = Sequences([0, 2, 2, 4, 6]).holding(np.array([2]))
    assert viterbi(scores, chain, middle, before=np.full(6, 7)).tolist() == [7, 7, 1, 1, 7, 7]
    forward_backward(scores, chain, middle)
    assert scores[:, 1] == pytest.approx([1, 1, *[np.e / (1 + np.e)] * 2, 1, 1])


@given(problems())
def test_sequences_that_run_alone_give_the_same(problem):
    scores, chain, sequences = problem
    weights = np.linspace(0.5, 2, len(sequences))
    for path in None, viterbi(scores, chain, sequences):
        wanted, marginals = scores.copy(), scores.copy()
        expected = forward_backward(wanted, chain, sequences, weights, path)
        with pytest.MonkeyPatch.context() as patch:
            for module in lanes, sys.modules["seqcrf.crf.inference.forward_backward"]:
                patch.setattr(module, "LONGEST", 1)
            assert path is None or viterbi(scores, chain, sequences).tolist() == path.tolist()
            found = forward_backward(marginals, chain, sequences, weights, path)
        for one, other in zip((marginals, *found), (wanted, *expected), strict=True):
            assert np.allclose(one, other, rtol=0, atol=1e-9)


def test_ties_go_to_the_lowest_label():
    assert viterbi(np.zeros((3, 4)), Chain(np.zeros((4, 4))), Sequences([0, 3])).tolist() == [0] * 3


def test_a_long_sequence_with_many_labels_equals_the_reference():
    random = np.random.default_rng(0)
    scores, chain = random.normal(0, 4, (3000, 43)), Chain(random.normal(0, 4, (43, 43)))
    log_z, expected, _ = reference.posterior(scores, chain)
    assert forward_backward(scores, chain, Sequences([0, 3000])).log_z[0] == pytest.approx(log_z)
    assert np.allclose(scores, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("size", [1e3, 1e30, 1e300, 1.7e308])
@pytest.mark.filterwarnings("ignore:overflow")
def test_marginals_stay_finite_at_any_magnitude(size):
    random = np.random.default_rng(1)
    scores, chain = (
        size * random.uniform(-1, 1, (40, 3)),
        Chain(size * random.uniform(-1, 1, (3, 3))),
    )
    found = forward_backward(scores, chain, Sequences([0, 40]))
    assert scores.sum(axis=1) == pytest.approx(np.ones(40))
    assert np.isfinite(found.log_z).all()
