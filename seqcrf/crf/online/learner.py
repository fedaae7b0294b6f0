"""What the online trainers share: the data as their kernels want it, and a sequence's scores.

Rows 0 to labels - 1 of the weights `w` are the transitions, with every block present; attribute a
is row labels + a. A weight outside the support stays 0, since its `mask` is.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy import sparse

from seqcrf.base.arrays import Floats, Ints, aligned_zeros, owners_of
from seqcrf.base.errors import InputError
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.chain import Chain
from seqcrf.crf.data import UNKNOWN, Data, FirstWeights, Support, pin
from seqcrf.crf.emissions.packed import Packing, score
from seqcrf.crf.inference.single import add_edges
from seqcrf.crf.inference.viterbi import viterbi
from seqcrf.crf.training import Fit
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.vector import LANES64, fma, load, store

_TOKENS_PER_CALL = 20_000  # Ctrl-C waits for a kernel


class PackedData(NamedTuple):
    rows: Ints  # with columns and values, the tokens x attributes matrix
    columns: Ints
    values: Floats
    sequences: Ints  # bounds
    gold: Ints
    importance: Floats  # the weight of each sequence
    rules: Floats  # a Chain.table
    bounds: Ints  # with first, the directory of the blocks
    first: Ints
    mask: Floats


@inline
def load_chain(packed: PackedData, w: Floats, scale: float, chain: Floats) -> None:
    """chain = the rules, plus scale times the transitions' weights."""
    for i in range(len(chain) - 2):
        for j in range(0, chain.shape[1], LANES64):
            weight = load(w, i * chain.shape[1] + j)
            store(chain, (i, j), fma(scale, weight, load(packed.rules, (i, j))))


@kernel
def score_sequence(
    packed: PackedData,
    start: int,
    length: int,
    w: Floats,
    scale: float,
    scores: Floats,
    fitting: Floats,
) -> bool:
    """Fill `scores`. If any label is unknown, say so, and fill `fitting` with the scores of only
    those labels that fit the known ones."""
    directory = (packed.bounds[len(packed.rules) - 2 :], packed.first)
    score((packed.rows, packed.columns, packed.values), start, length, directory, w, scale, scores)
    add_edges(scores, length, packed.rules)
    partial = False
    for t in range(length):
        partial |= packed.gold[start + t] == UNKNOWN
    for t in range(length if partial else 0):
        for j in range(scores.shape[1]):
            fits = packed.gold[start + t] == UNKNOWN or packed.gold[start + t] == j
            fitting[t, j] = scores[t, j] if fits else -np.inf
    return partial


class Learner(ABC):
    """The data as the kernels want it, and the weights `w`."""

    def __init__(self, data: Data, support: Support, start: FirstWeights) -> None:
        self._rules, labels = data.rules, data.rules.labels
        fixed = np.nan_to_num(np.vstack([data.rules.transitions, data.rules.edges]), neginf=0)
        extras = (data.base, data.attributes.dense, support.shared)
        if fixed.any() or any(each is not None for each in extras):
            raise InputError(
                "an online trainer takes no fixed scores, dense attributes or shared weights; "
                "use lbfgs"
            )
        if (data.gold == UNKNOWN).any():  # raises if no allowed path fits the known labels
            fitting = np.zeros((len(data.gold), labels))
            pin(fitting, data.gold)
            viterbi(fitting, data.rules, data.sequences)
        self._pattern = sparse.vstack([Matrix(np.ones((labels, labels))), support.states], "csr")
        self._pattern.sort_indices()
        self._packing = packing = Packing(self._pattern)
        mask = packing.spread(1.0)
        mask[packing.places[: labels**2]] = support.transitions.ravel()
        self.w = packing.spread(0.0)
        if start:
            given = sparse.vstack([Matrix(np.nan_to_num(start[1], neginf=0)), start[0]], "csr")
            self.w[packing.places] = given[owners_of(self._pattern.indptr), self._pattern.indices]
            self.w *= mask

        attributes, sequences = data.attributes, data.sequences
        matrix = attributes.flattened() if attributes.uses.nnz else attributes.direct
        importance = np.ones(len(sequences)) if data.weights is None else data.weights.astype(float)
        self.usable = ((sequences.lengths > 0) & (importance > 0)).nonzero()[0]
        if not len(self.usable):
            raise InputError("every sequence has weight 0; give some a weight above that")
        self._calls = 1 + sequences.tokens // _TOKENS_PER_CALL
        self.chain, self.visits = aligned_zeros(data.rules.table.shape), 0
        self.chain[:] = data.rules.table
        self.packed = PackedData(
            matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False),
            matrix.data.astype(float, copy=False), sequences.bounds, data.gold.astype(np.int64),
            importance, data.rules.table, packing.directory[0], packing.directory[1], mask,
        )  # fmt: skip
        self.tables = aligned_zeros((3, sequences.longest, self.chain.shape[1]))

    def fit(self, losses: list[float], reason: str = "interrupted") -> Fit:
        pattern, labels = self._pattern, self._rules.labels
        values = self.result()[self._packing.places]
        states = Matrix((values, pattern.indices, pattern.indptr), pattern.shape)[labels:]
        transitions = self._rules.transitions + values[: labels**2].reshape(labels, labels)
        return Fit(states, Chain(transitions, self._rules.edges), list(losses), reason)

    def epoch(self, order: Ints) -> float:
        """Visit these sequences, and return the sum of the losses met."""
        loss = 0.0
        for part in np.array_split(order, min(self._calls, len(order))):
            loss += self.visit(part)
            self.visits += len(part)
        return loss

    @abstractmethod
    def visit(self, order: Ints) -> float:
        """Learn from these sequences in turn, and return the sum of the losses met."""

    @abstractmethod
    def result(self) -> Floats:
        """The weights that training would give if it ended now."""

    @abstractmethod
    def end_epoch(self, losses: list[float]) -> bool:
        """Take note of the newest loss, and say whether training has converged."""
