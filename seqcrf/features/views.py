"""Views: for each token, the token whose templates it sees, or -1 for none."""

from collections.abc import Sequence

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.features.batch import Batch
from seqcrf.features.document import abbreviations
from seqcrf.features.groups import LONG_FIRST, LONG_LAST, View
from seqcrf.native.jit import kernel

_LONG_FORM_ENDS = {LONG_FIRST: (2, 0), LONG_LAST: (3, -1)}  # a definition's column, and a step
FARTHEST = 8
_NOWHERE = 1 << 60  # an offset that leaves every sentence


def is_view(view: object) -> bool:
    return abs(view) <= FARTHEST if isinstance(view, int) else view in (*_LONG_FORM_ENDS,)


@kernel
def _shift(sentences: Ints, offsets: Ints, sources: Ints) -> None:
    for view in range(len(offsets)):
        row, offset = sources[view], offsets[view]
        for sentence in range(len(sentences) - 1):
            first, last = sentences[sentence], sentences[sentence + 1]
            for token in range(first, last):
                row[np.uint64(token)] = token + offset if first <= token + offset < last else -1


class Views:
    def __init__(self, views: Sequence[View]) -> None:
        self._offsets = np.array([v if isinstance(v, int) else _NOWHERE for v in views], np.int64)
        self._long = [
            (row, *_LONG_FORM_ENDS[v]) for row, v in enumerate(views) if isinstance(v, str)
        ]

    def sources(self, batch: Batch) -> Ints:
        """(views, tokens)"""
        found = np.empty((len(self._offsets), len(batch)), np.int64)
        _shift(batch.tokens.sentences, self._offsets, found)
        for row, column, step in self._long:
            definitions, uses = batch.once(abbreviations)
            if len(definitions):
                found[row] = np.append(definitions[:, column] + step, -1)[uses]
        return found
