"""Views: for each token, the token whose templates it sees, or -1 for none."""

from collections.abc import Sequence

import numpy as np

from seqcrf.arrays import Ints
from seqcrf.features.batch import Batch
from seqcrf.features.document import abbreviations
from seqcrf.features.groups import LONG_FIRST, LONG_LAST, View
from seqcrf.native.jit import kernel

_LONG_FORM_ENDS = {LONG_FIRST: (2, 0), LONG_LAST: (3, -1)}  # a definition's column, and a step
FARTHEST = 8


def is_view(view: object) -> bool:
    return abs(view) <= FARTHEST if isinstance(view, int) else view in _LONG_FORM_ENDS


@kernel
def _shift(sentences: Ints, offset: int, sources: Ints) -> None:
    for sentence in range(len(sentences) - 1):
        first, last = sentences[sentence], sentences[sentence + 1]
        for token in range(first, last):
            sources[token] = token + offset if first <= token + offset < last else -1


def sources(batch: Batch, views: Sequence[View]) -> Ints:
    """(views, tokens)"""
    found = np.empty((len(views), len(batch)), np.int64)
    for row, view in zip(found, views, strict=True):
        if isinstance(view, int):
            _shift(batch.tokens.sentences, view, row)
        else:
            definitions, uses = batch.once(abbreviations)
            column, step = _LONG_FORM_ENDS[view]
            row[:] = np.append(definitions[:, column] + step, -1)[uses] if len(definitions) else -1
    return found
