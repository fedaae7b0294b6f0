"""The run: windows of text in a scattered order, at a rate that rises, holds and falls to zero.

The two directions share nothing that changes, so each has its own threads. Nothing is random
after the first weights, so a run that goes on from its `arrays` ends as it would have.
"""

import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.base.progress import Bar
from seqcrf.language_model.learner import STEPS, Learner, Words
from seqcrf.language_model.network import Network
from seqcrf.language_model.settings import Settings
from seqcrf.language_model.softmax import even_biases, grow_tree
from seqcrf.native.workers import Workers
from seqcrf.skipgram.training import Text

CLASSES = 2048
_BATCH = 64  # windows; with over four threads, half as many for each part
_MOST_PARTS = 8  # of a batch; with larger batches, an epoch would have too few steps
_LEAST_STEPS = 1000  # of an epoch, below which a batch does not grow
_HELD_OUT = 512  # windows, at most
LEAST_TOKENS = 2 * _BATCH * STEPS + 1
_RISE, _FALL = 20, 0.7  # the rate rises for so many steps, and falls over this share of the run
_ROUND = 16  # steps between reports
_TESTS = 20  # of the held-out loss, in a run
_GOLDEN = (5**0.5 - 1) / 2


def check_length(text: Text) -> None:
    if len(text) < LEAST_TOKENS:
        raise InputError(
            f"the text has {len(text):,} tokens, too few for a language model; give millions, "
            f"or at the very least {LEAST_TOKENS:,}"
        )


def classed_words(vectors: Floats, counts: Ints) -> Words:
    """Sorts the words into classes. Those whose vector is zero share the last."""
    if vectors.dtype != np.float32 or vectors.ndim != 2 or not np.isfinite(vectors).all():
        raise InputError("give the words' vectors as a matrix of finite float32 numbers")
    known = np.flatnonzero(vectors.any(axis=1))
    if not len(known) or counts.shape != (len(vectors),) or counts.min() < 0:
        raise InputError("give each word a count, and one or more a vector that is not zero")
    above, leaves = grow_tree(vectors[known], counts[known], CLASSES)
    classes = np.full(len(vectors), len(above) // 2)
    classes[known] = leaves
    return Words(vectors, classes, above, even_biases(above, np.bincount(classes, counts)))


class Training:
    """`text` holds numbers of the words. To resume, copy an earlier run's `arrays` into these, and
    set `done` and `losses` to its."""

    def __init__(
        self, text: Text, words: Words, settings: Settings, threads: int | None = None
    ) -> None:
        check_length(text)
        self._text, self._size, self._threads = text, len(words.vectors), Workers(threads).threads
        self._windows = windows = (len(text) - 1) // STEPS
        strides = range(round(windows * _GOLDEN), 2 * windows)
        self._stride = next(each for each in strides if math.gcd(each, windows) == 1)
        self._held = min(max(windows // 20 // _BATCH, 1) * _BATCH, _HELD_OUT)
        self.held_out = self._read(range(self._held))
        self.total = math.ceil(settings.epochs * (windows - self._held))  # windows to learn from
        self.done = 0
        self.losses: list[float] = []  # on `held_out`, in nats a token, as the run goes

        most = max(windows // _LEAST_STEPS // (_BATCH // 2), 2)
        parts = min((self._threads + 1) // 2, _MOST_PARTS, most)
        each = _BATCH // min(parts, 2)
        self._batch = parts * each
        self._learners = [
            Learner(words, settings, backward, parts, each) for backward in (False, True)
        ]
        self._parts = parts

    @property
    def networks(self) -> list[Network]:
        """The forward one and the backward one."""
        return [learner.network for learner in self._learners]

    @property
    def arrays(self) -> list[Floats]:
        return [array for learner in self._learners for array in learner.arrays]

    def run(self, watch: Callable[[], None] = lambda: None) -> None:
        """`watch` is called every second or so, at a point from which the run can resume."""
        started, first = time.monotonic(), self.done
        with Workers(min(self._threads, 2)) as both, Bar("Language model", self.total) as bar:
            while self.done < self.total:
                last = min(self.done + _ROUND * self._batch, self.total)
                batches = {at: self._batch_at(at) for at in range(self.done, last, self._batch)}
                list(both.map(partial(self._learn, batches), self._learners))
                if (
                    not self.losses
                    or last * _TESTS // self.total > self.done * _TESTS // self.total
                ):
                    losses = both.map(lambda each: each.loss(self.held_out), self._learners)
                    self.losses.append(sum(losses) / 2)
                self.done = last
                left = (time.monotonic() - started) / (last - first) * (self.total - last)
                clock = f"{left // 60:.0f}:{int(left % 60):02}"
                bar.update(last, f"held-out loss {self.losses[-1]:.3f}, {clock} left")
                watch()

    def _learn(self, batches: dict[int, Ints], learner: Learner) -> None:
        with Workers(self._parts) as workers:
            for done, windows in batches.items():
                step = done // self._batch + 1
                pace = min(step / _RISE, 1, (1 - done / self.total) / _FALL)
                learner.learn(windows, step, pace, workers)

    def _batch_at(self, done: int) -> Ints:
        turns = np.arange(done, done + self._batch) % (self._windows - self._held)
        return self._read((self._held + turns).tolist())

    def _read(self, turns: range | list[int]) -> Ints:
        """A stride near the golden ratio scatters the windows evenly, with no list of them."""
        starts = [turn * self._stride % self._windows * STEPS for turn in turns]
        numbers = np.array([self._text[start : start + STEPS + 1] for start in starts], np.int64)
        if numbers.min() < 0 or numbers.max() >= self._size:
            raise InputError(f"the text holds a number that is not from 0 to {self._size - 1}")
        return numbers
