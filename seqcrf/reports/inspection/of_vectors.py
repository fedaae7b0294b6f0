"""The size of a set of word vectors, and some words' neighbours in it."""

from collections.abc import Sequence

import numpy as np

from seqcrf.base.tabulation import Cell, Table
from seqcrf.embedding import Vectors
from seqcrf.reports.inspection.result import FACTS, Inspection


def inspect_vectors(vectors: Vectors, top: int, words: Sequence[str]) -> Inspection:
    lengths = np.linalg.norm(vectors.matrix.astype(np.float64), axis=1)
    facts: list[tuple[str, Cell]] = [
        ("words", len(vectors)),
        ("dimensions", vectors.matrix.shape[1]),
        ("median length", float(np.median(lengths))),
        ("vectors of zeros", int((lengths == 0).sum())),
        ("repeated words", len(vectors) - len(set(vectors.words))),
    ]
    ranks = np.unique(np.geomspace(max(len(vectors) / 500, 1), len(vectors) / 4 + 1, 8).astype(int))
    rows = [
        [
            word,
            ", ".join(f"{other} {cosine:.2f}" for other, cosine in vectors.neighbours(word, top)),
        ]
        for word in words or [vectors.words[rank - 1] for rank in ranks]
    ]
    neighbours = Table("Neighbours", ("word", "nearest, by cosine"), rows)
    return Inspection("vectors", [Table("Size", FACTS, facts), neighbours])
