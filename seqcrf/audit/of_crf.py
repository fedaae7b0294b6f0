"""The CRF's inference and training, on random problems."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from seqcrf import crf
from seqcrf.audit.check import Check, Pairs
from seqcrf.base.arrays import Floats, Ints, bounds_of
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.data import UNKNOWN, Anchors, sharing_support
from seqcrf.crf.inference.lanes import LONGEST
from seqcrf.crf.inference.nbest import best_paths
from seqcrf.crf.online.settings import Arow, PassiveAggressive, Perceptron, Sgd
from seqcrf.crf.online.training import train_online
from seqcrf.reference import crf as plain_crf
from seqcrf.reference import online as plain_online

Problem = tuple[Floats, crf.Chain, crf.Sequences]
Problems = Callable[[Generator], Iterator[Problem]]

MOST_PATHS = 5000  # that are written out for one sequence
EVERY_PATH = "every path, written out"


def _random_chain(random: Generator, labels: int, spread: float) -> crf.Chain:
    transitions = random.normal(0, spread, (labels, labels))
    transitions[1:][random.random((labels - 1, labels)) < 0.4] = -np.inf
    return crf.Chain(transitions, random.normal(size=(2, labels)))


def _random_problems(random: Generator) -> Iterator[Problem]:
    """The widest scores defeat scaling, and so check the fall-back to logarithms. A long sequence
    is taken by kernels of its own."""
    for labels, spread, long in (
        (2, 1, 0),
        (5, 3, 0),
        (9, 1, 1),
        (40, 2, 0),
        (6, 60, 0),
        (3, 1e3, 0),
    ):
        lengths = [*random.integers(1, 6, 11), long * (LONGEST + 1), 1]
        scores = random.normal(0, spread, (sum(lengths), labels))
        yield scores, _random_chain(random, labels, spread), crf.Sequences(bounds_of(lengths))


def forward_backward(problems: Problems, random: Generator) -> Pairs:
    for scores, chain, sequences in problems(random):
        weights, found, expected = random.random(len(sequences)), scores.copy(), scores.copy()
        log_z, counts, _ = crf.forward_backward(found, chain, sequences, weights)
        plain = plain_crf.forward_backward(expected, chain, sequences, weights)
        yield from zip((log_z, counts, found), (*plain, expected), strict=True)


def _path_pairs(random: Generator) -> Pairs:
    for scores, chain, sequences in _random_problems(random):
        path = random.integers(chain.labels, size=len(scores))
        found = crf.forward_backward(scores.copy(), chain, sequences, path=path).path_pairs
        for _, own in plain_crf.parts(sequences):
            pairs, y = plain_crf.posterior(scores[own], chain)[2], path[own]
            yield found[own][1:], pairs[np.arange(len(pairs)), y[:-1], y[1:]]


def same_scores(found: Ints, expected: Ints, scores: Floats, chain: Any, sequences: Any) -> Pairs:
    """Two best paths' scores are compared, not their labels, since paths can tie."""
    for _, own in plain_crf.parts(sequences):
        totals = plain_crf.path_scores(np.array([found[own], expected[own]]), scores[own], chain)
        yield totals[0], totals[1]


def viterbi(problems: Problems, random: Generator) -> Pairs:
    for problem in problems(random):
        yield from same_scores(crf.viterbi(*problem), plain_crf.viterbi(*problem), *problem)


def _n_best(random: Generator) -> Pairs:
    for labels, tokens in (2, 7), (5, 4), (9, 3):
        scores, chain = random.normal(size=(tokens, labels)), _random_chain(random, labels, 1)
        paths, totals = plain_crf.all_paths(scores, chain)
        best = np.argsort(-totals)[: min(12, np.isfinite(totals).sum())]
        chances = np.exp(totals[best] - np.logaddexp.reduce(totals))
        yield from zip(best_paths(scores, chain, 12), (paths[best], chances), strict=True)


