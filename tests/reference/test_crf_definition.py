"""The audit trusts the references, so they are held to the definitions themselves."""

import numpy as np
import pytest

from seqcrf.reference import crf, lbfgs


def test_the_recursions_equal_every_path_written_out():
    random = np.random.default_rng(0)
    scores, transitions, edges = (random.normal(0, 2, (rows, 3)) for rows in (5, 3, 2))
    transitions[0, 1] = edges[0, 2] = -np.inf
    chain = crf.Chain(transitions, edges)
    paths, totals = crf.all_paths(scores, chain)
    chances, on = np.exp(totals) / np.exp(totals).sum(), np.eye(3)[paths]
    log_z, marginals, pairs = crf.posterior(scores, chain)
    assert log_z == pytest.approx(np.log(np.exp(totals).sum()))
    assert marginals == pytest.approx(np.einsum("p,pti->ti", chances, on))
    assert pairs == pytest.approx(np.einsum("p,pti,ptj->tij", chances, on[:, :-1], on[:, 1:]))
    assert crf.best_path(scores, chain).tolist() == paths[totals.argmax()].tolist()


def test_it_trains_on_its_own_records_and_numpy_alone():
    gold, rules = np.array([0, 1, 1, 0, 2]), crf.Chain(np.zeros((3, 3)), np.zeros((2, 3)))
    X, sequences = np.eye(3)[gold], crf.Sequences(np.array([0, 3, 5]))
    fit = crf.train(crf.Data(crf.Attributes(X), sequences, gold, rules), crf.Penalty(0.01, 0.1))
    assert crf.viterbi(X @ fit.states, fit.chain, sequences).tolist() == gold.tolist()


def test_the_two_loops_equal_the_bfgs_update_of_a_whole_matrix():
    random = np.random.default_rng(0)
    steps, gradient = random.normal(size=(4, 7)), random.normal(size=7)
    pairs = [(s, s * random.uniform(1, 9, 7)) for s in steps]
    s, y = pairs[-1]
    H = np.eye(7) * (s @ y) / (y @ y)
    for s, y in pairs:
        V = np.eye(7) - np.outer(y, s) / (s @ y)
        H = V.T @ H @ V + np.outer(s, s) / (s @ y)
    assert lbfgs.direction(pairs, gradient) == pytest.approx(-H @ gradient)
