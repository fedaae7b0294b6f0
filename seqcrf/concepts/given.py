"""Spans that come with the text, as mentions among its tokens."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.text.span import Span
from seqcrf.text.tags import token_ranges
from seqcrf.text.tokeniser import Tokens


def copy_of(span: Span) -> Span:
    return Span(
        span.start,
        span.end,
        span.label,
        span.text,
        span.confidence,
        span.identifier,
        span.name,
        span.link_confidence,
        span.attributes and span.attributes.copy(),
    )


def located(spans: Sequence[Sequence[Span]], tokens: Tokens) -> tuple[list[Span], Ints, Ints]:
    """From each document's spans: those that touch a token, in order of the first that they touch,
    with that token and the one after their last. They may overlap."""
    flat = list(chain.from_iterable(spans))
    counts = np.fromiter(map(len, spans), np.int64, len(spans))
    low, high = tokens.origins[:-1].repeat(counts), tokens.origins[1:].repeat(counts)
    starts, ends = (
        (np.fromiter(map(attrgetter(edge), flat), np.int64, len(flat)) + low).clip(low, high)
        for edge in ("start", "end")
    )
    first, last = token_ranges(tokens.starts, tokens.ends, starts, ends)
    if (first < last).all() and (first[:-1] <= first[1:]).all():
        return flat, first, last
    (kept,) = (first < last).nonzero()
    kept = kept[first[kept].argsort(kind="stable")]
    return [flat[each] for each in kept.tolist()], first[kept], last[kept]


def texts_of(tokens: Tokens, first: Ints, last: Ints) -> list[str]:
    """Of the tokens first[i] to last[i] - 1, as written."""
    starts, ends = tokens.starts[first].tolist(), tokens.ends[last - 1].tolist()
    return list(map(tokens.text.__getitem__, map(slice, starts, ends)))
