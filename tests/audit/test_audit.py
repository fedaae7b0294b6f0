import json

import numpy as np
import pytest

from seqcrf import audit, crf, holographic, kmeans
from seqcrf.audit.check import EXACT, Check
from seqcrf.model import tagger
from seqcrf.model.scorer import Scorer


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
    "model: confidences": (tagger, "_span_marginals", lambda chances, *_: chances * 0.999),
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
