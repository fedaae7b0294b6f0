"""What a CRF is trained on, and which weights it may have."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from seqcrf.base.arrays import Bools, Floats, Ints, owners_of
from seqcrf.base.errors import InputError
from seqcrf.crf.attributes import Attributes, Matrix, check_matrix
from seqcrf.crf.chain import Chain
from seqcrf.crf.checks import check_array, check_finite, check_labels, check_weights, described
from seqcrf.crf.inference.lanes import Sequences

FirstWeights = tuple[Matrix, Floats] | None  # states and transitions

UNKNOWN = -1  # a gold label that is not known, and so is summed out


def pin(scores: Floats, given: Ints) -> None:
    """Rule out all but the given label, at each token that has one."""
    scores[(given[:, None] != UNKNOWN) & (given[:, None] != np.arange(scores.shape[1]))] = -np.inf


def check_labelling(gold: Ints, sequences: Sequences, labels: int, weights: Floats | None) -> None:
    check_labels("gold", gold, sequences.tokens, labels, UNKNOWN)
    if weights is not None:
        check_weights(weights, len(sequences))


def pair_counts(gold: Ints, sequences: Sequences, labels: int, amounts: Floats | None) -> Floats:
    """labels x labels: how often each gold pair occurs, or the sum of its tokens' amounts."""
    before, after = gold[:-1].astype(np.int64), gold[1:].astype(np.int64)
    paired = (np.diff(owners_of(sequences.bounds)) == 0) & (np.minimum(before, after) >= 0)
    sizes = None if amounts is None else amounts[1:][paired]
    counts = np.bincount((before * labels + after)[paired], sizes, labels**2)
    return counts.reshape(labels, labels).astype(float)


class Anchors(NamedTuple):
    """Coefficients that are added to c2, for the weights of some labels."""

    labels: Bools  # a shared weight is anchored if any of its labels is, and a transition if both
    states: Floats  # (attributes,)
    transitions: float


@dataclass(frozen=True)
class Data:
    """`rules` and `base` are scores that training leaves as they are, and adds its weights to.
    Given a model's own, it learns a change to that model, and only the change is penalised."""

    attributes: Attributes
    sequences: Sequences
    gold: Ints  # (tokens,) label numbers, or UNKNOWN
    rules: Chain  # minus infinity for what is forbidden, and as a rule 0 for the rest
    weights: Floats | None = None  # (sequences,) how much each counts; None for all alike
    base: Floats | None = None  # (tokens, labels), added to the emission scores
    anchors: Anchors | None = None

    def __post_init__(self) -> None:
        for name, kind in ("attributes", Attributes), ("sequences", Sequences), ("rules", Chain):
            if not isinstance(given := getattr(self, name), kind):
                raise InputError(f"`{name}` is {described(given)}; give a crf.{kind.__name__}")
        self.attributes.check_entries()
        gold, rules, tokens = self.gold, self.rules, self.sequences.tokens
        if not 0 < tokens == self.attributes.direct.shape[0]:
            raise InputError("give one or more tokens, each with a label and a row of attributes")
        check_labelling(gold, self.sequences, rules.labels, self.weights)
        if self.anchors is not None:
            check_array("anchors.labels", self.anchors.labels, "b", (rules.labels,))
            check_array("anchors.states", self.anchors.states, "f", (self.attributes.count,))
            strengths = np.append(self.anchors.states, self.anchors.transitions)
            if not ((strengths >= 0) & (strengths < np.inf)).all():
                raise InputError("give the anchors finite coefficients, 0 or more")
        if self.base is not None:
            check_array("base", self.base, "biuf", (tokens, rules.labels))
            check_finite("base", self.base)
        ends = gold[self.sequences.ends()]
        edges = np.take_along_axis(rules.edges, ends, axis=1)[ends != UNKNOWN]
        if np.isinf(edges).any() or np.isinf(rules.transitions[self.pair_counts() > 0]).any():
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
        return pair_counts(self.gold, self.sequences, self.rules.labels, amounts)


@dataclass(frozen=True)
class Support:
    """Which weights exist. The rest are 0. Dense attributes are not listed: they have all."""

    states: Matrix  # sparse attributes x labels; an entry, even 0, counts the tokens with both
    transitions: Bools  # labels x labels
    # (sets, labels). If given, `states` has a further column for each set of labels, and a weight
    # there adds to all of that set's labels, times these factors.
    shared: Floats | None = None

    def check(self, data: Data) -> None:
        labels, sets = data.rules.labels, 0 if self.shared is None else len(self.shared)
        if self.shared is not None:
            check_array("shared", self.shared, "biuf", (sets, labels))
            check_finite("shared", self.shared)
        check_array("transitions", self.transitions, "b", (labels, labels))
        check_matrix("states", self.states, (data.attributes.sparse_count, labels + sets))
        if self.states.data.min(initial=0) < 0:
            raise InputError("the support's `states` must hold counts, 0 or more")


def checked_support(data: Data, support: Support | None, start: FirstWeights) -> Support:
    """The support to train with, once it and the start are known to fit the data."""
    if support:
        support.check(data)
    if start:
        _check_start(*start, data)
    return support or seen_support(data)


def _check_start(states: Matrix, transitions: Floats, data: Data) -> None:
    labels = data.rules.labels
    check_matrix("start[0]", states, (data.attributes.count, labels))
    check_array("start[1]", transitions, "biuf", (labels, labels))
    if not transitions.max() < np.inf:
        raise InputError("`start[1]` holds NaN or plus infinity; give a fit's transitions")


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
