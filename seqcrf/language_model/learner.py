"""One direction's network as it learns: a batch of windows in, a step of Adam out.

    m = b1 m + (1 - b1) g,    v = b2 v + (1 - b2) g^2,    w = w - rate m / sqrt(v)

Departure from Kingma and Ba (2015): a small constant is added to m and v at each step, in place of
epsilon. That also keeps them from decaying into subnormal numbers, on which processors are slow.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from seqcrf.base.arrays import Floats, Ints
from seqcrf.language_model.network import Backpropagation, Network
from seqcrf.language_model.settings import Settings
from seqcrf.native.jit import kernel
from seqcrf.native.product import zeros
from seqcrf.native.workers import Workers

STEPS = 32  # tokens in a window
RATES = (0.008,) * 5 + (0.02,) * 2  # for each field of a network; the last two are the softmax's
_B1, _B2 = 0.9, 0.99
_LEAST_MEAN, _LEAST_SQUARE = 1e-20, 1e-10
_MIXING_SPREAD = 0.3  # of the first weights, for vectors of length 1


class Words(NamedTuple):
    """What is known of each word number."""

    vectors: Floats  # float32
    classes: Ints
    above: Ints  # the classes' tree, as in softmax.py
    biases: Floats  # of its nodes, to begin with


@kernel
def _adam(g: Floats, rate: float, m: Floats, v: Floats, w: Floats) -> None:
    one, step, b1, b2 = np.float32(1), np.float32(rate), np.float32(_B1), np.float32(_B2)
    for j in range(len(g)):
        m[j] = b1 * m[j] + (one - b1) * g[j] + np.float32(_LEAST_MEAN)
        v[j] = b2 * v[j] + (one - b2) * g[j] * g[j] + np.float32(_LEAST_SQUARE)
        w[j] -= step * m[j] / np.sqrt(v[j])


class Learner:
    """A window is a row of STEPS + 1 word numbers. A batch is `parts` times `windows` of them."""

    def __init__(
        self, words: Words, settings: Settings, backward: bool, parts: int, windows: int
    ) -> None:
        self._words, self._backward, self._windows = words, backward, windows
        random = np.random.default_rng([settings.seed, backward])
        self.network = network = _first_weights(words, settings, random)
        self._means, self._squares = ([zeros(*each.shape) for each in network] for _ in range(2))
        self._parts = [Backpropagation(network, STEPS, windows) for _ in range(parts)]

    @property
    def arrays(self) -> list[Floats]:
        """All that learning changes."""
        return [*self.network, *self._means, *self._squares]

    def loss(self, windows: Ints) -> float:
        """The mean, in nats a token."""
        parts = np.split(windows, len(windows) // self._windows)
        return sum(self._loss(self._parts[0], each) for each in parts) / len(windows) / STEPS

    def learn(self, windows: Ints, step: int, pace: float, workers: Workers) -> None:
        """`step` counts from 1, and `pace` scales the learning rates."""
        parts = zip(self._parts, np.split(windows, len(self._parts)), strict=True)
        list(workers.map(lambda part: self._loss(*part), parts))

        def update(field: int) -> None:
            total, *others = (part.gradient[field] for part in self._parts)
            for each in others:
                total += each
            state = (each[field].ravel() for each in (self._means, self._squares, self.network))
            _adam(total.ravel(), pace * RATES[field] * (1 - _B2**step) ** 0.5, *state)

        list(workers.map(update, range(len(self.network))))

    def _loss(self, part: Backpropagation, windows: Ints) -> float:
        vectors, classes, above, _ = self._words
        by_step = windows.T[::-1] if self._backward else windows.T
        numbers, tokens = np.unique(by_step[:-1].ravel(), return_inverse=True)
        targets = np.ascontiguousarray(classes[by_step[1:]])
        return part(vectors[numbers], tokens.reshape(targets.shape), targets, above)


def _first_weights(words: Words, settings: Settings, random: Generator) -> Network:
    units, feedback, width = settings.units, settings.feedback, settings.width

    def normal(rows: int, columns: int, spread: float) -> Floats:
        weights = zeros(rows, columns)
        weights[:] = random.normal(0, spread, weights.shape)
        return weights

    return Network(
        mixing=normal(words.vectors.shape[1], width, _MIXING_SPREAD),
        entry=normal(width, 3 * units, width**-0.5),
        bias=zeros(3 * units),
        projection=normal(units, feedback, units**-0.5),
        recurrence=normal(feedback, 3 * units, feedback**-0.5),
        nodes=zeros(len(words.biases), units),
        node_biases=words.biases.astype(np.float32),
    )
