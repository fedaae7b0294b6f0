"""The direction of L-BFGS, from the BFGS update of a full inverse Hessian."""

from collections.abc import Sequence

import numpy as np

from seqcrf.base.arrays import Floats


def direction(pairs: Sequence[tuple[Floats, Floats]], gradient: Floats) -> Floats:
    """-H g, for the remembered (s, y) pairs, oldest first (Nocedal and Wright 2006, 7.16-7.20)."""
    identity = np.eye(len(gradient))
    s, y = pairs[-1]
    H = identity * (s @ y) / (y @ y)
    for s, y in pairs:
        V = identity - np.outer(y, s) / (s @ y)
        H = V.T @ H @ V + np.outer(s, s) / (s @ y)
    return -H @ gradient