def _random_data(
    random: Generator, labels: int, tokens: int, partial: bool = False, extras: bool = False
) -> crf.Data:
    """Attributes that are common, rare and repeated, both direct and in bundles; weighted
    sequences; and forbidden transitions. `extras` are dense attributes and fixed scores."""

    def matrix(rows: int, densities: Floats) -> Floats:
        present = random.random((rows, len(densities))) < densities
        return present * random.uniform(-1, 2, present.shape)

    densities = np.geomspace(1, 0.02, 20)
    direct, bundles = matrix(tokens, densities), matrix(6, densities / 2)
    direct[:, 5], bundles[:, 5] = direct[:, 4], bundles[:, 4]
    uses = 1.0 * (random.random((tokens, 6)) < 0.3)
    dense = random.normal(size=(tokens, 11)).astype(np.float32) if extras else None
    attributes = crf.Attributes(Matrix(direct), Matrix(uses), Matrix(bundles), dense)
    cuts = np.sort(random.choice(np.arange(1, tokens), tokens // 5, replace=False))
    sequences, gold = crf.Sequences([0, *cuts, tokens]), random.permutation(tokens) % labels
    transitions = np.where(random.random((labels, labels)) < 0.3, -np.inf, 0.0)
    transitions[gold[:-1], gold[1:]] = 0
    if partial:
        gold[random.random(tokens) < 0.2] = UNKNOWN
    fixed = extras * random.normal(size=(labels + 2, labels))
    rules = crf.Chain(transitions + fixed[2:], fixed[:2])
    base = random.normal(size=(tokens, labels)) if extras else None
    anchors = Anchors(np.arange(labels) < 2, random.integers(3, size=attributes.count) / 2, 1.5)
    weights = random.uniform(0.5, 2, len(sequences))
    return crf.Data(attributes, sequences, gold, rules, weights, base, anchors if extras else None)


def _fits(found: Any, expected: plain_crf.Fit) -> Pairs:
    yield found.states.toarray(), expected.states
    yield found.chain.transitions, expected.chain.transitions


def _training(
    labels: int, random: Generator, tokens: int = 60, iterations: int = 9, c1: float = 0.0,
    shared: bool = False, threads: int = 1, **kind: bool,
) -> Pairs:  # fmt: skip
    """With the departures off, every step is the same."""
    data = _random_data(random, labels, tokens, **kind)
    given = data, crf.Penalty(c1, 0.3), crf.Stopping(iterations)
    sets = 1.5 * (random.random((3, labels)) < 0.5)
    fast = sharing_support(data, sets, tokens // 2) if shared else None
    plain = plain_crf.sharing_support(data, sets, tokens // 2) if shared else None
    found = crf.train(*given, fast, threads, easing=False, rescaling=False)
    expected = plain_crf.train(*given, plain, easing=False)
    yield found.losses, expected.losses
    yield from _fits(found, expected)


def _minimum(random: Generator) -> Pairs:
    """With them on, the way differs and the end does not."""
    data, stopping = _random_data(random, 5, 30, extras=True), crf.Stopping(epsilon=1e-6, period=0)
    penalty = crf.Penalty(0.2, 2.0)
    expected = plain_crf.train(data, penalty, stopping, easing=False)
    yield from _fits(crf.train(data, penalty, stopping, threads=1), expected)


def _online(all_settings: list[Any], random: Generator) -> Pairs:
    """Weights start at random, so that no two paths tie."""
    for settings in all_settings:
        data = _random_data(random, 9, 45, partial=True)
        start = (
            Matrix(random.normal(0, 0.1, (data.attributes.count, 9))),
            random.normal(size=(9, 9)),
        )
        found = train_online(data, settings, seed=1, start=start)
        expected = plain_online.train_online(data, settings, seed=1, start=start)
        yield found.losses, expected.losses
        yield from _fits(found, expected)


_TRAINING = {
    "5 labels": partial(_training, 5),
    "9 labels, some unknown": partial(_training, 9, partial=True),
    "40 labels, shared weights": partial(_training, 40, shared=True, iterations=5),
    "L1, shared weights": partial(_training, 9, c1=0.2, shared=True),
    "dense attributes, fixed scores": partial(_training, 9, shared=True, extras=True),
    "3 threads": partial(_training, 5, tokens=1600, iterations=2, threads=3, extras=True),
}
_ONLINE: dict[str, list[Any]] = {
    "ap": [Perceptron(2)],
    "pa": [PassiveAggressive(2, 0, kind, 0.05, kind > 0, kind < 2) for kind in range(3)],
    "arow": [Arow(2, variance=0.5, gamma=2.0)],
    "l2sgd": [Sgd(2, calibration_samples=4, calibration_candidates=3)],
}
_RECURSIONS, _TRAINED = "the recursions, in logarithms", "the reference's losses and weights"
CHECKS = [
    Check("forward-backward", _RECURSIONS, 1e-6, partial(forward_backward, _random_problems)),
    Check("pair marginals on a path", _RECURSIONS, 1e-8, _path_pairs),
    Check("Viterbi", "the recursion's best score", 1e-9, partial(viterbi, _random_problems)),
    Check("n best paths", EVERY_PATH, 1e-9, _n_best),
    *(Check(f"training: {name}", _TRAINED, 1e-7, each) for name, each in _TRAINING.items()),
    Check("training: default settings", "the reference's minimum", 1e-4, _minimum),
    *(Check(f"online: {n}", _TRAINED, 1e-7, partial(_online, each)) for n, each in _ONLINE.items()),
]
