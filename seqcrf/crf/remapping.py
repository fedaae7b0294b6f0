"""One model's weights under another's numbering of attributes and labels, for a warm start."""

from collections.abc import Sequence

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.chain import Chain


def label_map(old: Sequence[str], new: Sequence[str]) -> Matrix:
    """old labels x new labels, with 1 where two are the same."""
    return Matrix(np.array([[one == other for other in new] for one in old], float))


def moved_rows(states: Matrix, places: Ints, count: int) -> Matrix:
    """`count` rows, to which each row i adds at places[i], unless that is negative."""
    (kept,) = (places >= 0).nonzero()
    return Matrix((np.ones(len(kept)), (places[kept], kept)), (count, len(places))) @ states


def moved_transitions(chain: Chain, labels: Matrix) -> Floats:
    """The weights between the new labels of a `label_map`; 0 for what is new or was forbidden."""
    return labels.T @ np.nan_to_num(chain.transitions, neginf=0) @ labels
