"""The epochs: batches of text go to threads, at a learning rate that falls linearly to zero.

Departure from word2vec: each epoch takes its batches in a new random order, so that the last file
of a mixed corpus does not weigh most. `Settings(shuffled=False)` keeps the text's order.
"""

import math
from collections.abc import Iterator, Sized
from dataclasses import dataclass
from queue import SimpleQueue
from typing import NamedTuple, Protocol

import numpy as np

from seqcrf.base.arrays import Floats, Ints, aligned_zeros
from seqcrf.base.errors import InputError
from seqcrf.base.progress import Bar
from seqcrf.native.inputs import whole_numbers
from seqcrf.native.workers import Workers
from seqcrf.skipgram.descent import descend
from seqcrf.skipgram.huffman import Tree, huffman_tree
from seqcrf.skipgram.sampling import draw, keep_chances
from seqcrf.skipgram.settings import BREAK, Settings
from seqcrf.skipgram.tiles import layout
from seqcrf.skipgram.workspace import GROUP, Workspace, workspace

BATCH = 16_384  # tokens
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


class TextBatch(NamedTuple):
    part: slice
    first_rate: float
    last_rate: float
    seed: int


class Trainer:
    """The weights, and a workspace for each of the threads that may call `learn` at once."""

    def __init__(self, counts: Ints, settings: Settings, threads: int) -> None:
        self._settings, self._words = settings, len(counts)
        counts = counts[counts >= settings.min_count]
        self._random = np.random.default_rng(settings.seed)
        self._tree = huffman_tree(counts)
        self._chances = keep_chances(counts, settings.sample)
        width, self._shape = layout(settings.dim)
        inner = len(counts) - 1
        busy = min(inner, _BUSY_NODES) if threads > 1 else 0

        self._vectors = aligned_zeros((len(counts), width), np.float32)
        if settings.grouped:
            self._random.random(dtype=np.float32, out=self._vectors)
        else:  # as the reference draws them: none for the padding, whose width varies by processor
            start = self._random.random((len(counts), settings.dim), np.float32)
            self._vectors[:, : settings.dim] = start
        self._vectors -= 0.5
        self._vectors *= 2 / settings.dim
        self._vectors[:, settings.dim :] = 0
        self._nodes = aligned_zeros((inner + threads * busy, width), np.float32)

        # Many threads correcting the same error unseen by each other overshoot, so merge sooner.
        merge_after = min(max(128 // threads, 4), 32)
        self.depth = int(np.diff(self._tree.bounds).max())
        self._workspaces = [
            workspace(width, self.depth, inner + i * busy, busy, merge_after)
            for i in range(threads)
        ]
        self._idle: SimpleQueue[Workspace] = SimpleQueue()
        for work in self._workspaces:
            self._idle.put(work)

    def batches(self, tokens: int, size: int, epoch: int) -> Iterator[TextBatch]:
        fall = self._settings.rate / (self._settings.epochs * tokens)
        to_come = (self._settings.epochs - epoch) * tokens
        starts = np.arange(0, tokens, size)
        if self._settings.shuffled:
            self._random.shuffle(starts)
        for start in starts.tolist():
            length = min(size, tokens - start)
            seed = int(self._random.integers(2**63))
            yield TextBatch(
                slice(start, start + length), fall * to_come, fall * (to_come - length), seed
            )
            to_come -= length

    def learn(self, text: Text, batch: TextBatch) -> tuple[float, int]:
        """Train on one batch. Returns its summed loss, and the number of pairs."""
        window = int(self._settings.window)
        margin = min(_MARGIN * window, BATCH)
        start = max(batch.part.start - margin, 0)
        words = whole_numbers(text[start : batch.part.stop + margin], "text").copy()
        for wrong in words.min(initial=0), words.max(initial=0):
            if not BREAK <= wrong < self._words:
                raise InputError(
                    f"the text holds {wrong}; use BREAK, and the word numbers 0 to "
                    f"{self._words - 1} that have counts"
                )
        centres = batch.part.start - start, batch.part.stop - start
        reaches = np.empty_like(words)
        kept = draw(words, *centres, self._chances, window, batch.seed, words, reaches)
        model = self._vectors, self._nodes, *self._tree
        rates, group = (batch.first_rate, batch.last_rate), GROUP if self._settings.grouped else 1
        work = self._idle.get()
        try:
            return descend(*model, words[:kept], reaches, *rates, group, work, self._shape)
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
    if not isinstance(settings, Settings):
        raise InputError(f"settings is {settings!r:.40}; pass a skipgram.Settings")
    if not isinstance(text, Sized) or not hasattr(text, "__getitem__"):
        raise InputError(f"text is {text!r:.40}; pass an array of word numbers")
    counts = whole_numbers(counts, "counts")
    if (np.diff(counts, append=0) > 0).any():
        raise InputError("counts must not rise or be negative; number the words by falling count")
    common = np.count_nonzero(counts >= settings.min_count) if len(text) else 0
    if common < 2:
        raise InputError(
            f"skip-gram needs two different words that occur {settings.min_count} times or more, "
            f"and the text has {common}; add text, or lower min_count"
        )

    size = min(max(_BATCH_WORK // (int(settings.window) * int(settings.dim)), 64), BATCH)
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
