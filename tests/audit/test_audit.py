import json

import numpy as np
import pytest

from seqcrf import audit, crf, holographic, kmeans
from seqcrf.audit.check import EXACT, Check
from seqcrf.kmeans import fitting
from seqcrf.model import tagger
from seqcrf.model.coding import Coding
from seqcrf.model.scorer import Scorer
from seqcrf.skipgram import training


def nudge(array, by=1e-3):
    array.flat[0] += by
    return array


def relabel(path):
    path[0] = not path[0]
    return path


# For a check: a function, and what to return in place of its result, given its arguments too.
FAULTS = {
    "lexical vectors": (holographic, "encode", lambda vectors, *_: nudge(vectors)),
    "model: token scores": (Scorer, "scores", lambda scores, *_: nudge(scores)),
    "model: forward-backward": (crf, "forward_backward", lambda r, *_: (nudge(r.log_z), r)[1]),
    "model: Viterbi": (crf, "viterbi", lambda path, *_: relabel(path)),
    "model: confidences": (tagger, "span_marginals", lambda chances, *_: chances * 0.999),
    "model: nearest centres": (kmeans, "nearest", lambda codes, *_: codes[::-1]),
}


def corrupt(monkeypatch, check):
    owner, name, spoil = FAULTS[check]
    real = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **more: spoil(real(*given, **more), *given))


def test_every_check_passes(run):
    found = json.loads(run("audit", "model.seqcrf", "--json"))
    names = [each["check"] for each in found["checks"]]
    assert found["passed"] and len(set(names)) == len(names) and set(FAULTS) <= set(names)


@pytest.mark.parametrize("name", FAULTS)
def test_a_corrupted_result_fails(name, rich_model, monkeypatch):
    (check,) = (each for each in audit.checks(rich_model) if each.name == name)
    corrupt(monkeypatch, name)
    assert not check.run(seed=0).passed


def first_rows(_):
    return lambda points, size, k, *_: np.arange(k)


def at_one_rate(real):
    return lambda *given: (each._replace(last_rate=each.first_rate) for each in real(*given))


# Wrong algorithms that still run: the checks to notice, a function, and its stand-in given itself.
SABOTAGE = {
    "the first k rows as seeds": ("k-means", fitting, "seed_rows_in_rounds", first_rows),
    "the same, as published": ("k-means", fitting, "seed_rows", first_rows),
    "a tree that ignores counts": (
        *("skip-gram", training, "huffman_tree"),
        lambda real: lambda counts: real(np.ones_like(counts)),
    ),
    "no subsampling": (
        *("skip-gram", training, "keep_chances"),
        lambda real: lambda counts, _: real(counts, 0),
    ),
    "a rate that falls in stairs": ("skip-gram", training.Trainer, "batches", at_one_rate),
    "no shared weights": ("tagger", Coding, "shared", lambda real: lambda self: real(self) * 0),
    "no second pass": (
        *("tagger", Scorer, "add"),
        lambda real: (
            lambda self, batch, slots, scores: real(
                self, batch, slots[: 0 if batch.first_pass else None], scores
            )
        ),
    ),
}


@pytest.mark.parametrize("name", SABOTAGE)
def test_a_wrong_algorithm_gives_other_numbers(name, monkeypatch):
    part, owner, function, spoil = SABOTAGE[name]
    monkeypatch.setattr(owner, function, spoil(getattr(owner, function)))
    findings = (each.run(seed=0) for each in audit.checks() if each.name.startswith(part))
    assert any(not each.passed and not each.error for each in findings)


@pytest.mark.parametrize(
    ("found", "expected", "passed"),
    [
        ([1, -np.inf], [1.0, -np.inf], True),
        ([("a", 1)], [("a", 1)], True),
        ([np.nan], [np.nan], False),
        ([np.inf], [-np.inf], False),
        ([2**62], [2**62 + 1], False),
        (["a"], ["b"], False),
        ([1, 1], [1], False),
        ([], [], False),  # nothing was compared
    ],
)
def test_what_counts_as_agreement(found, expected, passed):
    assert Check("", "", EXACT, lambda _: iter([(found, expected)])).run(0).passed == passed


def test_failures_show_in_the_table_and_the_exit_status(run, monkeypatch):
    def raising(_):
        yield 1, 1
        raise IndexError("too far")

    def differing(_):
        yield 1.001, 1

    checks = [Check("first", "", 1.0, raising), Check("second", "", 1e-6, differing)]
    monkeypatch.setattr(audit, "checks", lambda _: checks)
    output = run("audit", status=1)
    assert output.count("FAILED") == 2 and "1.0e-03" in output
    assert "first stopped with IndexError: too far" in output and "0 of 2" in output
