"""Slips in annotation that must change neither what is learnt nor a score."""

from dataclasses import replace

import seqcrf
from seqcrf import Document, Span

TEXT = "Has asthma today and gout too."
CLEAN = Document("1", TEXT, [Span(4, 10, "side effect"), Span(21, 25, "side effect")])
SLOPPY = Document("1", TEXT, [Span(4, 11, "Side_Effect "), Span(20, 25, "side  effect")])


def test_scores_see_through_spaces_and_spellings():
    scores = seqcrf.evaluate([CLEAN, SLOPPY], [CLEAN, CLEAN])
    assert scores.f1 == 1 and list(scores.by_label) == ["side effect"]
    assert SLOPPY.spans[0].end == 11  # the caller's own are untouched


def test_training_does_too_and_passes_over_what_nobody_annotated(caplog):
    unread = replace(CLEAN, spans=[], annotated=False)
    model = seqcrf.train([CLEAN, CLEAN, SLOPPY, *[unread] * 9], threads=1)
    assert model.labels == ["side effect"] and "Left out: 9 of 12" in caplog.text
    assert [span.text for span in model.tag(TEXT).spans] == ["asthma", "gout"]
