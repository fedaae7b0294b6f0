"""Lexical and sequence vectors as De Vine et al. state them (3.2.2 and 3.2.3)."""

from collections.abc import Sequence

import numpy as np

from seqcrf.base.arrays import Floats

WILDCARD = 0x110000


def splitmix64(state: int, number: int) -> int:
    z = (state + (number + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def grams(string: str) -> list[list[int]]:
    codes = [ord(character) for character in string]
    plain = [codes[i : i + n] for n in (1, 2, 3, 4) for i in range(len(codes) - n + 1)]
    return plain + [[*g[:i], WILDCARD, *g[i + 1 :]] for g in plain for i in range(1, len(g) - 1)]


def gram_vector(gram: list[int], dim: int, seed: int) -> Floats:
    state = seed
    for value in [len(gram), *gram]:
        state = splitmix64(state, value)
    return np.array([1.0 if splitmix64(state, j // 64) >> j % 64 & 1 else -1.0 for j in range(dim)])


def unit(vector: Floats) -> Floats:
    return vector / (np.linalg.norm(vector) or 1)


def encode(string: str, dim: int, seed: int = 0) -> Floats:
    return unit(sum((gram_vector(gram, dim, seed) for gram in grams(string)), np.zeros(dim)))


def sequence_vector(embeddings: Floats, lexical: Floats, words: Sequence[int]) -> Floats:
    sums = (table[list(words)].sum(axis=0, dtype=np.float64) for table in (embeddings, lexical))
    return unit(np.concatenate([unit(half) for half in sums]))
