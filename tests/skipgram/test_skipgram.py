import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqcrf import skipgram
from seqcrf.base.errors import InputError
from seqcrf.native.jit import kernel
from seqcrf.native.simd.vector import LANES32, load, store
from seqcrf.reference import skipgram as reference
from seqcrf.skipgram import BREAK, Settings, softmax, training
from seqcrf.skipgram.huffman import huffman_tree
from seqcrf.skipgram.sampling import draw, keep_chances

TOPICS = 8


def topical_text(lines, seed=0, words=400, length=20):
    """Zipfian words. In a line, most share a topic: their number modulo TOPICS."""
    random = np.random.default_rng(seed)
    shares = 1 / np.arange(1, words // TOPICS + 1)
    ranks = random.choice(len(shares), (lines, length), p=shares / shares.sum())
    stray = random.random(ranks.shape) < 0.2
    topics = np.where(
        stray, random.integers(TOPICS, size=ranks.shape), random.integers(TOPICS, size=(lines, 1))
    )
    text = np.column_stack([ranks * TOPICS + topics, np.full(lines, BREAK)]).ravel()
    return text, np.repeat(lines * length * shares / shares.sum() / TOPICS, TOPICS).astype(int)


def held_out_loss(fit):
    text, _ = topical_text(200, seed=1)
    paths = fit.tree.paths()
    windows = list(reference.windows(text, np.full(len(text), 3)))
    total = sum(reference.loss(fit.vectors[near], fit.nodes, paths[text[t]]) for t, near in windows)
    return total / sum(len(near) for _, near in windows)


@given(st.lists(st.integers(1, 50) | st.integers(1, 10**12), min_size=2, max_size=80))
def test_the_tree_is_optimal_and_gives_a_distribution(counts):
    counts = np.array(sorted(counts, reverse=True))
    tree = huffman_tree(counts)
    paths = tree.paths()
    assert all(map(np.array_equal, paths, reference.huffman_paths(counts)))
    random = np.random.default_rng(0)
    context, nodes = random.normal(size=(1, 4)), random.normal(size=(len(counts) - 1, 4))
    assert sum(np.exp(-reference.loss(context, nodes, p)) for p in paths) == pytest.approx(1)
    visits = np.bincount(tree.branches // 2, counts.repeat(np.diff(tree.bounds)))
    assert (np.diff(visits) <= 0).all()


def test_words_are_kept_by_word2vecs_formula_and_reaches_are_uniform():
    counts = np.array([900_000, 90_000, 9_000, 1_000])
    shares = counts / counts.sum()
    expected = np.minimum((np.sqrt(shares / 1e-3) + 1) * 1e-3 / shares, 1)
    text = np.tile([0, 1, 2, 3, 4, BREAK], 100_000)
    kept, reaches = np.empty_like(text), np.empty_like(text)
    count = draw(text, 0, len(text), keep_chances(counts, 1e-3), 5, 7, kept, reaches)
    found = np.bincount(kept[:count] + 1, minlength=6) / 100_000
    assert found == pytest.approx([1, *expected, 0], abs=0.004)
    assert np.bincount(reaches[:count]) / count == pytest.approx([0] + [0.2] * 5, abs=0.004)
    assert (keep_chances(counts, 0) == 1).all()


@kernel
def logistic_of(x, misses, losses):
    for at in range(0, len(x), LANES32):
        miss, loss = softmax.logistic(load(x, at))
        store(misses, at, miss)
        store(losses, at, loss)


def test_the_logistic_function_and_its_logarithm_hold_everywhere():
    x = np.append(np.linspace(-40, 40, 16_000), [0, 1e3, -1e3, 1e30] * 4).astype(np.float32)
    misses, losses = np.empty_like(x), np.empty_like(x)
    logistic_of(x, misses, losses)
    exact = x.astype(np.float64)
    assert misses == pytest.approx(np.exp(-np.logaddexp(0, exact)), abs=1e-5)
    assert losses == pytest.approx(np.logaddexp(0, -exact), abs=1e-5)


@pytest.mark.parametrize(
    ("dim", "window", "grouped", "deep"),
    [(100, 5, False, False), (160, 30, True, True), (1, 1, False, False), (217, 2, False, False)],
)
def test_a_run_matches_the_reference(dim, window, grouped, deep):
    text, counts = topical_text(20, words=40)
    if deep:  # paths of up to 39 nodes, which take several vectors
        counts = 2 ** np.arange(40)[::-1]
    text[[0, 5, 6, 8]] = BREAK
    settings = Settings(dim, window, 2, 3, 0.01, 0.1, dim, grouped, shuffled=False)
    found, expected = skipgram.fit(text, counts, settings, 1), reference.fit(text, counts, settings)
    assert found.losses == pytest.approx(expected.losses, rel=1e-4)
    np.testing.assert_allclose(found.vectors, expected.vectors, atol=1e-4)
    np.testing.assert_allclose(found.nodes, expected.nodes, atol=1e-4)


def test_the_reference_has_the_same_defaults():
    assert vars(reference.Settings()) == vars(Settings())


def test_a_thread_that_merges_its_copies_of_nodes_learns_the_same():
    text, counts = topical_text(100, words=40)
    alone, copying = (training.Trainer(counts, Settings(), threads) for threads in (1, 2))
    for trainer in alone, copying:
        trainer.learn(text, next(trainer.batches(len(text), len(text), 0)))
    np.testing.assert_allclose(copying.result([]).nodes, alone.result([]).nodes, atol=1e-6)


def test_a_run_matches_the_reference_with_no_vector_extensions():
    test = f"{__file__}::test_a_run_matches_the_reference[160-30-True-True]"
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-m", "pytest", test], env=environment, check=True)


def test_the_reference_steps_down_the_gradient_of_its_loss():
    random = np.random.default_rng(0)
    paths = reference.huffman_paths([5, 3, 2, 1])
    before = random.normal(size=(7, 3))  # four words, then three nodes
    after, nudge = before.copy(), random.normal(size=(7, 3)) * 1e-6
    reference.step(after[:4], after[4:], [0, 1], paths[3], rate=1)
    up, down = (reference.loss(w[:2], w[4:], paths[3]) for w in (before + nudge, before - nudge))
    assert (up - down) / 2 == pytest.approx(((before - after) * nudge).sum(), rel=1e-5)


def test_batches_cover_the_text_once_an_epoch_as_the_rate_falls_to_zero():
    trainer = training.Trainer(np.array([9, 5]), Settings(epochs=2), 1)
    epochs = [list(trainer.batches(1050, 100, epoch)) for epoch in range(2)]
    orders = [np.concatenate([np.arange(1050)[each.part] for each in epoch]) for epoch in epochs]
    assert sorted(orders[0]) == sorted(orders[1]) == list(range(1050))
    assert (orders[0] != orders[1]).any()
    batches = epochs[0] + epochs[1]
    done = np.cumsum([0] + [each.part.stop - each.part.start for each in batches])
    assert [each.first_rate for each in batches] == pytest.approx(0.025 * (1 - done[:-1] / 2100))
    assert [each.last_rate for each in batches] == pytest.approx(0.025 * (1 - done[1:] / 2100))


def test_every_pair_of_a_long_line_is_trained_once_across_batches():
    text = np.arange(50_000) % 2
    trainer = training.Trainer(np.bincount(text), Settings(window=1, sample=0), 1)
    pairs = sum(trainer.learn(text, batch)[1] for batch in trainer.batches(len(text), 999, 0))
    assert pairs == 2 * (len(text) - 1)


def test_one_thread_repeats_exactly_and_words_of_a_topic_lie_together():
    text, counts = topical_text(3000)
    first, again, other = (skipgram.fit(text, counts, Settings(seed=s), 1) for s in (1, 1, 2))
    assert (first.vectors == again.vectors).all() and first.losses == again.losses
    assert (first.vectors != other.vectors).any()
    assert len(first.losses) == 5 and first.losses[-1] < first.losses[0]
    unit = first.vectors / np.linalg.norm(first.vectors, axis=1, keepdims=True)
    nearest = (unit @ unit.T - np.eye(400)).argmax(axis=1)
    assert (nearest % TOPICS == np.arange(400) % TOPICS).mean() > 0.98


def test_the_loss_is_the_mean_over_pairs():
    """Nodes start at zero, where each of four equal words has probability 1/4."""
    settings = Settings(epochs=2, rate=1e-12, sample=0)
    fit = skipgram.fit(np.arange(40_000) % 4, np.full(4, 10_000), settings, 1)
    assert fit.losses == pytest.approx([np.log(4)] * 2, abs=1e-5)


def in_turns(text, counts, settings, threads):
    """Few cores run few threads at once. Here all the workspaces take turns, a few words each."""
    trainer = training.Trainer(counts, settings, threads)
    for epoch in range(settings.epochs):
        for batch in trainer.batches(len(text), 7, epoch):
            trainer.learn(text, batch)
    return trainer.result([])


@pytest.mark.parametrize("train", [skipgram.fit, in_turns])
def test_sixteen_threads_learn_as_well_as_one(train, monkeypatch):
    monkeypatch.setattr(training, "BATCH", 1000)
    text, counts = topical_text(6000)
    one, many = (train(text, counts, Settings(epochs=2, sample=0), n) for n in (1, 16))
    assert held_out_loss(many) == pytest.approx(held_out_loss(one), rel=0.003)


def test_a_wide_window_on_repetitive_text_stays_stable():
    text = np.tile([0] * 9 + [1], 2000)
    fit = skipgram.fit(text, np.bincount(text), Settings(window=500, sample=0, epochs=1), 1)
    assert fit.losses[0] < np.log(2)


@pytest.mark.parametrize(
    ("text", "counts", "change", "message"),
    [
        ([], [], {}, "two different words"),
        ([0] * 9, [9], {}, "two different words.* has 1"),
        ([0, 1] * 9, [5, 9], {}, "falling count"),
        ([0, 1] * 9, [9, 9, -1], {}, "negative"),
        ([0, 1] * 9, [9, np.nan], {}, "counts must be whole"),
        ([0, 1.5] * 9, [9, 9], {}, "text must be whole"),
        (["a", "b"] * 9, [9, 9], {}, "text must be real numbers"),
        ([[0, 1]] * 9, [9, 9], {}, "one row"),
        ([0, 1, 2] * 9, [9, 9], {}, "the text holds 2"),
        ([0, 1, -2] * 9, [9, 9], {}, "the text holds -2"),
        ([0, BREAK, 1, BREAK] * 9, [9, 9], {}, "on one line"),
        ([0, 1, 1, 0, 2] * 900, [9, 9, 9], {"rate": 1e9}, "diverged"),
        ([0, 1, 1, 0, 2] * 4, [9, 9, 9], {"rate": 3, "epochs": 1}, "diverged"),  # still finite
    ],
)
def test_what_cannot_be_learnt_is_refused(text, counts, change, message):
    with pytest.raises(InputError, match=message):
        skipgram.fit(np.array(text), np.array(counts), replace(Settings(sample=0), **change))


@pytest.mark.parametrize(
    "bad",
    [
        *({"dim": 0}, {"window": 2.5}, {"epochs": -1}, {"seed": -1}, {"sample": np.nan}),
        *({"rate": 0}, {"rate": "1"}, {"grouped": "no"}),
    ],
)
def test_bad_settings_are_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        Settings(**bad)
