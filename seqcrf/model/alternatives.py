"""The n most probable taggings of a document, from those of each sentence in each chain."""

from collections.abc import Iterator
from itertools import islice, pairwise, product
from typing import Any

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.crf.inference.nbest import best_paths
from seqcrf.model.candidates import Decoded
from seqcrf.model.coding import Coding

MOST = 1000


def best_taggings(
    chains: list[Decoded], coding: Coding, sentences: Ints, n: int
) -> Iterator[tuple[list[Decoded], float]]:
    """Each tagging's paths, with a copy of the scores, and its probability: best first, and fewer
    if there are no more. Of pairs of paths that give the same mentions, the best stands for all."""
    if not 1 <= n <= MOST:
        raise InputError(f"n is {n}; ask for 1 to {MOST:,} taggings")
    asked, distinct = n, dict[frozenset[Any], tuple[Ints, float]]()
    while True:
        labels, chances = _best_paths(chains, sentences, asked)
        for paths, chance in zip(labels, chances.tolist(), strict=True):
            mentions = frozenset(
                m for path in paths for m in zip(*coding.decode(path), strict=True)
            )
            distinct.setdefault(mentions, (paths, chance))
        if len(distinct) >= n or len(labels) < asked or asked == MOST:
            break
        asked = min(4 * asked, MOST)
    for paths, chance in islice(distinct.values(), n):
        own = zip(chains, paths, strict=True)
        yield [Decoded(each.chain, each.scores.copy(), path) for each, path in own], chance


def _best_paths(chains: list[Decoded], sentences: Ints, n: int) -> tuple[Ints, Floats]:
    """Labels (n, chains, tokens), and their probabilities."""
    logs, steps = np.zeros(1), []
    for (c, (chain, scores, _)), (start, end) in product(
        enumerate(chains), pairwise(sentences.tolist())
    ):
        paths, chances = best_paths(scores[start:end], chain, n)
        joint = logs[:, None] + np.log(np.maximum(chances, 1e-300))
        earlier, own = np.divmod((-joint).argsort(axis=None, kind="stable")[:n], len(chances))
        logs = joint[earlier, own]
        steps.append((c, start, end, paths[own], earlier))
    labels = np.empty((len(logs), len(chains), sentences[-1]), np.int64)
    ranks = np.arange(len(logs))
    for c, start, end, paths, earlier in reversed(steps):
        labels[:, c, start:end], ranks = paths[ranks], earlier[ranks]
    return labels, np.exp(logs)
