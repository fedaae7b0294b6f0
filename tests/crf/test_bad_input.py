"""Kernels check no bounds, so nothing wrong may reach one."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from seqcrf import InputError, crf
from seqcrf.crf import Attributes, Chain, Sequences, forward_backward, viterbi
from seqcrf.crf.data import Support, seen_support
from seqcrf.crf.inference.lanes import LONGEST
from seqcrf.crf.inference.nbest import best_paths
from seqcrf.crf.online.settings import Perceptron
from seqcrf.crf.online.training import train_online

CHAIN, THREE, NEVER = Chain(np.zeros((2, 2))), Sequences([0, 3]), -np.inf
DATA = crf.Data(Attributes.plain(np.eye(3)), THREE, np.array([0, 1, 1]), CHAIN)
SUPPORT = seen_support(DATA)


def zeros():
    return np.zeros((3, 2))


def row_with(column=0, value=1.0, columns=3):
    return csr_array(([value], [column], [0, 1, 1, 1]), (3, columns))


def train_on(**changes):
    return crf.train(replace(DATA, **changes))


BAD = {
    "ragged transitions": lambda: Chain([[0, 0], [0]]),
    "no labels": lambda: Chain(np.zeros((0, 0))),
    "a NaN transition": lambda: Chain([[np.nan]]),
    "an infinite edge": lambda: Chain([[0]], [[np.inf], [0]]),
    "no bounds": lambda: Sequences([]),
    "a bare bound": lambda: Sequences(3),
    "fractional bounds": lambda: Sequences([0, 1.5]),
    "falling bounds": lambda: Sequences([0, 3, 2]),
    "bounds that wrap round": lambda: Sequences([0, 2**63 - 1, -(2**63) + 5, 3]),
    "numbers for flags": lambda: Sequences([0, 1, 3], np.array([0, 1])),
    "a token outside": lambda: THREE.holding(np.array([3])),
    "a list for sequences": lambda: viterbi(zeros(), CHAIN, [0, 3]),
    "a list for scores": lambda: viterbi(zeros().tolist(), CHAIN, THREE),
    "float32 scores": lambda: viterbi(zeros().astype(np.float32), CHAIN, THREE),
    "a short `before`": lambda: viterbi(zeros(), CHAIN, THREE, np.zeros(2, int)),
    "read-only scores": lambda: forward_backward(np.broadcast_to(0.0, (3, 2)), CHAIN, THREE),
    "a label too high": lambda: forward_backward(zeros(), CHAIN, THREE, path=np.array([0, 2, 0])),
    "a label below 0": lambda: forward_backward(zeros(), CHAIN, THREE, path=np.array([0, -1, 0])),
    "a path of floats": lambda: forward_backward(zeros(), CHAIN, THREE, path=np.zeros(3)),
    "a negative weight": lambda: forward_backward(zeros(), CHAIN, THREE, np.array([-1.0])),
    "a NaN weight": lambda: forward_backward(zeros(), CHAIN, THREE, np.array([np.nan])),
    "flat scores for n best": lambda: best_paths(np.zeros(3), CHAIN, 1),
    "a loss on other scores": lambda: crf.LogLoss(DATA.gold, THREE, 2)(np.zeros((2, 2)), CHAIN),
    "a loss on other labels": lambda: crf.LogLoss(DATA.gold * 2, THREE, 3)(zeros(), CHAIN),
    "a flat matrix": lambda: Attributes.plain(np.ones(3)),
    "factors that do not fit": lambda: Attributes(row_with(), row_with(), csr_array((2, 3))),
    "dense float64": lambda: replace(DATA.attributes, dense=zeros()),
    "a column outside": lambda: train_on(attributes=Attributes.plain(row_with(column=10**8))),
    "a NaN value": lambda: train_on(attributes=Attributes.plain(row_with(value=np.nan))),
    "a bare matrix": lambda: train_on(attributes=row_with()),
    "gold floats": lambda: train_on(gold=np.zeros(3)),
    "a gold label outside": lambda: train_on(gold=np.array([0, 2, 0])),
    "a forbidden first label": lambda: train_on(rules=Chain(np.eye(2), [[NEVER, 0], [0, 0]])),
    "a NaN base": lambda: train_on(base=zeros() * np.nan),
    "a support too wide": lambda: crf.train(DATA, support=replace(SUPPORT, states=row_with())),
    "a support's label outside": lambda: crf.train(
        DATA, support=Support(row_with(9, columns=2), SUPPORT.transitions)
    ),
    "a start too wide": lambda: crf.train(DATA, start=(row_with(), np.eye(2))),
    "base scores online": lambda: train_online(replace(DATA, base=zeros()), Perceptron()),
    "no path through known labels": lambda: train_online(
        replace(DATA, gold=np.array([0, -1, 1]), rules=Chain([[0, NEVER], [0, 0]])), Perceptron()
    ),
}


@pytest.mark.parametrize("case", BAD)
def test_it_is_refused(case):
    with pytest.raises(InputError):
        BAD[case]()


@pytest.mark.parametrize("infer", [viterbi, forward_backward])
@pytest.mark.parametrize("length", [1, 4, LONGEST + 1])
@pytest.mark.parametrize("row", [[np.nan, 0, 0], [0, 0, np.nan], [0, np.inf, 0], [NEVER] * 3])
def test_a_sequence_without_an_answer_is_named(infer, length, row):
    scores, sequences = np.zeros((length + 5, 3)), Sequences([0, 3, 3 + length, 5 + length])
    scores[3 + length // 2] = row
    with pytest.raises(InputError, match="sequence 1 has"):
        infer(scores, Chain(np.zeros((3, 3))), sequences)


@pytest.mark.parametrize("infer", [viterbi, forward_backward])
def test_a_chain_that_allows_no_path_is_refused(infer):
    with pytest.raises(InputError, match="no labelling"):
        infer(zeros(), Chain([[NEVER, 0], [NEVER, NEVER]]), THREE)


@pytest.mark.parametrize("spread", [1, 1000])  # the second needs logarithms
def test_a_long_sequence_takes_a_few_copies_of_its_scores(spread):
    random, sequences = np.random.default_rng(0), Sequences([0, 2000])
    scores, chain = (random.normal(0, spread, (rows, 32)) for rows in (2000, 32))
    chain = Chain(chain)
    forward_backward(scores.copy(), chain, sequences, path=viterbi(scores, chain, sequences))
    tracemalloc.start()
    forward_backward(scores, chain, sequences, path=viterbi(scores, chain, sequences))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (4 if spread == 1 else 8) * scores.nbytes
