import json
from dataclasses import replace

import numpy as np
import pytest

from seqcrf import audit, crf, holographic, kmeans, sequences
from seqcrf.crf.objective import Objective
from seqcrf.lbfgs.state import State
from seqcrf.model import tagger
from seqcrf.model.scorer import Scorer
from seqcrf.skipgram import descent


def nudge(array, by=1e-3):
    array.flat[0] += by
    return array


def relabel(path):
    path[0] = not path[0]
    return path


# For each check: a function, and what to return in place of its result, given its arguments too.
FAULTS = {
    "forward-backward": (crf, "forward_backward", lambda r, s, *_: (nudge(s, np.nan), r)[1]),
    "Viterbi": (crf, "viterbi", lambda path, *_: relabel(path)),
    "loss and gradient": (Objective, "__call__", lambda r, _, x, slope: (nudge(slope), r)[1]),
    "L-BFGS and OWL-QN": (State, "aim", lambda _, state: nudge(state._d)),
    "skip-gram steps": (descent, "descend", lambda r, vectors, *_: (nudge(vectors), r)[1]),
    "lexical vectors": (holographic, "encode", lambda vectors, *_: nudge(vectors)),
    "sequence vectors": (sequences, "sequence_vectors", lambda vectors, *_: vectors[:, 1:]),
    "k-means": (kmeans, "fit", lambda fit, *_: replace(fit, labels=relabel(fit.labels))),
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


def test_every_check_passes_and_has_a_fault_to_catch(run):
    found = json.loads(run("audit", "model.seqcrf", "--json"))
    assert found["passed"]
    assert [each["check"] for each in found["checks"]] == list(FAULTS)


@pytest.mark.parametrize("name", FAULTS)
def test_a_corrupted_result_fails(name, rich_model, monkeypatch):
    (check,) = (each for each in audit.checks(rich_model) if each.name == name)
    corrupt(monkeypatch, name)
    assert not check.run(seed=0).passed


def test_a_failure_shows_in_the_table_and_the_exit_status(run, monkeypatch):
    corrupt(monkeypatch, "lexical vectors")
    (failed,) = (line for line in run("audit", status=1).splitlines() if "FAILED" in line)
    assert failed.startswith("lexical vectors") and "1.0e-03" in failed
