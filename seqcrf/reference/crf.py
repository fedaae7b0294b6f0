"""The linear-chain CRF (Lafferty, McCallum and Pereira 2001), in logarithms, with CRFsuite's loss.

    X[t, a]   the value of attribute a at token t    S = X W   the emission scores
    W[a, j]   the weight of a for label j            T[i, j]   the score of label j after label i

    p(y) = exp(sum_t S[t, y_t] + sum_t T[y_t-1, y_t]) / Z

Each record below has the fields of the fast code's class of that name, and either may be given.
A matrix of attributes may be NumPy's or SciPy's.
"""

from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from seqcrf.reference.lbfgs import STOPPING, minimise

UNKNOWN = -1  # a gold label that is summed out


class Chain(NamedTuple):
    transitions: ndarray  # T; minus infinity forbids
    edges: ndarray  # (2, labels): the scores of being the first label, and the last


class Sequences(NamedTuple):
    bounds: ndarray  # sequence n is the tokens bounds[n] to bounds[n + 1]


class Attributes(NamedTuple):
    """X is direct + uses @ bundles, and then the columns of `dense`."""

    direct: Any
    uses: Any = None
    bundles: Any = None
    dense: ndarray | None = None


class Data(NamedTuple):
    attributes: Attributes
    sequences: Sequences
    gold: ndarray
    rules: Chain  # fixed scores, to which the transitions' weights are added
    weights: ndarray | None = None  # of the sequences
    base: ndarray | None = None  # fixed scores, added to S
    anchors: Any = None  # labels, and what is added to c2 for their states and transitions


class Support(NamedTuple):
    """Flags for the weights that exist. Only here `states` differs: the fast code's is sparse."""

    states: ndarray  # (attributes, labels + sets); dense attributes have all, and are not listed
    transitions: ndarray
    shared: ndarray | None = None  # (sets, labels): what a set's weight adds to each label


class Penalty(NamedTuple):
    c1: float = 0.0
    c2: float = 1.0


PENALTY = Penalty()


class Fit(NamedTuple):
    states: ndarray  # W
    chain: Chain
    losses: list[float]


def parts(sequences: Any) -> list[tuple[int, slice]]:
    """The number and the tokens of each sequence that has any."""
    return [(n, slice(a, b)) for n, (a, b) in enumerate(pairwise(sequences.bounds)) if b > a]


def path_scores(y: ndarray, S: ndarray, chain: Any) -> ndarray:
    """The score of each of the paths y (paths, tokens) through one sequence."""
    emitted, stepped = S[np.arange(len(S)), y], chain.transitions[y[:, :-1], y[:, 1:]]
    return emitted.sum(1) + stepped.sum(1) + chain.edges[0, y[:, 0]] + chain.edges[1, y[:, -1]]


def all_paths(S: ndarray, chain: Any) -> tuple[ndarray, ndarray]:
    """Every path through one short sequence, and its score."""
    y = np.array(list(product(range(S.shape[1]), repeat=len(S))))
    return y, path_scores(y, S, chain)


def posterior(S: ndarray, chain: Any) -> tuple[float, ndarray, ndarray]:
    """Forward-backward on one sequence: log Z, P(y_t = j), and P(y_t = i, y_t+1 = j)."""
    T, log_sum = chain.transitions, np.logaddexp.reduce
    alpha, beta = np.empty(S.shape), np.empty(S.shape)
    alpha[0], beta[-1] = chain.edges[0] + S[0], chain.edges[1]
    for t in range(1, len(S)):
        alpha[t] = S[t] + log_sum(alpha[t - 1][:, None] + T, axis=0)
    for t in reversed(range(len(S) - 1)):
        beta[t] = log_sum(T + S[t + 1] + beta[t + 1], axis=1)
    log_z = log_sum(alpha[-1] + beta[-1])
    pairs = alpha[:-1, :, None] + T + (S + beta)[1:, None, :]
    return log_z, np.exp(alpha + beta - log_z), np.exp(pairs - log_z)


def best_path(S: ndarray, chain: Any) -> ndarray:
    """Viterbi on one sequence. delta[j] is the score of the best path so far that ends in j."""
    delta, back = chain.edges[0] + S[0], []
    for t in range(1, len(S)):
        candidates = delta[:, None] + chain.transitions
        back.append(candidates.argmax(axis=0))
        delta = S[t] + candidates.max(axis=0)
    y = [(delta + chain.edges[1]).argmax()]
    for before in reversed(back):
        y.append(before[y[-1]])
    return np.array(y[::-1])


def viterbi(scores: ndarray, chain: Any, sequences: Any) -> ndarray:
    return np.concatenate([best_path(scores[own], chain) for _, own in parts(sequences)])


