"""The CRF's loss by its definition, over every path of short sequences."""

from itertools import pairwise

import numpy as np

from seqcrf.base.arrays import Floats
from seqcrf.base.settings import Penalty
from seqcrf.crf.chain import Chain
from seqcrf.crf.data import UNKNOWN, Data
from seqcrf.reference.crf import all_paths


def loss(data: Data, states: Floats, chain: Chain, penalty: Penalty) -> float:
    """-log p(the known labels), summed over sequences, plus the penalties."""
    scores = data.attributes.flattened() @ states + (0 if data.base is None else data.base)
    weights = np.concatenate([states.ravel(), chain.transitions[np.isfinite(chain.transitions)]])
    total = penalty.c1 * abs(weights).sum() + penalty.c2 * weights @ weights
    for number, (start, end) in enumerate(pairwise(data.sequences.bounds)):
        paths, totals = all_paths(scores[start:end], chain)
        gold = data.gold[start:end]
        fitting = ((paths == gold) | (gold == UNKNOWN)).all(axis=1)
        surprise = np.logaddexp.reduce(totals) - np.logaddexp.reduce(totals[fitting])
        total += surprise * (1 if data.weights is None else data.weights[number])
    return float(total)
