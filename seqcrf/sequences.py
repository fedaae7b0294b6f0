"""Bigram and sentence vectors (De Vine et al., ALTA 2015, 3.2.3).

    e = the sum of the words' embeddings,  l = the sum of their lexical vectors
    v = unit(concatenate(unit(e), unit(l))),  where unit(x) = x / |x| and unit(0) = 0

A word with no embedding has a row of zeros, which skips it; if all do, the lexical half stands
alone. Since each half of v has length 1 or 0 before the last step, it is scaled only once.
"""

import numpy as np

from seqcrf.base.arrays import Floats, Ints, aligned_zeros, round_up
from seqcrf.base.errors import InputError
from seqcrf.native.inputs import numbers, whole_numbers
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.vector import LANES64, fma, load, splat, total

_SEQUENCES_PER_CALL = 8192


@inline
def _sum_rows(table: Floats, members: Ints, start: int, end: int, sums: Floats) -> float:
    """Fills `sums`, which is padded to whole vectors, and returns its length."""
    for j in range(len(sums)):
        sums[j] = 0.0
    for at in range(start, end):
        row = members[at]
        for j in range(table.shape[1]):
            sums[j] += table[row, j]
    squares = splat(0.0)
    for j in range(0, len(sums), LANES64):
        squares = fma(load(sums, j), load(sums, j), squares)
    return np.sqrt(total(squares))


@inline
def _write_half(sums: Floats, length: float, other_length: float, out: Floats) -> None:
    share = np.sqrt(0.5) if other_length else 1.0
    scale = share / length if length else 0.0
    for j in range(len(out)):
        out[j] = sums[j] * scale


@kernel
def _combine(
    embeddings: Floats, lexical: Floats, members: Ints, bounds: Ints, sums: Floats, out: Floats
) -> int:
    """Returns the first sequence whose sums are not finite, or -1."""
    split = embeddings.shape[1]
    for i in range(len(out)):
        meaning = _sum_rows(embeddings, members, bounds[i], bounds[i + 1], sums[0])
        spelling = _sum_rows(lexical, members, bounds[i], bounds[i + 1], sums[1])
        if not meaning + spelling < np.inf:
            return i
        _write_half(sums[0], meaning, spelling, out[i, :split])
        _write_half(sums[1], spelling, meaning, out[i, split:])
    return -1


def _check(embeddings: Floats, lexical: Floats, members: Ints, bounds: Ints) -> None:
    if embeddings.ndim != 2 or lexical.ndim != 2 or len(embeddings) != len(lexical):
        raise InputError(
            f"the tables have shapes {embeddings.shape} and {lexical.shape}; "
            "give each one row for every word"
        )
    if (members.view(np.uint64) >= len(lexical)).any():
        raise InputError(f"members must be a list of word rows, from 0 to {len(lexical) - 1}")
    rising = len(bounds) and (bounds[1:] >= bounds[:-1]).all()
    if not rising or bounds[0] < 0 or bounds[-1] > len(members):
        raise InputError(f"bounds must be a rising list of places, from 0 to {len(members)}")


def sequence_vectors(embeddings: Floats, lexical: Floats, members: Ints, bounds: Ints) -> Floats:
    """A float32 row for each sequence. The i-th is the word rows members[bounds[i]:bounds[i + 1]].

    `embeddings` is (words, d1), `lexical` is (words, d2), and the result (sequences, d1 + d2).
    """
    embeddings = np.ascontiguousarray(numbers(embeddings, "embeddings"), np.float32)
    lexical = np.ascontiguousarray(numbers(lexical, "lexical vectors"), np.float32)
    members, bounds = whole_numbers(members, "members"), whole_numbers(bounds, "bounds")
    _check(embeddings, lexical, members, bounds)
    dims = embeddings.shape[1], lexical.shape[1]
    sums = aligned_zeros((2, round_up(max(dims), LANES64)))
    vectors = np.empty((len(bounds) - 1, sum(dims)), np.float32)
    for first in range(0, len(vectors), _SEQUENCES_PER_CALL):
        part = vectors[first : first + _SEQUENCES_PER_CALL]
        bad = _combine(embeddings, lexical, members, bounds[first:], sums, part)
        if bad >= 0:
            raise InputError(f"a word vector of sequence {first + bad} is not finite; mend it")
    return vectors
