"""Skip-gram with hierarchical softmax (Mikolov, Sutskever, Chen, Corrado and Dean 2013, 2.1-2.3).

    v[w]   the vector of word w
    u[n]   the vector of inner node n of the Huffman tree; the paper's v'
    s[n]   +1 or -1: the side by which a word's path leaves n; the paper's [[n' = ch(n)]]

    p(w | c) = product over the nodes n on w's path of sigma(s[n] u[n].v[c])                  (3)

As in the authors' program, word2vec, each context word c predicts the centre w.
"""

import heapq
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from seqcrf.reference.splitmix import splitmix64

Path = tuple[ndarray, ndarray]  # its nodes n, and their sides s

BREAK = -1  # in a text: the end of a line
GROUP = 10


def Settings(**changes: Any) -> SimpleNamespace:
    """The defaults of `skipgram.Settings`, which serves as well."""
    sizes = {"dim": 100, "window": 5, "epochs": 5, "min_count": 5, "sample": 1e-3, "rate": 0.025}
    return SimpleNamespace(**sizes | {"seed": 0, "grouped": True, "shuffled": True} | changes)


class Fit(NamedTuple):
    vectors: ndarray
    nodes: ndarray
    paths: list[Path]
    losses: list[float]  # the mean of -log p(w | c) in each epoch


def huffman_paths(counts: Sequence[int] | ndarray) -> list[Path]:
    """Join the two lightest trees until one is left (Huffman 1952). The root is node 0.

    Of equally light trees, a joined one goes first, and then the one with the highest number.
    """
    steps: list[list[tuple[int, int]]] = [[] for _ in counts]
    trees = [(int(count), True, -w, [w]) for w, count in enumerate(counts)]
    heapq.heapify(trees)
    for n in reversed(range(len(counts) - 1)):
        light, heavy = heapq.heappop(trees), heapq.heappop(trees)
        for s, words in (-1, light[3]), (+1, heavy[3]):
            for w in words:
                steps[w].append((n, s))
        heapq.heappush(trees, (light[0] + heavy[0], False, -n, light[3] + heavy[3]))
    return [(np.array(each)[:, 0], np.array(each)[:, 1]) for each in steps]


def loss(contexts: ndarray, u: ndarray, path: Path) -> float:
    """-log p(w | c) for the word with this path, summed over the vectors of its contexts."""
    n, s = path
    return float(np.logaddexp(0, -s * (contexts @ u[n].T)).sum())


def step(v: ndarray, u: ndarray, c: list[int], path: Path, rate: float) -> None:
    """One step down the gradient of `loss`, for the context words c. word2vec has one at a time."""
    n, s = path
    g = rate * s / (1 + np.exp(s * (v[c] @ u[n].T)))
    dv, du = g @ u[n], g.T @ v[c]
    np.add.at(v, c, dv)
    u[n] += du


def subsample(
    text: ndarray, counts: ndarray, t: float, window: int, seed: int
) -> tuple[ndarray, ndarray]:
    """The places in the text that are kept, and how far each one's window reaches.

    A word with the share f stays with chance sqrt(t / f) (5), to which word2vec adds t / f.
    """
    f = counts / counts.sum()
    chances = np.sqrt(t / f) + t / f if t else np.ones(len(f))
    kept, reaches = [], []
    for i in np.flatnonzero(text < len(counts)).tolist():
        a, b = (half / 2**32 for half in divmod(splitmix64(seed, i - 1), 2**32))  # two uniforms
        if text[i] == BREAK or a < chances[text[i]]:
            kept.append(i)
            reaches.append(1 + int(b * window))
    return np.array(kept, int), np.array(reaches, int)


def windows(words: ndarray, reaches: ndarray) -> Iterator[tuple[int, list[int]]]:
    """Each word's place, and the other words of its line that are within its reach."""
    line = np.cumsum(words == BREAK)
    for t in np.flatnonzero(words != BREAK).tolist():
        near = range(max(t - reaches[t], 0), min(t + reaches[t] + 1, len(words)))
        yield t, [words[i] for i in near if i != t and words[i] != BREAK and line[i] == line[t]]


def batches(
    text: ndarray, counts: ndarray, settings: Any, epoch: int, random: np.random.Generator
) -> Iterator[tuple[ndarray, ndarray, ndarray]]:
    """An epoch, in batches of (words, reaches, rates). The rate falls to 0 over all the epochs.

    The words on each side of a batch come with it as context, and have no reach themselves.
    """
    size = min(max(2**26 // (settings.window * settings.dim), 64), 16_384)
    margin, starts = min(16 * settings.window, 16_384), np.arange(0, len(text), size)
    done, total = epoch * len(text), settings.epochs * len(text)
    for start in random.permutation(starts) if settings.shuffled else starts:
        first, stop = max(start - margin, 0), min(start + size, len(text))
        part, seed = text[first : stop + margin], int(random.integers(2**63))
        kept, reaches = subsample(part, counts, settings.sample, settings.window, seed)
        own = (start <= first + kept) & (first + kept < stop)
        progress = np.linspace(done, done + stop - start, len(kept), endpoint=False) / total
        yield part[kept], reaches * own, settings.rate * (1 - progress)
        done += stop - start


def fit(text: ndarray, counts: ndarray, settings: Any = Settings()) -> Fit:  # noqa: B008
    """Words are numbered by falling count, and those under `min_count` are skipped."""
    text, counts = np.asarray(text), np.array([n for n in counts if n >= settings.min_count])
    random, paths = np.random.default_rng(settings.seed), huffman_paths(counts)
    v = (
        2 * random.random((len(counts), settings.dim), np.float32).astype(float) - 1
    ) / settings.dim
    u = np.zeros((len(counts) - 1, settings.dim))
    group, losses = GROUP if settings.grouped else 1, []
    for epoch in range(settings.epochs):
        total, pairs = 0.0, 0
        for words, reaches, rates in batches(text, counts, settings, epoch, random):
            for t, window in windows(words, reaches):
                for first in range(0, len(window), group):
                    c, path = window[first : first + group], paths[words[t]]
                    total, pairs = total + loss(v[c], u, path), pairs + len(c)
                    step(v, u, c, path, rates[t])
        losses.append(total / pairs if pairs else np.nan)
    return Fit(v, u, paths, losses)
