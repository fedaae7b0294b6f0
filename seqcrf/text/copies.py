"""Telling a sentence from its copies, as notes that are carried forward hold many."""

import numpy as np

from seqcrf.base.arrays import Ints, owners_of

_ODD = np.uint64(0x9E3779B97F4A7C15)


def sentence_hashes(words: Ints, bounds: Ints) -> Ints:
    """A 64-bit hash of each sentence words[bounds[i]:bounds[i + 1]], none of which is empty."""
    places = np.arange(len(words)) - bounds[owners_of(bounds)]
    mixed = (places << 32 | (words + 1)).astype(np.uint64)
    for _ in range(2):
        mixed *= _ODD
        mixed ^= mixed >> np.uint64(32)
    return np.add.reduceat(mixed, bounds[:-1]).view(np.int64)
