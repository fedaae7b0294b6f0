"""Training on part of the corpus twice, the second time in lower case.

A model then does not lean on capitals alone, which notes often lack or have throughout. Copying
every fourth document holds the loss on such text as well as copying all (docs/accuracy.md).
"""

from dataclasses import replace

import numpy as np

from seqcrf.base.arrays import Ints, ranges
from seqcrf.model.corpus import Corpus
from seqcrf.native.tables import text_of
from seqcrf.text.capitals import lowered
from seqcrf.text.tokeniser import Tokens

_EVERY = 4


def with_lower_case_copies(corpus: Corpus) -> Corpus:
    """The copies follow the documents, and have the same tokens, sentences and labels."""
    tokens, chosen = corpus.tokens, np.arange(0, len(corpus.tokens.documents) - 1, _EVERY)
    sizes, counts = np.diff(tokens.origins)[chosen], np.diff(tokens.documents)[chosen]
    own = ranges(tokens.documents[chosen], counts)
    before = tokens.characters[ranges(tokens.origins[chosen], sizes)]
    small = lowered(before)
    if (small == before).all():
        return corpus
    origins = tokens.origins[-1] + sizes.cumsum()
    shift = (origins - sizes - tokens.origins[chosen]).repeat(counts)

    def both(old: Ints, new: Ints) -> Ints:
        return np.concatenate([old, new])

    copied = Tokens(
        tokens.text + text_of(small),
        both(tokens.characters, small),
        both(tokens.origins, origins),
        both(tokens.starts, tokens.starts[own] + shift),
        both(tokens.ends, tokens.ends[own] + shift),
        both(tokens.sentences, len(tokens) + 1 + np.isin(own + 1, tokens.sentences).nonzero()[0]),
        both(tokens.documents, len(tokens) + counts.cumsum()),
        typed=None if tokens.typed is None else both(tokens.typed, small),
    )
    return replace(corpus, tokens=copied, gold=np.hstack([corpus.gold, corpus.gold[:, own]]))
