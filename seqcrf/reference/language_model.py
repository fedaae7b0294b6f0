"""One direction of the language model (docs/algorithms/language-model.md), a token at a time.

    a = v M W + b + h_before R U
    f, g, o = sigmoid, tanh and sigmoid of the three parts of a
    c = f c_before + (1 - f) g,    h = o c
    P(class | h) = product over the nodes n above it of sigmoid(+-(nodes[n] . h + node_biases[n]))

A network is the list [M, W, b, R, U, nodes, node_biases]. The backward one reads reversed text.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy import ndarray

Network = Sequence[ndarray]


def sigmoid(x: ndarray) -> ndarray:
    return 1 / (1 + np.exp(-x))


def steps(network: Network, vectors: ndarray) -> Iterator[tuple[ndarray, ...]]:
    """For each token of a sequence: h and c before it, and then its f, g, o, c and h."""
    M, W, b, R, U = network[:5]
    h = c = np.zeros(len(R))
    for v in vectors.astype(float):
        a_f, a_g, a_o = np.split(v @ M @ W + b + h @ R @ U, 3)
        before, f, g, o = (h, c), sigmoid(a_f), np.tanh(a_g), sigmoid(a_o)
        c = f * c + (1 - f) * g
        h = o * c
        yield *before, f, g, o, c, h


def states(network: Network, vectors: ndarray) -> ndarray:
    return np.array([step[-1] for step in steps(network, vectors)])


def path(above: ndarray, leaf: int) -> tuple[ndarray, ndarray]:
    """The nodes above a class, and the sign that each takes."""
    branches = [above[len(above) // 2 + leaf]]
    while branches[-1] >= 2:
        branches.append(above[branches[-1] // 2])
    nodes, sides = np.divmod(branches, 2)
    return nodes, 2 * sides - 1


def log_chance(network: Network, above: ndarray, h: ndarray, leaf: int) -> float:
    on, signs = path(above, leaf)
    return float(np.log(sigmoid(signs * (network[5][on] @ h + network[6][on]))).sum())


def loss(network: Network, above: ndarray, vectors: ndarray, classes: ndarray) -> float:
    """classes[t] is that of the word after vectors[t]."""
    pairs = zip(states(network, vectors), classes, strict=True)
    return -sum(log_chance(network, above, h, leaf) for h, leaf in pairs)


def gradient(network: Network, above: ndarray, vectors: ndarray, classes: ndarray) -> Network:
    """Of `loss`, by backpropagation through time. d_x is the derivative by x."""
    M, W, _, R, U, nodes, biases = network
    d_M, d_W, d_b, d_R, d_U, d_nodes, d_biases = found = [np.zeros(each.shape) for each in network]
    d_h = d_c = np.zeros(len(R))
    tokens = list(zip(vectors, classes, steps(network, vectors), strict=True))
    for v, leaf, (h_before, c_before, f, g, o, c, h) in reversed(tokens):
        on, signs = path(above, leaf)
        errors = -signs * sigmoid(-signs * (nodes[on] @ h + biases[on]))
        d_nodes[on] += np.outer(errors, h)
        d_biases[on] += errors
        d_h = d_h + errors @ nodes[on]
        d_c = d_c + d_h * o
        d_f, d_g, d_o = d_c * (c_before - g), d_c * (1 - f), d_h * c
        d_a = np.concatenate([d_f * f * (1 - f), d_g * (1 - g * g), d_o * o * (1 - o)])
        d_M += np.outer(v, W @ d_a)
        d_W += np.outer(v @ M, d_a)
        d_b += d_a
        d_R += np.outer(h_before, U @ d_a)
        d_U += np.outer(h_before @ R, d_a)
        d_h, d_c = R @ (U @ d_a), d_c * f
    return found


def train(
    network: Network, above: ndarray, batches: Sequence[Sequence[tuple[ndarray, ndarray]]],
    rates: Sequence[Sequence[float]],
) -> Network:  # fmt: skip
    """Adam. A batch lists (vectors, classes), and rates[step] has a rate for each array."""
    weights = [each.astype(float) for each in network]
    means, squares = ([np.zeros(each.shape) for each in network] for _ in range(2))
    for step, (batch, own) in enumerate(zip(batches, rates, strict=True), 1):
        gradients = [gradient(weights, above, *window) for window in batch]
        for k, g in enumerate(map(sum, zip(*gradients, strict=True))):
            means[k] = 0.9 * means[k] + 0.1 * g
            squares[k] = 0.99 * squares[k] + 0.01 * g * g + 1e-10
            weights[k] -= own[k] * (1 - 0.99**step) ** 0.5 * means[k] / np.sqrt(squares[k])
    return weights
