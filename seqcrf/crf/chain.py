"""What a linear chain knows besides its tokens: the scores of label pairs, and of its two ends."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.base.arrays import Floats, aligned_zeros, round_up
from seqcrf.base.errors import InputError
from seqcrf.crf.checks import described
from seqcrf.crf.inference.blocked import BlockedMatrix, in_blocks
from seqcrf.crf.inference.lanes import LANES, Sequences
from seqcrf.native.inputs import numbers


class Potentials(NamedTuple):
    matrix: Floats  # exp(transitions - shift)
    shift: float
    forward: BlockedMatrix  # the matrix
    backward: BlockedMatrix  # its transpose


class Chain:
    """transitions[i, j] scores label j after label i; edges[0, j] and edges[1, j] score j as the
    first and as the last label. Minus infinity forbids."""

    def __init__(self, transitions: ArrayLike, edges: ArrayLike | None = None) -> None:
        self.transitions = np.array(
            numbers(transitions, "transitions"), np.float64, order="C", ndmin=2
        )
        self.labels = labels = len(self.transitions)
        self.edges = (
            np.zeros((2, labels)) if edges is None else numbers(edges, "edges").astype(float)
        )
        if not labels or self.transitions.shape != (labels,) * 2 or self.edges.shape != (2, labels):
            raise InputError("transitions must be labels x labels, and edges 2 x labels")
        if not (self.transitions.max() < np.inf and self.edges.max() < np.inf):
            raise InputError("a chain's score is NaN or plus infinity; only minus infinity forbids")

    @cached_property
    def blocked(self) -> BlockedMatrix:
        return in_blocks(self.transitions, self.transitions != -np.inf)

    @cached_property
    def into(self) -> Floats:
        """Row j scores each label before label j, and the last row, of zeros, before the end."""
        into = np.zeros((self.labels + 1, round_up(self.labels, LANES)))
        into[:-1, : self.labels] = self.transitions.T
        return into

    @cached_property
    def potentials(self) -> Potentials:
        shift, allowed = float(self.transitions.max()), self.transitions != -np.inf
        shift = shift if shift > -np.inf else 0.0
        matrix = np.exp(self.transitions - shift)
        return Potentials(matrix, shift, in_blocks(matrix, allowed), in_blocks(matrix.T, allowed.T))

    @cached_property
    def table(self) -> Floats:
        """The transitions, and below them the two rows of edges, padded with minus infinity."""
        table = aligned_zeros((self.labels + 2, round_up(self.labels, LANES)))
        table[:] = -np.inf
        table[:, : self.labels] = np.vstack([self.transitions, self.edges])
        return table

    def change_to(self, transitions: Floats) -> Floats:
        """What must be added to this chain's transitions to give those; 0 where either forbids."""
        allowed = (transitions != -np.inf) & (self.transitions != -np.inf)
        return np.subtract(transitions, self.transitions, np.zeros(allowed.shape), where=allowed)

    def check(self, scores: Floats, sequences: Sequences) -> None:
        """Scores may have more columns than labels; the rest are padding."""
        if not isinstance(sequences, Sequences):
            raise InputError(f"`sequences` is {described(sequences)}; give Sequences(bounds)")
        if (
            not isinstance(scores, np.ndarray)
            or scores.dtype != np.float64
            or scores.ndim != 2
            or len(scores) != sequences.tokens
            or scores.shape[1] < self.labels
        ):
            raise InputError(
                f"scores are {described(scores)}; "
                f"give a float64 array of shape ({sequences.tokens}, {self.labels})"
            )

    def padded(self, scores: Floats, sequences: Sequences) -> Floats:
        """The scores with rows of whole vectors, as kernels need: themselves, or else a copy."""
        self.check(scores, sequences)
        if scores.shape[1] % LANES == 0 and scores.flags.carray:
            return scores
        table = np.zeros((len(scores), round_up(self.labels, LANES)))
        table[:, : self.labels] = scores[:, : self.labels]
        return table
