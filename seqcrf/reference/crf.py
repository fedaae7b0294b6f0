"""The linear-chain CRF by its definition: every path of one short sequence, written out."""

from itertools import product

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.crf.chain import Chain


def all_paths(scores: Floats, chain: Chain) -> tuple[Ints, Floats]:
    """Each path (paths, tokens) and its score."""
    paths = np.array(list(product(range(chain.labels), repeat=len(scores))))
    totals = scores[np.arange(len(scores)), paths].sum(axis=1)
    totals += chain.transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    return paths, totals + chain.edges[0, paths[:, 0]] + chain.edges[1, paths[:, -1]]


def posterior(scores: Floats, chain: Chain) -> tuple[float, Floats, Floats]:
    """log Z, the marginals (tokens, labels) and the pair marginals (tokens - 1, labels, labels)."""
    paths, totals = all_paths(scores, chain)
    log_z = float(np.logaddexp.reduce(totals))
    chances, on = np.exp(totals - log_z), np.eye(chain.labels)[paths]
    pairs = np.einsum("p,pti,ptj->tij", chances, on[:, :-1], on[:, 1:])
    return log_z, np.einsum("p,pti->ti", chances, on), pairs


def best_path(scores: Floats, chain: Chain) -> Ints:
    paths, totals = all_paths(scores, chain)
    return paths[totals.argmax()]
