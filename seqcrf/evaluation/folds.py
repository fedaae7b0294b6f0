"""Dealing documents into folds."""

from collections.abc import Sequence

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.base.errors import InputError
from seqcrf.text.document import Document

FOLDS = 5


def deal(documents: Sequence[Document], folds: int, seed: int | Sequence[int] = 0) -> Ints:
    """Each document's fold. Copies of one text share a fold, or a model would be tested on
    what it was trained on."""
    texts: dict[str, int] = {}
    numbers = [texts.setdefault(document.text, len(texts)) for document in documents]
    if not 2 <= folds <= len(texts):
        raise InputError(
            f"cannot deal {len(texts):,} distinct documents into {folds} folds; "
            "use 2 folds or more, and at least one document for each"
        )
    return np.random.default_rng(seed).permutation(len(texts))[numbers] % folds
