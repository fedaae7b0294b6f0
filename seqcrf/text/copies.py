"""Telling a sentence from its copies, as notes that are carried forward hold many."""

import numpy as np

from seqcrf.base.arrays import Ints, owners_of
from seqcrf.native.tables import GOLDEN


def sentence_hashes(words: Ints, bounds: Ints) -> Ints:
    """A 64-bit hash of each sentence words[bounds[i]:bounds[i + 1]], none of which is empty."""
    places = np.arange(len(words)) - bounds[owners_of(bounds)]
    mixed = (places << 32 | (words + 1)).astype(np.uint64)
    for _ in range(2):
        mixed *= GOLDEN
        mixed ^= mixed >> np.uint64(32)
    return np.add.reduceat(mixed, bounds[:-1]).view(np.int64)
