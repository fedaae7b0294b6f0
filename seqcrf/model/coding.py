"""Spans as one CRF label for each token, and back, for a whole batch at once.

Mentions are coded as BIOES. Label 0 is O, and kind k has the four labels from 1 + 4k on. Plain
per-token tags, such as parts of speech, are their own labels.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqcrf.base.arrays import Bools, Floats, Ints, ranges
from seqcrf.crf.chain import Chain
from seqcrf.features.batch import Mentions
from seqcrf.features.templates import places

_PLACES = "BIES"
_KIND_FACTOR = 1.5
MOST_LABELS = 1001


@dataclass(frozen=True)
class Coding:
    kinds: tuple[str, ...]
    per_token: bool = False
    pairs_brackets: bool = False  # whether a mention with a bracket must hold its partner too

    @property
    def labels(self) -> list[str]:
        if self.per_token:
            return list(self.kinds)
        return ["O", *(f"{place}-{kind}" for kind in self.kinds for place in _PLACES)]

    @cached_property
    def _openings(self) -> tuple[Bools, Bools]:
        """For each label: whether nothing need come before it, and whether nothing need follow."""
        if self.per_token:
            return (np.ones(len(self.kinds), bool),) * 2
        opens = [True, *[True, False, False, True] * len(self.kinds)]
        closes = [True, *[False, False, True, True] * len(self.kinds)]
        return np.array(opens), np.array(closes)

    @property
    def _kind_of_label(self) -> Ints:
        """0 for O, and then the kinds from 1."""
        return (np.arange(len(self.labels)) + 3) // 4

    @cached_property
    def _decoding(self) -> tuple[Bools, Bools, Ints]:
        """For each label: whether it begins a mention, whether it ends one, and its kind."""
        (opens, closes), kind = self._openings, self._kind_of_label
        return opens & (kind > 0), closes & (kind > 0), kind - 1

    def rules(self) -> Chain:
        """Forbids every illegal sequence."""
        (opens, closes), kind = self._openings, self._kind_of_label
        goes_on = np.outer(~closes, ~opens) & (kind[:, None] == kind)
        allowed = np.outer(closes, opens) | goes_on
        return Chain(np.where(allowed, 0, -np.inf), np.where([opens, closes], 0, -np.inf))

    def shared(self) -> Floats:
        """(sets, labels): sets of labels that have weights in common, so that what is learnt for
        one serves the others. They are each kind's four, those that open, and those that close."""
        (opens, closes), kind = self._openings, self._kind_of_label
        kinds = _KIND_FACTOR * (kind == np.arange(1, len(self.kinds) + 1)[:, None])
        return np.vstack([kinds, opens & (kind > 0), closes & (kind > 0)])

    def keep_together(self, scores: Floats, joined: Ints) -> None:
        """Forbid a mention to start or end between each token in `joined` and the one before."""
        if len(joined):
            opens, closes = self._openings
            scores[np.ix_(joined, opens.nonzero()[0][1:])] = -np.inf
            scores[np.ix_(joined - 1, closes.nonzero()[0][1:])] = -np.inf

    def encode(self, tokens: int, mentions: Mentions) -> Ints:
        """Each token's label, from mentions that do not overlap."""
        lengths = mentions.last - mentions.first
        inside, kinds = ranges(mentions.first, lengths), mentions.kinds.repeat(lengths)
        labels = np.zeros(tokens, np.int64)
        labels[inside] = kinds if self.per_token else 1 + 4 * kinds + places(lengths)
        return labels

    def decode(self, labels: Ints) -> Mentions:
        """The mentions in a legal sequence of labels."""
        if self.per_token:
            return Mentions(np.arange(len(labels)), np.arange(1, len(labels) + 1), labels)
        if not np.count_nonzero(labels):
            return Mentions(*[labels[:0]] * 3)
        begins, ends, kinds = self._decoding
        (first,), (final,) = begins[labels].nonzero(), ends[labels].nonzero()
        return Mentions(first, final + 1, kinds[labels[first]])
