"""Dealing documents into folds."""

from collections.abc import Sequence

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.base.errors import InputError
from seqcrf.text.document import Document
lazy from seqcrf.evaluation.grouping import groups  # it loads Numba, which --help does without

FOLDS = 5


def deal(documents: Sequence[Document], folds: int, seed: int | Sequence[int] = 0) -> Ints:
    """Each document's fold. Copies of a text share a fold, and so do a patient's notes."""

    numbers = groups(documents)
    if not 2 <= folds <= (count := len(np.unique(numbers))):
        raise InputError(
            f"cannot deal {count:,} distinct documents into {folds} folds, as copies and a "
            "patient's notes count once; use 2 folds or more, and at least one document for each"
        )
    return np.random.default_rng(seed).permutation(count)[numbers] % folds
