from copy import deepcopy
from dataclasses import fields, replace

import pytest

from seqcrf import Document, InputError, Span
from seqcrf.concepts.given import copy_of

TEXT = "No pneumonia or chest pain.  Cough."


def test_a_copy_has_every_field():
    span = Span(*({"n": "1"} if f.name == "attributes" else f.name for f in fields(Span)))
    assert copy_of(span) == span and copy_of(span).attributes is not span.attributes


def test_kept_spans_stay_as_they_are_and_gain_attributes(model):
    spans = [
        Span(29, 34, "other", "Cough", 0.5, "X:9", attributes={"side": "left", "negated": "yes"}),
        Span(16, 26, "problem", "chest pain"),
        Span(16, 21, "anatomy", "chest"),
        Span(4, 8, "problem", "neum"),
        Span(27, 28, "blank", " "),
    ]
    document = Document("a", TEXT, deepcopy(spans))
    assert model.tag(document, keep_spans=True) == document
    found = model.tag(document, keep_spans=True, assertion=True).spans
    assert document.spans == spans
    assert [(s.start, s.end, s.label) for s in found] == [(s.start, s.end, s.label) for s in spans]
    assert [s.attributes and s.attributes["negated"] for s in found] == ["no", *["yes"] * 3, None]
    assert (found[0].attributes["side"], found[0].identifier) == ("left", "X:9")


def test_kept_spans_are_linked(full_model):
    document = Document("a", TEXT, [Span(3, 12, "problem", "pneumonia")])
    assert [s.identifier for s in full_model.tag(document, keep_spans=True).spans] == ["X:2"]


def test_a_kept_span_of_an_unknown_label_is_linked_as_the_merged_one(full_model):
    (terminology,) = full_model.terminologies
    only_last = replace(terminology, fits={full_model.labels[-1]: [0]})
    model = replace(full_model, merge_labels=full_model.labels[-1], terminologies=(only_last,))
    document = Document("a", TEXT, [Span(3, 12, "SpecificDisease", "pneumonia")])
    assert [s.identifier for s in model.tag(document, keep_spans=True).spans] == ["X:2"]


def test_kept_spans_have_no_alternatives(model, run):
    with pytest.raises(InputError, match="no alternatives"):
        model.n_best(TEXT, 2, keep_spans=True)
    said = run("tag", "model.seqcrf", "test.jsonl", "--keep-spans", "--n-best", 2, status=2)
    assert "no alternatives" in said
