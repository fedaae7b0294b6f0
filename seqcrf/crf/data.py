"""What a CRF is trained on, and which weights it may have."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from seqcrf.base.arrays import Bools, Floats, Ints, owners_of
from seqcrf.base.errors import InputError
from seqcrf.crf.attributes import Attributes, Matrix
from seqcrf.crf.chain import Chain
from seqcrf.crf.inference.lanes import Sequences

UNKNOWN = -1  # a gold label that is not known, and so is summed out


@dataclass(frozen=True)
class Data:
    attributes: Attributes
    sequences: Sequences
    gold: Ints  # (tokens,) label numbers, or UNKNOWN
    rules: Chain  # 0 for what is allowed, minus infinity for what is forbidden
    weights: Floats | None = None  # (sequences,) how much each counts; None for all alike

    def __post_init__(self) -> None:
        gold, labels = self.gold, self.rules.labels
        if not 0 < len(gold) == self.sequences.tokens == self.attributes.direct.shape[0]:
            raise InputError("give one or more tokens, each with a label and a row of attributes")
        if gold.min() < UNKNOWN or gold.max() >= labels:
            raise InputError(f"labels must be numbered from 0 to {labels - 1}")
        weights = self.weights
        if weights is not None and (
            weights.shape != (len(self.sequences),)
            or not (np.isfinite(weights) & (weights >= 0)).all()
        ):
            raise InputError("give each sequence one finite weight, 0 or more")
        if np.isinf(self.rules.transitions[self.pair_counts() > 0]).any():
            raise InputError("the gold labels take a forbidden transition; mend them or allow it")

    def per_token(self, of_sequences: Floats) -> Floats:
        return of_sequences.repeat(self.sequences.lengths)

    def by_label(self, amounts: Floats | None = None) -> Matrix:
        """labels x tokens: each token's amount, or 1, in the row of its gold label."""
        (known,) = (self.gold != UNKNOWN).nonzero()
        values = np.ones(len(known)) if amounts is None else amounts[known]
        places = self.gold[known].astype(np.int32), known.astype(np.int32)
        return Matrix((values, places), (self.rules.labels, len(self.gold)))

    def pair_counts(self, amounts: Floats | None = None) -> Floats:
        """labels x labels: how often each gold pair occurs, or the sum of its tokens' amounts."""
        labels, before, after = self.rules.labels, self.gold[:-1], self.gold[1:]
        paired = (np.diff(owners_of(self.sequences.bounds)) == 0) & (np.minimum(before, after) >= 0)
        pairs, sizes = (
            (before * labels + after)[paired],
            None if amounts is None else amounts[1:][paired],
        )
        return np.bincount(pairs, sizes, labels**2).reshape(labels, labels).astype(float)


@dataclass(frozen=True)
class Support:
    """Which weights exist. The rest are 0. Twin attributes must have the same labels."""

    states: Matrix  # attributes x labels; a stored entry, even 0, counts the tokens with both
    transitions: Bools  # labels x labels
    # (sets, labels). If given, `states` has a further column for each set of labels, and a weight
    # there adds to all of that set's labels, times these factors.
    shared: Floats | None = None


def seen_support(data: Data) -> Support:
    """A weight for each (attribute, label) and each label pair that occurs, as in CRFsuite."""
    counts = data.attributes.mapped(np.ones_like).summed_by(data.by_label())
    return Support(Matrix(counts).T.tocsr(), data.pair_counts() > 0)


def sharing_support(data: Data, shared: Floats, common: int) -> Support:
    """As `seen_support`, plus a weight for each set of labels that an attribute occurs with. One
    that `common` tokens have gets every weight, so that it can count against a label too."""
    seen = seen_support(data)
    counts = sparse.hstack([seen.states, seen.states @ Matrix(shared.T > 0)], format="csr")
    frequent = Matrix((seen.states.sum(axis=1) >= common)[:, None])
    return Support(
        counts + frequent @ Matrix(np.ones((1, counts.shape[1]))), seen.transitions, shared
    )
