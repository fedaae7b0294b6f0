import numpy as np
import pytest

from seqcrf import InputError
from seqcrf.language_model import Settings, Training, classed_words
from seqcrf.language_model.softmax import log_chances
from seqcrf.native.product import Multiplier
from seqcrf.reference import language_model as plain

WORDS = 8


@pytest.fixture(scope="module")
def text():
    """Each word repeats the one three places before, nine times in ten."""
    random = np.random.default_rng(0)
    text = random.integers(WORDS, size=40_000)
    for t in np.flatnonzero(random.random(len(text)) < 0.9)[3:]:
        text[t] = text[t - 3]
    return text


@pytest.fixture(scope="module")
def words(text):
    return classed_words(np.eye(WORDS, dtype=np.float32) * 3, np.bincount(text))


def test_it_learns_what_only_a_memory_can_predict(text, words):
    training = Training(text, words, Settings(units=32, epochs=12), threads=1)
    training.run()
    assert training.losses[0] > 0.85 * np.log(WORDS)
    assert training.losses[-1] < 0.6 * np.log(WORDS)


def test_two_threads_give_the_bits_of_one_and_more_learn_as_well(text, words):
    runs = [Training(text, words, Settings(units=32), threads) for threads in (1, 2, 4)]
    for each in runs:
        each.run()
    assert all(map(np.array_equal, runs[0].arrays, runs[1].arrays))
    assert runs[2].losses == pytest.approx(runs[0].losses, abs=1e-3)


def test_held_out_windows_are_never_learnt_from_and_all_others_are(words):
    text = np.arange(32 * 200 + 1)
    numbered = words._replace(vectors=np.ones((len(text), 1), np.float32))
    training = Training(text, numbered, Settings(units=32))
    learnt = np.vstack([training._batch_at(at) for at in range(0, 1000, 64)])
    assert sorted([*set(learnt[:, 0]), *training.held_out[:, 0]]) == list(range(0, 6400, 32))


def test_the_classes_chances_are_the_references_and_sum_to_one(words):
    random = np.random.default_rng(0)
    nodes, h = random.normal(size=(len(words.biases), 5)), random.normal(size=5)
    found = log_chances(words.above, nodes, words.biases, h)
    network = [*[None] * 5, nodes, words.biases]
    assert found == pytest.approx([plain.log_chance(network, words.above, h, k) for k in range(9)])
    assert np.exp(found).sum() == pytest.approx(1)


def test_a_row_of_a_product_does_not_depend_on_the_other_rows():
    A, B = np.random.default_rng(0).normal(size=(2, 320, 320)).astype(np.float32)
    assert np.array_equal(Multiplier()(A, B)[201:203], Multiplier()(A[201:203], B))


@pytest.mark.parametrize(
    "wrong", [{"units": 100}, {"units": 0}, {"units": 4096}, {"epochs": 0}, {"seed": -1}]
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        Settings(**wrong)


def test_wrong_text_is_refused(text, words):
    with pytest.raises(InputError, match="too few"):
        Training(text[:100], words, Settings())
    with pytest.raises(InputError, match="not from 0 to 7"):
        Training(text + 1, words, Settings())
