"""For each token of a sentence, the best labelling that gives it another label.

    before[t, j]  the best score up to and with label j at token t: Viterbi's delta
    after[t, j]   the best score of the rest of the sentence from there

Their sum is the score of the best labelling with label j at token t.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.crf import Chain


class Rival(NamedTuple):
    """A labelling that differs from the chosen one from token `first`, for len(labels) tokens."""

    margin: float
    first: int
    labels: list[int]


def rivals(scores: Floats, chain: Chain, path: Ints, offset: int) -> Iterator[Rival | None]:
    """`path` is the best labelling, and `offset` the first token's number. None stands for a token
    that is allowed no other label."""
    steps, tokens = chain.transitions, np.arange(len(scores))
    before, after = scores.copy(), np.zeros_like(scores)
    before[0] += chain.edges[0]
    after[-1] = chain.edges[1]
    for t in range(1, len(scores)):
        before[t] += (before[t - 1, :, None] + steps).max(axis=0)
        after[-1 - t] = (steps + scores[-t] + after[-t]).max(axis=1)
    through, onward = before + after, scores + after
    best, through[tokens, path] = through[tokens, path], -np.inf
    margins, others = (best - through.max(axis=1)).tolist(), through.argmax(axis=1).tolist()
    for t, (margin, other) in enumerate(zip(margins, others, strict=True)):
        if margin == np.inf:
            yield None
            continue
        first, labels = t, [other]
        while first > 0:  # once it meets the chosen path, that is also its best way on
            label = int((before[first - 1] + steps[:, labels[0]]).argmax())
            if label == path[first - 1]:
                break
            first, labels = first - 1, [label, *labels]
        for u in range(t + 1, len(scores)):
            label = int((steps[labels[-1]] + onward[u]).argmax())
            if label == path[u]:
                break
            labels.append(label)
        yield Rival(margin, offset + first, labels)
