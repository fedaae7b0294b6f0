"""From a path of labels to spans, each with its probability."""

from collections.abc import Sequence

import numpy as np

from seqcrf.base.arrays import Floats, Ints, bounds_of, ranges
from seqcrf.features.batch import Mentions
from seqcrf.text.span import Span
from seqcrf.text.tokeniser import Tokens


def spans_of(
    tokens: Tokens, mentions: Mentions, kinds: Sequence[str], confidences: Floats
) -> list[Span]:
    starts, ends = tokens.starts[mentions.first], tokens.ends[mentions.last - 1]
    origins = tokens.origins[tokens.documents.searchsorted(mentions.first, "right") - 1]
    texts = map(tokens.text.__getitem__, map(slice, starts.tolist(), ends.tolist()))
    labels = map(kinds.__getitem__, mentions.kinds.tolist())
    offsets = (starts - origins).tolist(), (ends - origins).tolist()
    return list(map(Span, *offsets, labels, texts, confidences.tolist()))


def span_marginals(marginals: Floats, pairs: Floats, path: Ints, first: Ints, last: Ints) -> Floats:
    """P(the path's labels on first..last) = P(y_first) prod_t P(y_t | y_t-1), since given the
    tokens the labels are a Markov chain."""
    lengths = last - first
    inside, bounds = ranges(first, lengths), bounds_of(lengths)[:-1]
    own, factors = marginals[inside, path[inside]], pairs[inside]
    factors[1:] /= np.maximum(own[:-1], 1e-300)
    factors[bounds] = own[bounds]
    return np.multiply.reduceat(factors, bounds)
