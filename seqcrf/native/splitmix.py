"""The generator SplitMix64 (Steele, Lea and Flood 2014), whose outputs can be read in any order.

Saved models depend on these values, through `holographic`.
"""

import numpy as np

from seqcrf.native.jit import inline


@inline
def splitmix64(state: np.uint64, number: int) -> np.uint64:
    """Output `number`, counted from 0, of the generator when started from `state`."""
    z = state + np.uint64(number + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))
