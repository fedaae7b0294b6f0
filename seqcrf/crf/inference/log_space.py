"""Forward-backward in logarithms, for one sequence: slow, and safe at any magnitude."""

import numpy as np

from seqcrf.base.arrays import Floats
from seqcrf.base.errors import InputError
from seqcrf.crf.chain import Chain

_CEILING = 1e300  # leaves room to add scores without overflow


def _softmax(logs: Floats, axes: tuple[int, ...]) -> Floats:
    shares = np.exp(logs - logs.max(axis=axes, keepdims=True))
    return shares / shares.sum(axis=axes, keepdims=True)


def _tamed(scores: Floats) -> Floats:
    return np.where(scores == -np.inf, scores, scores.clip(-_CEILING, _CEILING))


def posterior(scores: Floats, chain: Chain) -> tuple[float, Floats, Floats]:
    """log Z, the marginals (tokens, labels) and the pair marginals (tokens - 1, labels, labels)."""
    scores, transitions = _tamed(scores), _tamed(chain.transitions)
    scores[0] += chain.edges[0]
    scores[-1] += chain.edges[1]
    alpha, beta = scores.copy(), np.zeros_like(scores)
    with np.errstate(invalid="ignore"):
        for t in range(1, len(scores)):
            alpha[t] += np.logaddexp.reduce(alpha[t - 1, :, None] + transitions, axis=0)
        for t in range(len(scores) - 2, -1, -1):
            beta[t] = np.logaddexp.reduce(transitions + scores[t + 1] + beta[t + 1], axis=1)
        log_z = float(np.logaddexp.reduce(alpha[-1]))
    if not log_z > -np.inf:
        raise InputError("a sequence has a NaN score, or no labelling that is allowed")
    pairs = alpha[:-1, :, None] + transitions + (scores + beta)[1:, None, :]
    return log_z, _softmax(alpha + beta, (1,)), _softmax(pairs, (1, 2))
