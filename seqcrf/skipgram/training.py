"""The epochs: batches of text go to threads, at a learning rate that falls linearly to zero.

Departure from word2vec: each epoch takes its batches in a new random order, so that the last file
of a mixed corpus does not have the last word.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from queue import SimpleQueue
from typing import NamedTuple, Protocol

import numpy as np

from seqcrf.base.arrays import Floats, Ints, aligned_zeros
from seqcrf.base.errors import InputError
from seqcrf.base.progress import Bar
from seqcrf.native.workers import Workers
from seqcrf.skipgram.descent import Workspace, descend, workspace
from seqcrf.skipgram.huffman import Tree, huffman_tree
from seqcrf.skipgram.sampling import draw, keep_chances
from seqcrf.skipgram.settings import Settings
from seqcrf.skipgram.strips import layout

_BATCH = 16_384  # tokens
_BATCH_WORK = 2**26  # the most tokens x window x dim in a batch, so that Ctrl-C is heard
_MARGIN = 16  # windows of text read on each side of a batch, as context; subsampling thins it
_BUSY_NODES = 512


class Text(Protocol):
    """Word numbers and BREAKs: an array, or anything that gives arrays for slices."""

    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> Ints: ...


@dataclass(frozen=True)
class Fit:
    vectors: Floats  # (words, dim)
    nodes: Floats  # (words - 1, dim) the inner nodes of `tree`
    tree: Tree
    losses: list[float]  # by epoch: the mean of -log p(centre | context), each before its step


class Batch(NamedTuple):
    part: slice
    first_rate: float
    last_rate: float
    seed: int


class Trainer:
    """The weights, and a workspace for each of the threads that may call `learn` at once."""

    def __init__(self, counts: Ints, settings: Settings, threads: int) -> None:
        self._settings = settings
        self._random = np.random.default_rng(settings.seed)
        self._tree = huffman_tree(counts)
        self._chances = keep_chances(counts, settings.sample)
        width, self._mould = layout(settings.dim)
        inner = len(counts) - 1
        busy = min(inner, _BUSY_NODES) if threads > 1 else 0

        self._vectors = aligned_zeros((len(counts), width), np.float32)
        self._random.random(dtype=np.float32, out=self._vectors)
        self._vectors -= 0.5
        self._vectors *= 2 / settings.dim
        self._vectors[:, settings.dim :] = 0
        self._nodes = aligned_zeros((inner + threads * busy, width), np.float32)

        # Many threads correcting the same error unseen by each other overshoot, so merge sooner.
        patience = min(max(128 // threads, 4), 32)
        self.depth = int(np.diff(self._tree.bounds).max())
        self._workspaces = [
            workspace(width, self.depth, inner + i * busy, busy, patience) for i in range(threads)
        ]
        self._idle: SimpleQueue[Workspace] = SimpleQueue()
        for work in self._workspaces:
            self._idle.put(work)

    def batches(self, tokens: int, size: int, epoch: int) -> Iterator[Batch]:
        fall = self._settings.rate / (self._settings.epochs * tokens)
        to_come = (self._settings.epochs - epoch) * tokens
        for start in self._random.permutation(np.arange(0, tokens, size)).tolist():
            length = min(size, tokens - start)
            seed = int(self._random.integers(2**63))
            yield Batch(
                slice(start, start + length), fall * to_come, fall * (to_come - length), seed
            )
            to_come -= length

    def learn(self, text: Text, batch: Batch) -> tuple[float, int]:
        """Train on one batch. Returns its summed loss, and the number of pairs."""
        window = int(self._settings.window)
        margin = min(_MARGIN * window, _BATCH)
        start = max(batch.part.start - margin, 0)
        words = np.array(text[start : batch.part.stop + margin], np.int64)
        centres = batch.part.start - start, batch.part.stop - start
        reaches = np.empty_like(words)
        kept = draw(words, *centres, self._chances, window, batch.seed, words, reaches)
        model = self._vectors, self._nodes, *self._tree
        rates, work = (batch.first_rate, batch.last_rate), self._idle.get()
        try:
            return descend(*model, words[:kept], reaches, *rates, work, self._mould)
        finally:
            self._idle.put(work)

    def result(self, losses: list[float]) -> Fit:
        dim = self._settings.dim
        nodes = self._nodes[: len(self._vectors) - 1]
        for work in self._workspaces:
            own = self._nodes[work.own : work.own + len(work.merged)]
            nodes[: len(own)] += own - work.merged
        return Fit(np.ascontiguousarray(self._vectors[:, :dim]), nodes[:, :dim], self._tree, losses)


def fit(
    text: Text,
    counts: Ints,
    settings: Settings = Settings(),  # noqa: B008
    threads: int | None = None,
) -> Fit:
    """Learn a vector for each word that occurs `min_count` times or more.

    Words are numbered by falling count, and counts[w] is how often w occurs in `text`. Rarer words
    are skipped, as if they were not there. One thread repeats exactly from the seed.
    """
    counts = np.asarray(counts, np.int64)
    if counts.ndim != 1 or (counts[1:] > counts[:-1]).any():
        raise InputError("counts must be one falling row; number the words by falling count")
    counts = counts[counts >= settings.min_count]
    if len(counts) < 2 or len(text) == 0:
        raise InputError(
            f"skip-gram needs two different words that occur {settings.min_count} times or more, "
            f"and the text has {len(counts) if len(text) else 0}; add text, or lower min_count"
        )

    size = min(max(_BATCH_WORK // (int(settings.window) * int(settings.dim)), 64), _BATCH)
    losses, pairs_seen, done = [], 0, 0
    title, batches = f"Embedding, window {settings.window}", -(-len(text) // size)
    with Workers(threads) as workers, Bar(title, settings.epochs * batches) as bar:
        trainer = Trainer(counts, settings, min(workers.threads, batches))
        for epoch in range(settings.epochs):
            loss, pairs = 0.0, 0
            todo = trainer.batches(len(text), size, epoch)
            for more_loss, more_pairs in workers.map(lambda each: trainer.learn(text, each), todo):
                loss, pairs, done = loss + more_loss, pairs + more_pairs, done + 1
                bar.update(done, f"epoch {epoch + 1}, loss {loss / max(pairs, 1):.3f}")
            if not loss <= 2 * trainer.depth * pairs:  # before any training, log 2 a node
                raise InputError(f"training diverged at rate {settings.rate}; use a lower one")
            losses.append(loss / pairs if pairs else math.nan)
            pairs_seen += pairs
    if not pairs_seen:
        raise InputError(
            "no two words were left on one line to learn from; "
            "give a sentence or more to a line, or set sample to 0 for a very short text"
        )
    return trainer.result(losses)
