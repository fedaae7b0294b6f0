"""Threads that tag with one model share its table of words, which grows under them."""

from importlib.resources import files

import numpy as np

import seqcrf
from seqcrf.embedding import Vectors
from seqcrf.features.batch import WordTypes


def test_sequence_clusters_bear_words_that_arrive_midway(monkeypatch):
    notes = seqcrf.read(files("seqcrf.data") / "notes.jsonl")[:3]
    vectors = Vectors(["pain", "the", "and"], np.eye(3))
    model = seqcrf.train(notes, vectors=vectors, features="word,sentences-256", max_iterations=5)
    expected, column, calls = model.tag(notes[0]), WordTypes.column, []

    def column_then_another_threads_words(*arguments):
        found = column(*arguments)
        with monkeypatch.context() as undisturbed:
            undisturbed.setattr(WordTypes, "column", column)
            calls.append(model.tag(f"novel{'x' * len(calls)}"))
        return found

    monkeypatch.setattr(WordTypes, "column", column_then_another_threads_words)
    assert model.tag(notes[0]) == expected
    assert calls
