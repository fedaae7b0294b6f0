"""Lexical vectors: the holographic string encoding of De Vine et al. (ALTA 2015, 3.2.2).

    v(s) = u / |u|,  where  u = sum of r(g) over every gram g of the string s

A gram is 1 to 4 adjacent characters, or 3 or 4 with a wildcard for one inner character. r(g) is a
random vector of +1 and -1, so strings lie close when they share many grams.

Departure: r(g) is not kept in a table but read from the bits of a hash of g and the seed. The sum
is taken in integers, so every machine gives the same bits. Saved models depend on these values.
"""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from seqcrf.base.arrays import Floats, Ints, aligned_zeros, round_up
from seqcrf.base.errors import InputError
from seqcrf.native.inputs import whole_number
from seqcrf.native.jit import inline, kernel
from seqcrf.native.splitmix import splitmix64
from seqcrf.native.tables import packed

DIM, MOST_DIM = 100, 100_000

# Each kind of gram as (length, place of its wildcard): a, ab, abc, abcd, a_c, a_cd, ab_d.
_GRAMS = np.array([(1, -1), (2, -1), (3, -1), (4, -1), (3, 1), (4, 1), (4, 2)])
_WILDCARD = 0x110000  # past the last code point, so that it differs from a real underscore
_HASH_BITS = 64
_STRINGS_PER_CALL = 8192


@inline
def _add_gram(state: np.uint64, ones: Ints) -> None:
    for word in range(len(ones) // _HASH_BITS):
        bits = np.int64(splitmix64(state, word))
        for bit in range(_HASH_BITS):
            ones[np.uint64(word * _HASH_BITS + bit)] += (bits >> bit) & 1


@kernel
def _encode(text: Ints, starts: Ints, ends: Ints, seed: np.uint64, ones: Ints, out: Floats) -> None:
    """ones[j] counts the grams with r(g)[j] = +1, so that u[j] = 2 ones[j] - grams."""
    for i in range(len(starts)):
        grams = 0
        for j in range(len(ones)):
            ones[j] = 0
        for kind in range(len(_GRAMS)):
            length, wildcard = _GRAMS[kind, 0], _GRAMS[kind, 1]
            for start in range(starts[i], ends[i] - length + 1):
                state = splitmix64(seed, length)
                for at in range(length):
                    state = splitmix64(state, _WILDCARD if at == wildcard else text[start + at])
                _add_gram(state, ones)
                grams += 1
        square = 0.0
        for j in range(out.shape[1]):
            u = float(2 * ones[j] - grams)
            square += u * u
        scale = 1.0 / np.sqrt(square) if square else 0.0
        for j in range(out.shape[1]):
            out[i, j] = (2 * ones[j] - grams) * scale


def encode(strings: Sequence[str], dim: int = DIM, seed: int = 0) -> Floats:
    """A float32 row of length 1 for each string, taken as it is. The empty string's is zero."""
    dim = whole_number(dim, "dim", 1)
    if dim > MOST_DIM:
        raise InputError(f"dim is {dim:,}; use at most {MOST_DIM:,}")
    if not isinstance(seed, Integral):
        raise InputError(f"seed is {seed!r}; use a whole number")
    text, starts, ends = packed(strings)
    vectors = np.empty((len(starts), dim), np.float32)
    ones = aligned_zeros((round_up(dim, _HASH_BITS),), np.int64)
    state = np.uint64(int(seed) % 2**64)
    for first in range(0, len(starts), _STRINGS_PER_CALL):
        part = slice(first, first + _STRINGS_PER_CALL)
        _encode(text, starts[part], ends[part], state, ones, vectors[part])
    return vectors
