"""The algorithms that make and cluster vectors: whole runs, from the same input and seed."""

from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from seqcrf import holographic, kmeans, sequences, skipgram
from seqcrf.audit.check import EXACT, Check, Pairs
from seqcrf.base.arrays import Ints, bounds_of
from seqcrf.kmeans import lower_bounds
from seqcrf.reference import holographic as plain_holographic
from seqcrf.reference import kmeans as plain_kmeans
from seqcrf.reference import skipgram as plain_skipgram
from seqcrf.skipgram.huffman import huffman_tree
from seqcrf.skipgram.training import BATCH, Trainer

_COMMON_WORDS = 40


def _seed(random: Generator) -> int:
    return int(random.integers(2**32))


def _huffman_tree(random: Generator) -> Pairs:
    for most in 5, 10**9:  # with many ties, and with none
        counts = -np.sort(-np.ceil(most ** random.random(60)).astype(np.int64))
        yield from zip(
            huffman_tree(counts).paths(), plain_skipgram.huffman_paths(counts), strict=True
        )


def _text(random: Generator, length: int, common: int) -> tuple[Ints, Ints]:
    """Word numbers and their counts. All but `common` tokens are words too rare to train on, so
    the text has several batches and yet the reference is quick."""
    text, shares = np.arange(length) + _COMMON_WORDS, 1 / np.arange(1, _COMMON_WORDS + 1)
    places = random.choice(length, common, replace=False)
    text[places] = random.choice(_COMMON_WORDS, common, p=shares / shares.sum())
    counts = np.bincount(text)
    order = np.argsort(-counts, kind="stable")
    text = order.argsort()[text]
    text[places[: common // 25]] = skipgram.BREAK
    return text, counts[order]


def _skipgram(chosen: dict[str, Any], random: Generator) -> Pairs:
    given = _text(random, 40_000, 400)
    settings = skipgram.Settings(epochs=2, sample=0.01, rate=0.1, seed=_seed(random), **chosen)
    found, expected = skipgram.fit(*given, settings, 1), plain_skipgram.fit(*given, settings)
    yield found.vectors, expected.vectors
    yield found.nodes, expected.nodes
    yield found.losses, expected.losses


def _skipgram_on_threads(random: Generator) -> Pairs:
    """At so low a rate the order of the steps hardly matters. Racing threads may lose an update,
    so they are held to the median error, and threads that take turns to every number."""
    text, counts = _text(random, 60_000, 600)
    settings = skipgram.Settings(dim=80, epochs=1, sample=0, rate=1e-4, seed=_seed(random))
    expected = plain_skipgram.fit(text, counts, settings).nodes
    size = abs(expected).mean()
    yield np.median(abs(skipgram.fit(text, counts, settings, 3).nodes - expected)) / size, 0
    trainer = Trainer(counts, settings, threads=3)
    for batch in trainer.batches(len(text), BATCH, epoch=0):
        trainer.learn(text, batch)
    yield trainer.result([]).nodes / size, expected / size


def _lexical_vectors(random: Generator) -> Pairs:
    letters = list("aeinrst-7β糖")
    given = ["".join(random.choice(letters, length)) for length in range(12)], 100, _seed(random)
    yield holographic.encode(*given), plain_holographic.encode(*given)


def _sequence_vectors(random: Generator) -> Pairs:
    embeddings, lexical = (random.normal(size=(20, dim)).astype(np.float32) for dim in (100, 37))
    embeddings[:8] = 0  # words with no embedding
    bounds = bounds_of(random.integers(1, 6, 30))
    given = embeddings, lexical, random.integers(20, size=bounds[-1]), bounds
    yield sequences.sequence_vectors(*given), plain_holographic.sequence_vectors(*given)


def _kmeans(chosen: dict[str, Any], random: Generator) -> Pairs:
    points, unseen = random.normal(size=(2, 150, 17)).astype(np.float32)
    chosen = chosen | {"k": 20, "seed": _seed(random)}
    found, expected = kmeans.fit(points, threads=3, **chosen), plain_kmeans.fit(points, **chosen)
    yield np.log([found.trace[0], found.inertia]), np.log([expected.trace[0], expected.trace[-1]])
    yield found.centres, expected.centres
    yield found.labels, expected.labels
    yield kmeans.nearest(unseen, found.centres), plain_kmeans.nearest(unseen, expected.centres)


def _lower_bounds(random: Generator) -> Pairs:
    """They only spare k-means work, but one that is too high would hide a nearest centre."""
    points, centres = random.normal(size=(2, 50, 17)).astype(np.float32)
    panels = lower_bounds.panels_of(centres, 1.0)
    lower = np.zeros((len(points), panels.terms.shape[1]), np.float32)
    lower_bounds.fill_lower_bounds(points, panels, *lower_bounds.room_to_round(50, 17), lower)
    shares = lower[:, : len(centres)] / plain_kmeans.squared_distances(points, centres)
    yield shares, np.ones_like(shares)
    yield shares <= 1, np.ones_like(shares)


_AS_WORD2VEC = {"window": 2, "grouped": False, "shuffled": False}
_GROUPED = {"dim": 80, "window": 7}  # rows of 80 have no padding, so both sides start alike
_AS_PUBLISHED = {"seeding": "plain", "rounds": False, "sweeps": 0, "tolerance": 0}

CHECKS = [
    Check("Huffman tree", "joining the two lightest", EXACT, _huffman_tree),
    Check("skip-gram, as word2vec", "a whole run", 1e-4, partial(_skipgram, _AS_WORD2VEC)),
    Check("skip-gram, grouped", "a whole run", 1e-4, partial(_skipgram, _GROUPED)),
    Check("skip-gram, 3 threads", "a whole run, at a low rate", 1e-2, _skipgram_on_threads),
    Check("lexical vectors", "sums over hashed n-grams", 1e-6, _lexical_vectors),
    Check("sequence vectors", "normalised sums", 1e-6, _sequence_vectors),
    Check("k-means++, as published", "a whole run", 1e-5, partial(_kmeans, _AS_PUBLISHED)),
    Check("k-means++, by default", "a whole run", 1e-5, partial(_kmeans, {})),
    Check("k-means lower bounds", "every distance", 1e-2, _lower_bounds),
]
