"""The language model: its products, states, gradient and steps of learning."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from seqcrf.audit.check import Check, Pairs
from seqcrf.base.arrays import bounds_of
from seqcrf.language_model import Settings, classed_words
from seqcrf.language_model.learner import RATES, STEPS, Learner, Words
from seqcrf.language_model.network import Backpropagation, Network, states
from seqcrf.native.product import Multiplier
from seqcrf.native.workers import Workers
from seqcrf.reference import language_model as plain

_WORDS = 12


def _learner(random: Generator, backward: bool = False) -> tuple[Words, Learner]:
    """With no weight at zero, so that each counts."""
    vectors = random.normal(0, 0.4, (_WORDS, 7)).astype(np.float32)
    words = classed_words(vectors, random.integers(1, 100, _WORDS))
    learner = Learner(words, Settings(units=64), backward, parts=2, windows=1)
    for weights in learner.network:
        weights += random.normal(0, 0.1, weights.shape)
    return words, learner


def _products(random: Generator) -> Pairs:
    for rows, depth, columns in (1, 3, 32), (199, 270, 64):
        A = random.normal(size=(rows, depth)).astype(np.float32)
        B = random.normal(size=(depth, columns)).astype(np.float32)
        yield Multiplier()(A, B), A.astype(float) @ B
        yield Multiplier()(np.asfortranarray(A), B), A.astype(float) @ B


def _states(random: Generator) -> Pairs:
    words, learner = _learner(random)
    network, bounds = learner.network, bounds_of(random.integers(1, 5, 100))
    tokens = random.integers(_WORDS, size=bounds[-1])
    for way in 1, -1:
        found = np.zeros((len(tokens), network.units))
        for places, h in states(network, words.vectors @ network.mixing, tokens, bounds, way < 0):
            found[places] = h
        sequences = (words.vectors[tokens[a:b]][::way] for a, b in pairwise(bounds))
        yield found, np.vstack([plain.states(network, each)[::way] for each in sequences])


def _gradient(random: Generator) -> Pairs:
    """Along a random direction in each array of weights."""
    (vectors, classes, above, _), learner = _learner(random)
    network, (tokens, following) = learner.network, random.integers(_WORDS, size=(2, 6, 3))
    fast, targets = Backpropagation(network, *tokens.shape), classes[following]

    def loss(weights: Network) -> float:
        windows = zip(vectors[tokens.T], targets.T, strict=True)
        return sum(plain.loss(weights, above, *each) for each in windows)

    yield fast(vectors, tokens, targets, above), loss(network)
    for name, weights in network._asdict().items():
        direction = random.normal(size=weights.shape)
        up, down = (network._replace(**{name: weights + by * direction}) for by in (1e-6, -1e-6))
        yield (getattr(fast.gradient, name) * direction).sum(), (loss(up) - loss(down)) / 2e-6


def _learning(random: Generator) -> Pairs:
    """Adam takes a full step on a gradient that is only rounding, so the mean error is compared."""
    (vectors, classes, above, _), learner = _learner(random, backward=True)
    texts, paces = random.integers(_WORDS, size=(3, 2, STEPS + 1)), (0.5, 1.0, 0.2)
    batches = [[(vectors[w[:-1]], classes[w[1:]]) for w in each[:, ::-1]] for each in texts]
    expected = plain.train(learner.network, above, batches, np.outer(paces, RATES).tolist())
    with Workers(2) as workers:
        for step, (windows, pace) in enumerate(zip(texts, paces, strict=True), 1):
            learner.learn(windows, step, pace, workers)
    for found, wanted in zip(learner.network, expected, strict=True):
        yield abs(found - wanted).mean(), 0


CHECKS = [
    Check("float32 matrix product", "NumPy's, in float64", 1e-3, _products),
    Check("language model: states", "a token at a time", 1e-5, _states),
    Check("language model: gradient", "finite differences", 1e-4, _gradient),
    Check("language model: learning", "three steps of Adam", 1e-5, _learning),
]
