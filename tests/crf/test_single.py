"""The one-sequence kernels, against the reference."""

import numpy as np
import pytest
from scipy import sparse

from seqcrf.crf import Chain
from seqcrf.crf.emissions import packed
from seqcrf.crf.inference import single
from seqcrf.reference import crf as reference


def problem(labels, tokens):
    random = np.random.default_rng(labels)
    scores, transitions, edges = (random.normal(size=(n, labels)) for n in (tokens, labels, 2))
    transitions[0, 1] = edges[0, 1] = -np.inf
    table = Chain(transitions, edges).table
    wide = np.pad(scores, ((0, 0), (0, table.shape[1] - labels)))
    return scores, Chain(transitions, edges), wide, table


@pytest.mark.parametrize("labels", [2, 8, 19])
@pytest.mark.parametrize("tokens", [1, 3])
def test_inference(labels, tokens):
    scores, chain, wide, table = problem(labels, tokens)
    path = np.zeros(tokens, np.int64)
    assert single.decode_all(wide.copy(), np.array([0, tokens]), table, path) == -1
    assert path.tolist() == reference.best_path(scores, chain).tolist()

    wide[0] += table[-2]
    wide[-1] += table[-1]
    M, transposed, pairs = np.zeros((3, labels, table.shape[1]))
    M[:], alpha = np.exp(table[:-2]), np.zeros_like(wide)
    transposed[:, :labels] = M[:, :labels].T
    log_z, _ = single.marginals(wide, tokens, M, transposed, alpha, np.zeros(tokens), pairs)
    wanted = reference.posterior(scores, chain)
    assert log_z == pytest.approx(wanted[0])
    assert alpha[:, :labels] == pytest.approx(wanted[1])
    assert (pairs * M)[:, :labels] == pytest.approx(wanted[2].sum(axis=0))


def test_blocks_score_as_the_matrix_does():
    random = np.random.default_rng(0)
    tokens, weights = (
        sparse.csr_array(random.normal(size=shape) * (random.random(shape) < 0.1))
        for shape in ((30, 50), (50, 19))
    )
    blocks, scores = packed.Packing(weights), np.empty((30, 24))
    rows = tokens.indptr.astype(np.int64), tokens.indices.astype(np.int64), tokens.data
    packed.score_all(*rows, *blocks.directory, blocks.spread(weights.data), scores)
    assert scores[:, :19] == pytest.approx((tokens @ weights).toarray())
