import numpy as np
import pytest

from seqcrf import InputError
from seqcrf.crf import Chain, Sequences, viterbi
from seqcrf.crf.inference.nbest import best_paths
from seqcrf.reference.crf import all_paths


@pytest.mark.parametrize("tokens", [1, 2, 5])
@pytest.mark.parametrize("n", [1, 7, 10**12])
def test_paths_are_the_best_of_all_that_are_allowed(tokens, n):
    random = np.random.default_rng(tokens)
    scores, transitions, edges = (random.normal(size=(rows, 3)) for rows in (tokens, 3, 2))
    transitions[0, 2] = edges[0, 2] = -np.inf
    chain = Chain(transitions, edges)
    every, totals = all_paths(scores, chain)
    best = (-totals).argsort()[: min(n, np.isfinite(totals).sum())]
    paths, probabilities = best_paths(np.pad(scores, ((0, 0), (0, 5))), chain, n)
    assert paths.tolist() == every[best].tolist()
    assert probabilities == pytest.approx(np.exp(totals[best]) / np.exp(totals).sum())


def test_the_first_of_tied_paths_is_viterbis():
    random = np.random.default_rng(0)
    for _ in range(20):
        scores, chain = random.integers(0, 2, (6, 3)) * 1.0, Chain(random.integers(0, 2, (3, 3)))
        first = best_paths(scores, chain, 4)[0][0]
        assert first.tolist() == viterbi(scores, chain, Sequences([0, 6])).tolist()


@pytest.mark.parametrize("n", [0, 1.5, 10**12])
def test_a_bad_count_is_refused(n):
    with pytest.raises(InputError, match="ask for"):
        best_paths(np.zeros((100, 3)), Chain(np.zeros((3, 3))), n)
