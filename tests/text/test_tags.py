from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from seqcrf.base.errors import InputError
from seqcrf.text.tags import SCHEMES, align, chunks_to_tags, tags_to_chunks

TAGS = st.lists(st.sampled_from(["O", *(f"{p}-{label}" for p in "BIES" for label in ("X", "Y-Z"))]))


@given(TAGS)
def test_any_sequence_is_read_as_seqeval_reads_it(tags):
    assert tags_to_chunks(tags) == [(a, b + 1, label) for label, a, b in get_entities(tags)]


@given(TAGS, st.sampled_from(list(SCHEMES)))
def test_chunks_survive_every_scheme(tags, scheme):
    chunks = tags_to_chunks(tags)
    assert tags_to_chunks(chunks_to_tags(chunks, len(tags), scheme)) == chunks


@pytest.mark.parametrize(
    ("scheme", "prefixes"),
    [("BIO", "BIIBOB"), ("IOB1", "IIIBOI"), ("BIOES", "BIESOS"), ("bilou", "BILUOU")],
)
def test_each_scheme_has_its_prefixes(scheme, prefixes):
    tags = chunks_to_tags([(0, 3, "X"), (3, 4, "X"), (5, 6, "X")], 6, scheme)
    assert "".join(tag[0] for tag in tags) == prefixes


@pytest.mark.parametrize("chunks", [[(0, 2, "X"), (1, 3, "X")], [(2, 4, "X")], [(1, 1, "X")]])
def test_impossible_chunks_are_refused(chunks):
    with pytest.raises(InputError):
        chunks_to_tags(chunks, 3)


@given(st.sets(st.integers(0, 30)), st.lists(st.tuples(st.integers(0, 30), st.integers(0, 8))))
def test_align_follows_its_rule(edges, spans):
    edges = sorted(edges)
    tokens = [(a, b) for a, b in pairwise(edges) if a % 3]
    spans = [(start, start + size) for start, size in spans]
    touched = [[t for t, (a, b) in enumerate(tokens) if max(a, s) < min(b, e)] for s, e in spans]
    extent = {i: (tokens[t[0]][0], tokens[t[-1]][1]) for i, t in enumerate(touched) if t}
    kept = []
    for i in sorted(extent, key=lambda i: (extent[i][0] - extent[i][1], extent[i][0])):
        if not any(set(touched[i]) & set(touched[j]) for j in kept):
            kept.append(i)
    kept.sort(key=extent.get)

    found = align(*([pair[side] for pair in each] for each in (tokens, spans) for side in (0, 1)))
    assert found.kept.tolist() == kept
    assert [list(range(a, b)) for a, b in zip(found.first, found.last, strict=True)] == [
        touched[i] for i in kept
    ]
    assert found.widened == sum(extent[i] != spans[i] for i in kept)
    assert (found.overlapping, found.empty) == (len(extent) - len(kept), len(spans) - len(extent))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (([0], [2], [0.5], [2]), "whole numbers"),
        (([0], [2], [0, 1], [2]), "2 span starts and 1 ends"),
        (([3, 0], [5, 2], [0], [2]), "text order"),
    ],
)
def test_offsets_that_cannot_be_aligned_are_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        align(*given)
