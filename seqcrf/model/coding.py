"""Spans as one CRF label for each token, and back, for a whole batch at once.

Mentions are coded as BIOES. Label 0 is O, and kind k has the four labels from 1 + 4k on. Plain
per-token tags, such as parts of speech, are their own labels.
"""

from dataclasses import dataclass

import numpy as np

from seqcrf.arrays import Bools, Floats, Ints, ranges
from seqcrf.crf.chain import Chain

_PLACES = "BIES"
_BEGIN, _INSIDE, _END, _SINGLE = range(1, 5)
MOST_LABELS = 1001


@dataclass(frozen=True)
class Coding:
    kinds: tuple[str, ...]
    per_token: bool = False

    @property
    def labels(self) -> list[str]:
        if self.per_token:
            return list(self.kinds)
        return ["O", *(f"{place}-{kind}" for kind in self.kinds for place in _PLACES)]

    def _openings(self) -> tuple[Bools, Bools]:
        """For each label: whether nothing need come before it, and whether nothing need follow."""
        if self.per_token:
            return (np.ones(len(self.kinds), bool),) * 2
        opens = [True, *[True, False, False, True] * len(self.kinds)]
        closes = [True, *[False, False, True, True] * len(self.kinds)]
        return np.array(opens), np.array(closes)

    def rules(self) -> Chain:
        """Forbids every illegal sequence."""
        opens, closes = self._openings()
        kind = (np.arange(len(opens)) + 3) // 4
        goes_on = np.outer(~closes, ~opens) & (kind[:, None] == kind)
        allowed = np.outer(closes, opens) | goes_on
        return Chain(np.where(allowed, 0, -np.inf), np.where([opens, closes], 0, -np.inf))

    def keep_together(self, scores: Floats, joined: Ints) -> None:
        """Forbid a mention to start or end between each token in `joined` and the one before."""
        if len(joined):
            opens, closes = self._openings()
            scores[np.ix_(joined, opens.nonzero()[0][1:])] = -np.inf
            scores[np.ix_(joined - 1, closes.nonzero()[0][1:])] = -np.inf

    def encode(self, tokens: int, first: Ints, last: Ints, kinds: Ints) -> Ints:
        """Labels from mentions that do not overlap; mention i is tokens first[i] to last[i] - 1."""
        labels = np.zeros(tokens, np.int64)
        inside = ranges(first, last - first)
        if self.per_token:
            labels[inside] = kinds.repeat(last - first)
            return labels
        labels[inside] = (4 * kinds + _INSIDE).repeat(last - first)
        labels[first] = 4 * kinds + _BEGIN
        labels[last - 1] = 4 * kinds + np.where(last - first == 1, _SINGLE, _END)
        return labels

    def decode(self, labels: Ints) -> tuple[Ints, Ints, Ints]:
        """(first, last, kinds), from a legal sequence of labels."""
        if self.per_token:
            return np.arange(len(labels)), np.arange(1, len(labels) + 1), labels
        inside = labels.nonzero()[0]
        kinds, places = np.divmod(labels[inside] - 1, 4)
        opens = (places == _BEGIN - 1) | (places == _SINGLE - 1)
        return inside[opens], inside[places >= _END - 1] + 1, kinds[opens]
