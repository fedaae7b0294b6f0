"""Active learning: which documents would teach a model most for each token labelled.

A token's doubt is the probability that its label is wrong. Each doubtful token raises two topics:
its word, and its cluster among the doubtful bigrams' sequence vectors. With u the squared doubts
of document d's tokens that raise topic k,

    gain(d) = sum_k sqrt(max u * sum u) * demand(k) * REPEAT ** taken(k) / (tokens(d) + OVERHEAD)

demand(k) grows with the whole pool's doubt about k, and taken(k) counts the documents chosen so far
that raise k. Choosing the greatest gain each time gives documents that are uncertain, typical of
the pool, and unlike each other. The constants were chosen on dev sets (docs/accuracy.md).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from seqcrf import holographic, kmeans
from seqcrf.base.arrays import Floats, Ints, owners_of
from seqcrf.base.progress import counted
from seqcrf.crf import Sequences, forward_backward
from seqcrf.features.clusters import MOST_POINTS
from seqcrf.model.batches import batches
from seqcrf.model.tagger import BATCH_CHARACTERS, PASSAGE_CHARACTERS, Model
from seqcrf.native.tables import StringTable, packed
from seqcrf.sequences import sequence_vectors
from seqcrf.text.document import Document
from seqcrf.text.normalise import normalise
from seqcrf.text.passages import passages

LEAST_DOUBT = 0.1
CLUSTERS = 1000
DEMAND_POWER = 0.3
REPEAT = 0.8
OVERHEAD = 10  # tokens: what opening a document costs, or the shortest would always win


class _Doubts(NamedTuple):
    """Of the doubtful tokens, in order."""

    owners: Ints
    sizes: Floats
    pairs: Ints  # (tokens, 2): its word, and the next in its sentence or else its own
    words: list[str]
    lengths: Ints  # of each document, in tokens


def best(
    model: Model, documents: Sequence[Document], kin: Ints, n: int, threads: int | None
) -> list[int]:
    """The places of up to n documents, best first, of which no two have the same `kin`."""
    doubts = _doubts(model, documents)
    topics = [doubts.pairs[:, 0], _clusters(model, doubts, threads)]
    worth = sparse.hstack([_worth(doubts, each) for each in topics], format="csr")
    left, is_open = np.ones(worth.shape[1]), np.ones(len(documents), bool)
    ties = np.random.default_rng(0).random(len(documents)) * 1e-12  # as where nothing is in doubt
    chosen: list[int] = []
    while len(chosen) < n and is_open.any():
        gains = worth @ left / (doubts.lengths + OVERHEAD) + ties
        chosen.append(at := int(np.where(is_open, gains, -1).argmax()))
        left[worth.indices[worth.indptr[at] : worth.indptr[at + 1]]] *= REPEAT
        is_open &= kin != kin[at]
    return chosen


def _doubts(model: Model, documents: Sequence[Document]) -> _Doubts:
    cut = [[part for _, part in passages(each, PASSAGE_CHARACTERS[0])] for each in documents]
    homes = np.arange(len(documents)).repeat(list(map(len, cut)))
    parts = counted("Weighing", (part for each in cut for part in each), len(homes))
    words, lengths, found = StringTable(), np.zeros(len(documents), np.int64), []
    for some in batches(parts, BATCH_CHARACTERS):
        batch, scores, path = model.scored(some)
        forward_backward(scores, model.chain, Sequences(batch.tokens.sentences))
        doubt = 1 - scores[np.arange(len(path)), path]
        owners, homes = homes[owners_of(batch.tokens.documents)], homes[len(some) :]
        lengths += np.bincount(owners, minlength=len(lengths))
        (at,) = (doubt >= LEAST_DOUBT).nonzero()
        pairs = np.column_stack([at, at + ~np.isin(at + 1, batch.tokens.sentences)])
        forms = [normalise(batch.types.words[word]) for word in batch.words[pairs].ravel().tolist()]
        found.append((owners[at], doubt[at], words.add(*packed(forms)).reshape(-1, 2)))
    owners, sizes, pairs = map(np.concatenate, zip(*found, strict=True))
    return _Doubts(owners, sizes, pairs, words.strings(), lengths)


def _clusters(model: Model, doubts: _Doubts, threads: int | None) -> Ints:
    """By spelling, and by meaning too if the model has word vectors."""
    if not len(doubts.pairs):
        return np.zeros(0, np.int64)
    keys, rows = np.unique(doubts.pairs @ [1 << 32, 1], return_inverse=True)
    pairs = np.column_stack(np.divmod(keys, 1 << 32))
    meanings: Floats = np.zeros((len(doubts.words), 0))
    if (clusters := model.knowledge.clusters) and clusters.spaces:
        known = clusters.spaces[-1].rows(doubts.words)
        meanings = clusters.spaces[-1].matrix[known] * (known >= 0)[:, None]
    spellings, bounds = holographic.encode(doubts.words), np.arange(0, pairs.size + 1, 2)
    points = sequence_vectors(meanings, spellings, pairs.ravel(), bounds)
    sample = points[np.random.default_rng(0).permutation(rows)[:MOST_POINTS]]
    centres = kmeans.fit(sample, min(CLUSTERS, len(points)), threads=threads).centres
    return np.asarray(kmeans.Centres(centres).nearest(points))[rows]


def _worth(doubts: _Doubts, topics: Ints) -> sparse.csr_array:
    """(documents, topics): the terms of the gain, before any document is taken."""
    count, u = int(topics.max(initial=0)) + 1, doubts.sizes**2
    keys, cells = np.unique(doubts.owners * count + topics, return_inverse=True)
    owners, topics = np.divmod(keys, count)
    most = np.zeros(len(keys))
    np.maximum.at(most, cells, u)
    own = np.sqrt(most * np.bincount(cells, u))
    demand = np.bincount(topics, own, count).clip(1) ** DEMAND_POWER
    return sparse.csr_array((own * demand[topics], (owners, topics)), (len(doubts.lengths), count))
