"""Lexical and sequence vectors (De Vine, Kholghi, Zuccon, Sitbon and Nguyen 2015, 3.2.2-3.2.3).

lexical    v(s) = unit(sum of r(g) over the grams g of the string s), for random vectors r(g)
sequence   v = unit(concatenate(unit(sum of embeddings), unit(sum of lexical vectors)))
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy import ndarray

from seqcrf.reference.splitmix import splitmix64

WILDCARD = 0x110000  # no character has this code


def unit(vector: ndarray) -> ndarray:
    return vector / (np.linalg.norm(vector) or 1)


def grams(string: str) -> list[list[int]]:
    """Its runs of 1 to 4 characters, and the same with a wildcard for one inner character."""
    codes = [ord(character) for character in string]
    plain = [codes[i : i + n] for n in (1, 2, 3, 4) for i in range(len(codes) - n + 1)]
    return plain + [[*g[:i], WILDCARD, *g[i + 1 :]] for g in plain for i in range(1, len(g) - 1)]


def r(gram: list[int], dim: int, seed: int) -> ndarray:
    """+1 and -1, from the bits of a hash of the gram."""
    state = seed
    for value in [len(gram), *gram]:
        state = splitmix64(state, value)
    words = np.array([splitmix64(state, i) for i in range(dim // 64 + 1)], "<u8")
    return 2.0 * np.unpackbits(words.view(np.uint8), bitorder="little")[:dim] - 1


def encode(strings: Sequence[str], dim: int = 100, seed: int = 0) -> ndarray:
    sums = [sum((r(g, dim, seed) for g in grams(s)), np.zeros(dim)) for s in strings]
    return np.array([unit(each) for each in sums]).reshape(len(strings), dim)


def sequence_vectors(
    embeddings: ndarray, lexical: ndarray, members: ndarray, bounds: ndarray
) -> ndarray:
    """Sequence i is the words members[bounds[i]:bounds[i + 1]]."""
    vectors = []
    for first, last in pairwise(bounds):
        sums = [table[members[first:last]].sum(0, float) for table in (embeddings, lexical)]
        vectors.append(unit(np.concatenate([unit(half) for half in sums])))
    return np.array(vectors)
