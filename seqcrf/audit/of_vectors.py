"""The algorithms that make and cluster vectors, on random input."""

import numpy as np
from numpy.random import Generator

from seqcrf import holographic, kmeans, sequences
from seqcrf.audit.check import Check, Pairs
from seqcrf.base.arrays import bounds_of
from seqcrf.reference import holographic as plain_holographic
from seqcrf.reference import kmeans as plain_kmeans
from seqcrf.reference import skipgram as plain_skipgram
from seqcrf.skipgram import BREAK, descent
from seqcrf.skipgram.huffman import huffman_tree
from seqcrf.skipgram.strips import layout


def _skipgram(random: Generator) -> Pairs:
    size, dim = 40, 100
    words, reaches = random.integers(size, size=300), random.integers(1, 6, 300)
    words[::23] = BREAK
    tree, (width, mould) = huffman_tree(4000 // np.arange(1, size + 1)), layout(dim)
    vectors, nodes = (np.zeros((rows, width), np.float32) for rows in (size, size - 1))
    vectors[:, :dim] = random.normal(0, 0.2, (size, dim))
    slow = vectors.astype(np.float64), nodes.astype(np.float64)
    work = descent.workspace(width, int(np.diff(tree.bounds).max()), size - 1, 0, 4)
    loss, pairs = descent.descend(vectors, nodes, *tree, words, reaches, 0.05, 0.01, work, mould)
    rates, paths = np.linspace(0.05, 0.01, 300, endpoint=False), plain_skipgram.paths_of(*tree)
    total, count = plain_skipgram.descend(*slow, paths, words, reaches, rates, descent.GROUP)
    yield [loss / count, pairs], [total / count, count]
    yield from zip((vectors, nodes), slow, strict=True)


def _lexical_vectors(random: Generator) -> Pairs:
    letters = list("aeinrst-7β糖")
    words = ["".join(random.choice(letters, length)) for length in range(12)]
    yield holographic.encode(words, 100), [plain_holographic.encode(word, 100) for word in words]


def _sequence_vectors(random: Generator) -> Pairs:
    embeddings, lexical = (random.normal(size=(20, dim)).astype(np.float32) for dim in (100, 37))
    embeddings[:8] = 0  # words with no embedding
    bounds = bounds_of(random.integers(1, 6, 30))
    members = random.integers(20, size=bounds[-1])
    found = sequences.sequence_vectors(embeddings, lexical, members, bounds)
    for vector, own in zip(found, np.split(members, bounds[1:-1]), strict=True):
        yield vector, plain_holographic.sequence_vector(embeddings, lexical, own.tolist())


def _kmeans(random: Generator) -> Pairs:
    points = random.normal(size=(600, 17)).astype(np.float32)
    seeds = kmeans.fit(points, 33, max_iterations=0).centres
    found = kmeans.fit(points, 33)
    centres, labels, _ = plain_kmeans.refine(points, seeds, found.iterations, kmeans.SWEEPS)
    yield from ((found.centres, centres), (found.labels, labels))


CHECKS = [
    Check("skip-gram steps", "gradient descent in float64", 1e-4, _skipgram),
    Check("lexical vectors", "sums over hashed n-grams", 1e-6, _lexical_vectors),
    Check("sequence vectors", "normalised sums", 1e-6, _sequence_vectors),
    Check("k-means", "Lloyd's and Hartigan's steps, with every distance", 1e-5, _kmeans),
]
