"""The random choices: which words to drop, and how far each window reaches.

Mikolov, Sutskever et al. (2013), 2.3, and Mikolov, Chen et al. (2013), 3.2. The chance of keeping
a word with share f of the text is sqrt(t / f) + t / f, as in the authors' program; their paper has
only the first term. t is `sample`.
"""

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.native.jit import inline, kernel
from seqcrf.native.splitmix import splitmix64
from seqcrf.skipgram.settings import BREAK

_HALF = np.uint64(32)


def keep_chances(counts: Ints, sample: float) -> Floats:
    ratio = sample * counts.sum() / counts if sample else np.ones(len(counts))
    return np.minimum(np.sqrt(ratio) + ratio, 1).astype(np.float32)


@inline
def _uniforms(seed: int, i: int) -> tuple[float, float]:
    """The i-th pair of numbers in [0, 1)."""
    z = splitmix64(np.uint64(seed), i - 1)
    return np.uint32(z >> _HALF) / 2.0**32, np.uint32(z) / 2.0**32


@kernel
def draw(
    text: Ints,
    first: int,
    last: int,
    chances: Floats,
    window: int,
    seed: int,
    kept: Ints,
    reaches: Ints,
) -> int:
    """Copy the breaks and the surviving words to `kept`, and return how many there are.

    A word of text[first:last] gets a reach from 1 to `window`; the others, which serve only as
    context, get 0. A number beyond the vocabulary never survives.
    """
    count = 0
    for i in range(len(text)):
        word = text[i]
        uniform, share = _uniforms(seed, i)
        kept[count] = max(word, BREAK)
        reaches[count] = 1 + int(share * window) if first <= i < last else 0
        if word < len(chances):
            count += word < 0 or uniform < chances[word]
    return count
