"""The CRF and its optimiser, on random problems."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from seqcrf import crf, lbfgs
from seqcrf.audit.check import Check, Pairs
from seqcrf.base.arrays import Floats, bounds_of
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.data import UNKNOWN, seen_support
from seqcrf.crf.inference import log_space
from seqcrf.crf.objective import Objective
from seqcrf.crf.variables import Variables
from seqcrf.lbfgs.minimise import MEMORIES
from seqcrf.native.workers import Workers
from seqcrf.reference import crf as plain_crf
from seqcrf.reference import lbfgs as plain_lbfgs
from seqcrf.reference import objective as plain_objective

Problem = tuple[Floats, crf.Chain, crf.Sequences]

MOST_PATHS = 5000  # that are written out for one sequence
EVERY_PATH = "every path, written out"


def _parts(chains: crf.Sequences) -> list[slice]:
    return [slice(*bounds) for bounds in pairwise(chains.bounds)]


def _random_problems(random: Generator) -> Iterator[Problem]:
    """The widest scores defeat scaling, and so check the fall-back to logarithms."""
    for labels, spread in (2, 1), (5, 3), (6, 60), (3, 1000):
        lengths = random.integers(1, 5, 19)
        steps = random.normal(0, spread, (labels, labels))
        steps[1:][random.random((labels - 1, labels)) < 0.2] = -np.inf
        chain = crf.Chain(steps, random.normal(size=(2, labels)))
        scores = random.normal(0, spread, (lengths.sum(), labels))
        yield scores, chain, crf.Sequences(bounds_of(lengths))


def forward_backward(
    problems: Callable[[Generator], Iterator[Problem]], random: Generator
) -> Pairs:
    for scores, chain, chains in problems(random):
        marginals, counts = scores.copy(), np.zeros_like(chain.transitions)
        found = crf.forward_backward(marginals, chain, chains)
        for part, log_z in zip(_parts(chains), found.log_z, strict=True):
            short = chain.labels ** len(scores[part]) <= MOST_PATHS
            expected = (plain_crf if short else log_space).posterior(scores[part], chain)
            yield from zip((log_z, marginals[part]), expected, strict=False)
            counts += expected[2].sum(axis=0)
        yield found.pair_counts, counts


def viterbi(problems: Callable[[Generator], Iterator[Problem]], random: Generator) -> Pairs:
    """Scores are compared, not labels, since paths can tie."""
    for scores, chain, chains in problems(random):
        path = crf.viterbi(scores, chain, chains)
        for part in _parts(chains):
            if chain.labels ** len(scores[part]) <= MOST_PATHS:
                paths, totals = plain_crf.all_paths(scores[part], chain)
                yield totals[(paths == path[part]).all(axis=1)], [totals.max()]


def _gradient(random: Generator) -> Pairs:
    labels, bounds = 3, bounds_of(random.integers(1, 5, 10))
    shapes = (bounds[-1], 8), (bounds[-1], 4), (4, 8)
    parts = (Matrix(random.choice([0, 0, 0, 1, 1, -0.5], shape)) for shape in shapes)
    gold = random.integers(labels, size=bounds[-1])
    gold[::7] = UNKNOWN
    rules = crf.Chain(np.zeros((labels, labels)))
    data = crf.Data(crf.Attributes(*parts), crf.Sequences(bounds), gold, rules)
    variables, penalty = Variables(data, seen_support(data)), crf.Penalty(c2=0.2)

    def loss(x: Floats) -> float:
        states = Matrix(variables.states(x)).toarray()
        return plain_objective.loss(data, states, variables.chain(x), penalty)

    x, gradient, step = random.normal(size=len(variables)), np.zeros(len(variables)), 1e-5
    yield Objective(data, variables, penalty, Workers(1))(x, gradient), loss(x)
    yield gradient, [(loss(x + h) - loss(x - h)) / (2 * step) for h in step * np.eye(len(x))]


def _lbfgs(random: Generator) -> Pairs:
    """On least squares: each step's direction, and then the conditions for a minimum under L1."""
    a, b, c1 = random.normal(size=(40, 25)), random.normal(size=40), 6.0

    def slope(x: Floats) -> Floats:
        return 2 * a.T @ (a @ x - b)

    def objective(x: Floats, gradient: Floats) -> float:
        gradient[:] = slope(x)
        return float(((a @ x - b) ** 2).sum())

    points: list[Floats] = [np.zeros(25)]
    stopping = crf.Stopping(max_iterations=15)
    lbfgs.minimise(objective, points[0], stopping, callback=lambda x, _: points.append(x.copy()))
    pairs = [(new - old, slope(new) - slope(old)) for old, new in pairwise(points)]
    for k, (step, _) in enumerate(pairs[1:], 1):
        wanted = plain_lbfgs.direction(pairs[:k][-MEMORIES:], slope(points[k]))
        yield step / np.linalg.norm(step), wanted / np.linalg.norm(wanted)
    x = lbfgs.minimise(objective, points[0], crf.Stopping(1000, epsilon=1e-9, period=0), c1).x
    pull = -slope(x) / c1
    yield pull, np.where(x == 0, pull.clip(-1, 1), np.sign(x))


CHECKS = [
    Check("forward-backward", EVERY_PATH, 1e-8, partial(forward_backward, _random_problems)),
    Check("Viterbi", EVERY_PATH, 1e-9, partial(viterbi, _random_problems)),
    Check("loss and gradient", "every path, and finite differences", 1e-6, _gradient),
    Check("L-BFGS and OWL-QN", "the full BFGS update; optimality under L1", 1e-5, _lbfgs),
]
