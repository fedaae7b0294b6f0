import numpy as np
import pytest

from seqcrf.base.arrays import bounds_of
from seqcrf.base.errors import InputError
from seqcrf.reference import holographic as reference
from seqcrf.sequences import sequence_vectors


def tables(d1=5, d2=7):
    """Word 0 has no embedding, and word 1 no lexical vector."""
    random = np.random.default_rng(0)
    embeddings, lexical = (random.normal(size=(20, d)).astype(np.float32) for d in (d1, d2))
    embeddings[0] = lexical[1] = 0
    return embeddings, lexical


@pytest.mark.parametrize(("d1", "d2"), [(100, 100), (1, 33), (16, 3), (0, 8)])
def test_matches_reference(d1, d2):
    sequences = [[2, 3], [], [0], [0, 0], [1], [0, 5, 5], list(range(20)) * 500]
    members = [word for words in sequences for word in words]
    given = *tables(d1, d2), members, bounds_of(list(map(len, sequences)))
    vectors = sequence_vectors(*given)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, reference.sequence_vectors(*given), atol=1e-6)


def test_lexical_half_stands_alone_without_embeddings():
    (vector,) = sequence_vectors(*tables(), [0, 0], [0, 2])
    assert not vector[:5].any() and np.linalg.norm(vector[5:]) == pytest.approx(1)


def test_a_vector_does_not_depend_on_the_batch():
    members = np.random.default_rng(0).integers(20, size=40_000)
    vectors = sequence_vectors(*tables(), members, np.arange(0, 40_001, 2))
    np.testing.assert_array_equal(vectors[-1:], sequence_vectors(*tables(), members[-2:], [0, 2]))


def test_no_sequences():
    assert sequence_vectors(*tables(), [], [0]).shape == (0, 12)


@pytest.mark.parametrize(
    ("members", "bounds", "cause"),
    [
        ([20], [0, 1], "members"),
        ([-1], [0, 1], "members"),
        ([0.5], [0, 1], "members"),
        (1, [0, 1], "members"),
        ([1], [0, np.nan], "bounds"),
        ([1], [0, 2], "bounds"),
        ([1], [-1, 1], "bounds"),
        ([1, 2], [0, 2, 1], "bounds"),
        ([1], [], "bounds"),
    ],
)
def test_bad_indices(members, bounds, cause):
    with pytest.raises(InputError, match=cause):
        sequence_vectors(*tables(), members, bounds)


def test_bad_tables():
    embeddings, lexical = tables()
    with pytest.raises(InputError, match="shapes"):
        sequence_vectors(embeddings[1:], lexical, [0], [0, 1])
    embeddings[3, 2] = np.nan
    with pytest.raises(InputError, match="sequence 1 is not finite"):
        sequence_vectors(embeddings, lexical, [2, 3], [0, 1, 2])
