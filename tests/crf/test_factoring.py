import numpy as np
import pytest
from scipy import sparse

from seqcrf.crf.emissions.factoring import factored


def matrix_of(rows, width):
    columns, values = zip(*(entry for row in rows for entry in row), strict=True)
    bounds = np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.array(values), np.array(columns), bounds), (len(rows), width))


@pytest.mark.parametrize("seed", range(5))
def test_the_factors_hold_the_same_entries_and_zeros(seed):
    random = np.random.default_rng(seed)
    values = [0, 1, 1, 1, 1, -1, 0.5]
    runs = [
        [(random.integers(300), random.choice(values)) for _ in range(random.integers(5))]
        for _ in range(200)
    ]
    picks = (random.zipf(1.5, random.integers(4)) % 200 for _ in range(3000))
    matrix = matrix_of([[entry for k in own for entry in runs[k]] for own in picks], 300)
    attributes = factored(matrix)
    assert attributes.uses.nnz
    assert (attributes.flattened().toarray() == matrix.toarray()).all()
    matrix.data[:] = 1
    assert (attributes.mapped(np.ones_like).flattened().toarray() == matrix.toarray()).all()


def test_all_that_follows_from_a_word_is_one_bundle():
    def about(word, first):
        return [(first + word, True), (first + 400 + word % 9, True), (first + 410, word % 2 > 0)]

    pairs = np.random.default_rng(0).integers(400, size=(20_000, 2))
    matrix = matrix_of([[(999, True), *about(a, 0), *about(b, 500)] for a, b in pairs], 1000)
    attributes = factored(matrix)
    assert (attributes.direct.nnz, attributes.uses.nnz) == (0, 2 * len(pairs))


def test_an_empty_matrix():
    assert factored(sparse.csr_array((3, 0))).flattened().shape == (3, 0)
