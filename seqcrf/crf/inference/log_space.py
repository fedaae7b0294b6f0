"""Forward-backward in logarithms, for one sequence: slow, and safe at any magnitude."""

from collections.abc import Iterator

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.crf.chain import Chain

_CEILING = 1e300  # leaves room to add scores without overflow


def _softmax(logs: Floats, axis: int | None) -> Floats:
    shares = np.exp(logs - logs.max(axis=axis, keepdims=True))
    return shares / shares.sum(axis=axis, keepdims=True)


def _clipped(scores: Floats) -> Floats:
    return np.where(np.isinf(scores), scores, scores.clip(-_CEILING, _CEILING))


class LogTables:
    """The logarithms of alpha and beta. `log_z` is finite unless a score is NaN or plus infinity,
    or no labelling is allowed."""

    def __init__(self, scores: Floats, chain: Chain) -> None:
        S, T = self._S, self._T = _clipped(scores[:, : chain.labels]), _clipped(chain.transitions)
        S[0] += _clipped(chain.edges[0])
        S[-1] += _clipped(chain.edges[1])
        alpha, beta = self._alpha, self._beta = S.copy(), np.zeros_like(S)
        with np.errstate(invalid="ignore"):
            for t in range(1, len(S)):
                alpha[t] += np.logaddexp.reduce(alpha[t - 1, :, None] + T, axis=0)
            for t in range(len(S) - 2, -1, -1):
                beta[t] = np.logaddexp.reduce(T + S[t + 1] + beta[t + 1], axis=1)
            self.log_z = float(np.logaddexp.reduce(alpha[-1]))

    def pair_marginals(self) -> Iterator[Floats]:
        """P(y_t = i, y_t+1 = j) for each t in turn, since all at once can fill the memory."""
        for alpha, S, beta in zip(self._alpha, self._S[1:], self._beta[1:], strict=False):
            yield _softmax(alpha[:, None] + self._T + S + beta, None)

    def posterior(self, path: Ints) -> tuple[float, Floats, Floats] | None:
        """As `single.posterior`, but None only if there is no answer."""
        if not np.isfinite(self.log_z):
            return None
        if len(path):
            on_path = zip(self.pair_marginals(), path, path[1:], strict=False)
            pairs = np.array([marginals[i, j] for marginals, i, j in on_path])
        else:
            pairs = sum(self.pair_marginals(), np.zeros_like(self._T))
        return self.log_z, _softmax(self._alpha + self._beta, 1), pairs