def forward_backward(
    scores: ndarray, chain: Any, sequences: Any, weights: ndarray | None = None
) -> tuple[ndarray, ndarray]:
    """Each log Z, and the expected counts of label pairs. Turns the scores into marginals.
    Counts and marginals are multiplied by their sequence's weight."""
    log_z, counts = np.zeros(len(sequences.bounds) - 1), np.zeros(chain.transitions.shape)
    for n, own in parts(sequences):
        weight = 1 if weights is None else weights[n]
        log_z[n], marginals, pairs = posterior(scores[own], chain)
        scores[own] = weight * marginals
        counts += weight * pairs.sum(axis=0)
    return log_z, counts


def only_fitting(S: ndarray, gold: ndarray) -> ndarray:
    """The scores, with every label forbidden that contradicts a known one."""
    fits = (gold[:, None] == UNKNOWN) | (gold[:, None] == np.arange(S.shape[1]))
    return np.where(fits, S, -np.inf)


def log_loss(S: ndarray, chain: Any, data: Any) -> tuple[float, ndarray, ndarray]:
    """-log p(gold) = log Z - log Z of the paths that fit the gold labels, and its derivatives by S
    and by T: the counts expected over all paths, less those expected over the fitting ones."""
    weights = np.ones(len(data.sequences.bounds) - 1) if data.weights is None else data.weights
    free, fitting = S.copy(), only_fitting(S, data.gold)
    log_z, pairs = forward_backward(free, chain, data.sequences, weights)
    gold_log_z, gold_pairs = forward_backward(fitting, chain, data.sequences, weights)
    return weights @ (log_z - gold_log_z), free - fitting, pairs - gold_pairs


def sparse_part(attributes: Any) -> Any:
    direct, uses = attributes.direct, attributes.uses
    return direct if uses is None else direct + uses @ attributes.bundles


def _counts(data: Any) -> ndarray:
    """(attributes, labels): how often the two occur together."""
    is_gold = data.gold[:, None] == np.arange(len(data.rules.transitions))
    factors = data.attributes.direct, data.attributes.uses, data.attributes.bundles
    ones = Attributes(*(1.0 * (each != 0) for each in factors if each is not None))
    return sparse_part(ones).T @ is_gold.astype(float)


def seen_support(data: Any) -> Support:
    """A weight for each (attribute, label) and each pair of labels that occurs, as in CRFsuite."""
    pairs = np.zeros(data.rules.transitions.shape, bool)
    for _, own in parts(data.sequences):
        for i, j in pairwise(data.gold[own]):
            pairs[i, j] |= UNKNOWN not in (i, j)
    return Support(_counts(data) > 0, pairs)


def sharing_support(data: Any, shared: ndarray, common: int) -> Support:
    """The tagger's: also a weight for each set that an attribute occurs with, and every weight
    for an attribute of `common` tokens."""
    counts = _counts(data)
    states = np.hstack([counts, counts @ (shared.T > 0)]) > 0
    states[counts.sum(axis=1) >= common] = True
    return Support(states, seen_support(data).transitions, shared)


def train(
    data: Any, penalty: Any = PENALTY, stopping: Any = STOPPING,
    support: Support | None = None, *, memories: int = 6, easing: bool = True,
) -> Fit:  # fmt: skip
    """Minimise the log loss + c1 sum |w| + c2 sum w^2, where w lists the weights that exist."""
    states, transitions, shared = support or seen_support(data)
    X, dense, rules = sparse_part(data.attributes), data.attributes.dense, data.rules
    dense = np.zeros((X.shape[0], 0)) if dense is None else dense.astype(float)
    states = np.vstack([states, np.ones((dense.shape[1], states.shape[1]), bool)])
    to_labels = np.vstack([np.eye(len(transitions)), *([] if shared is None else [shared])])

    c2 = penalty.c2
    if data.anchors:
        held, of_states, of_transitions = data.anchors
        more = np.outer(of_states, abs(to_labels) @ held > 0), of_transitions * np.outer(held, held)
        c2 = c2 + np.concatenate([more[0][states], more[1][transitions]])

    def tables(w: ndarray) -> tuple[ndarray, Chain]:
        W, T = np.zeros(states.shape), np.zeros(transitions.shape)
        W[states], T[transitions] = np.split(w, [states.sum()])
        return W @ to_labels, Chain(rules.transitions + T, rules.edges)

    def objective(w: ndarray, gradient: ndarray) -> float:
        W, chain = tables(w)
        S = X @ W[: X.shape[1]] + dense @ W[X.shape[1] :]
        loss, by_S, by_T = log_loss(S if data.base is None else S + data.base, chain, data)
        by_W = np.vstack([X.T @ by_S, dense.T @ by_S]) @ to_labels.T
        gradient[:] = np.concatenate([by_W[states], by_T[transitions]]) + 2 * c2 * w
        return loss + c2 * w @ w

    start = np.zeros(states.sum() + transitions.sum())
    w, losses = minimise(objective, start, stopping, penalty.c1, memories, easing=easing)
    return Fit(*tables(w), losses)
