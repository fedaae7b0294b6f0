"""Positional and guessed vectors, against their equations on dense matrices."""

import numpy as np
import pytest

from seqcrf.embedding import positional
from seqcrf.embedding.guessing import LEAST_WORDS, fit_guesser
from seqcrf.skipgram import BREAK


def test_positional_vectors_are_the_singular_vectors_of_the_scaled_counts(monkeypatch):
    monkeypatch.setattr(positional, "_BLOCK", 700)
    text = np.random.default_rng(0).integers(BREAK, 25, 3000)  # 20 to 24 are too rare to count
    counts = np.zeros((20, 4, 20))
    for t, k in np.ndindex(len(text), 4):
        other = t + (-2, -1, 1, 2)[k]
        whole = 0 <= other < len(text) and BREAK not in text[min(t, other) : max(t, other) + 1]
        if whole and max(text[t], text[other]) < 20:
            counts[text[t], k, text[other]] += 1
    roots = np.sqrt(counts.reshape(20, -1))
    scaled = roots / np.sqrt(np.outer(roots.sum(axis=1), roots.sum(axis=0) ** 0.75))
    cosines = (positional.positional_vectors(text, 20, 0) * np.linalg.svd(scaled)[0]).sum(axis=0)
    assert abs(cosines) == pytest.approx(np.ones(20), abs=1e-2)


def ngrams(word):
    return [f"<{word}>"[i : i + n] for n in (3, 4, 5) for i in range(len(word) + 3 - n)]


def test_a_guess_is_ridge_regression_on_common_ngrams():
    random = np.random.default_rng(0)
    words = sorted({"".join(random.choice(list("abcd"), 5)) for _ in range(300)})
    vectors = random.normal(size=(len(words), 6)).astype(np.float32)
    guesser = fit_guesser(words, vectors)
    holders = {g: sum(g in f"<{word}>" for word in words) for w in words for g in ngrams(w)}
    assert guesser.ngrams == sorted(g for g in holders if holders[g] >= LEAST_WORDS)

    def rows(words):
        counts = np.array([[ngrams(word).count(g) for g in guesser.ngrams] for word in words])
        return counts / np.sqrt(np.maximum(counts.sum(axis=1, keepdims=True), 1))

    X, Y = rows(words), vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = rows(["abcdab"]) @ np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ Y)
    found = guesser(["xyz", "ABCDAB", ""])
    assert found[1] == pytest.approx(expected[0] / np.linalg.norm(expected), abs=1e-2)
    assert not found[[0, 2]].any()


def test_with_too_few_words_nothing_is_guessed():
    assert not fit_guesser(["fever"], np.ones((1, 3), np.float32))(["fever", "fevers"]).any()
