"""One direction's network: its weights, its states, and the gradient of its loss.

    x_w = v_w M                          of the word's fixed vector v_w
    a_t = x_w W + b + r_(t-1) U          the gates' input; the cell makes h_t of it
    r_t = h_t R                          few numbers go round again (Sak et al. 2014)

x_w W + b depends on the word alone, so it is worked out once for each distinct word.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.language_model.cell import advance, retreat
from seqcrf.language_model.softmax import path_losses
from seqcrf.native.product import Multiplier, zeros

_TOGETHER = 96  # sequences: enough for fast products, and few enough to stay in the cache


class Network(NamedTuple):
    """All are float32."""

    mixing: Floats  # M: (dimensions of the vectors, width)
    entry: Floats  # W: (width, 3 units)
    bias: Floats  # b: (3 units,)
    projection: Floats  # R: (units, feedback)
    recurrence: Floats  # U: (feedback, 3 units)
    nodes: Floats  # of the softmax: (classes - 1, units)
    node_biases: Floats  # (classes - 1,)

    @property
    def units(self) -> int:
        return len(self.projection)


def states(
    network: Network, x: Floats, tokens: Ints, bounds: Ints, backward: bool
) -> Iterator[tuple[Ints, Floats]]:
    """Some tokens' places and their states h, again and again. Each h is overwritten by the next.

    Token t is the word x[tokens[t]], and sequence s is tokens bounds[s] to bounds[s + 1] - 1.
    """
    times, lengths = Multiplier(), np.diff(bounds)
    inputs = times(x, network.entry)
    inputs += network.bias
    firsts, stride = (bounds[1:] - 1, -1) if backward else (bounds[:-1], 1)
    longest_first = np.argsort(-lengths, kind="stable")
    for at in range(0, len(lengths), _TOGETHER):
        chosen = longest_first[at : at + _TOGETHER]
        places, gates = firsts[chosen], zeros(len(chosen), 3 * network.units)
        c, h = zeros(2, len(chosen), network.units)
        r = zeros(len(chosen), len(network.recurrence))
        unfinished = np.searchsorted(-lengths[chosen], -np.arange(lengths[chosen[0]]))
        for step, n in enumerate(unfinished.tolist()):
            if step:
                times(times(h[:n], network.projection, r[:n]), network.recurrence, gates[:n])
            here = places[:n] + stride * step
            advance(inputs, tokens[here], gates, c, c, h)
            yield here, h[:n]


class Backpropagation:
    """Room for the loss on batches of one shape, and for its `gradient`."""

    def __init__(self, network: Network, steps: int, windows: int) -> None:
        self._network, (units, feedback) = network, network.projection.shape
        self.gradient = Network(*(zeros(*each.shape) for each in network))
        self._times = Multiplier()
        self._gates = zeros(steps, windows, 3 * units)
        self._h, self._d_h = zeros(steps, windows, units), zeros(windows, units)
        # Row t of these is what step t starts from.
        self._c, self._r = zeros(steps + 1, windows, units), zeros(steps + 1, windows, feedback)
        self._d_r = zeros(steps, windows, feedback)
        self._inputs = zeros(steps * windows, 3 * units)

    def __call__(self, vectors: Floats, tokens: Ints, classes: Ints, above: Ints) -> float:
        """The summed loss. After the word vectors[tokens[t, b]] comes one of classes[t, b]."""
        network, d, times = self._network, self.gradient, self._times
        gates, h, c, r = self._gates, self._h, self._c, self._r
        x = times(vectors, network.mixing)
        inputs = times(x, network.entry, self._inputs[: len(x)])
        inputs += network.bias
        for t in range(len(tokens)):
            times(r[t], network.recurrence, gates[t])
            advance(inputs, tokens[t], gates[t], c[t], c[t + 1], h[t])
            times(h[t], network.projection, r[t + 1])

        W, R, U = (
            each.T.copy() for each in (network.entry, network.projection, network.recurrence)
        )
        d_h, d_r, d_c, d_inputs = self._d_h, self._d_r, zeros(*c[0].shape), inputs
        d_inputs[:] = d.nodes[:] = d.node_biases[:] = loss = 0.0
        for t in reversed(range(len(tokens))):
            times(d_r[t], R, d_h)
            output = (above, network.nodes, network.node_biases, h[t], classes[t])
            loss += path_losses(*output, d.nodes, d.node_biases, d_h)
            retreat(d_inputs, tokens[t], gates[t], c[t], c[t + 1], d_c, d_h)
            if t:
                times(gates[t], U, d_r[t - 1])

        times(vectors.T, times(d_inputs, W), d.mixing)
        times(x.T, d_inputs, d.entry)
        d_inputs.sum(axis=0, out=d.bias)
        times(_stacked(h).T, _stacked(d_r), d.projection)
        times(_stacked(r[:-1]).T, _stacked(gates), d.recurrence)
        return loss


def _stacked(by_step: Floats) -> Floats:
    return by_step.reshape(-1, by_step.shape[2])
