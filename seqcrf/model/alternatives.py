"""The n most probable taggings of a document, from those of its independent sentences."""

from itertools import pairwise

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.crf.chain import Chain
from seqcrf.crf.inference.nbest import best_paths

MOST = 1000


def best_taggings(scores: Floats, chain: Chain, sentences: Ints, n: int) -> tuple[Ints, Floats]:
    """Labels (n, tokens), best first, and their probabilities; fewer if there are no more."""
    if not 1 <= n <= MOST:
        raise InputError(f"n is {n}; ask for 1 to {MOST:,} taggings")
    logs, steps = np.zeros(1), []
    for start, end in pairwise(sentences.tolist()):
        paths, chances = best_paths(scores[start:end], chain, n)
        joint = logs[:, None] + np.log(np.maximum(chances, 1e-300))
        earlier, own = np.divmod((-joint).argsort(axis=None, kind="stable")[:n], len(chances))
        logs = joint[earlier, own]
        steps.append((start, end, paths[own], earlier))
    labels, ranks = np.empty((len(logs), len(scores)), np.int64), np.arange(len(logs))
    for start, end, paths, earlier in reversed(steps):
        labels[:, start:end], ranks = paths[ranks], earlier[ranks]
    return labels, np.exp(logs)
