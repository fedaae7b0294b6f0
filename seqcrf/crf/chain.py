"""What a linear chain knows besides its tokens: the scores of label pairs, and of its two ends."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seqcrf.base.arrays import Floats, round_up
from seqcrf.base.errors import InputError
from seqcrf.crf.checks import described
from seqcrf.crf.inference.lanes import LANES, Sequences
from seqcrf.crf.inference.steps import Steps, in_blocks


class Potentials(NamedTuple):
    matrix: Floats  # exp(transitions - shift)
    shift: float
    forward: Steps  # the matrix
    backward: Steps  # its transpose


class Chain:
    """transitions[i, j] scores label j after label i; edges[0, j] and edges[1, j] score j as the
    first and as the last label. Minus infinity forbids."""

    def __init__(self, transitions: ArrayLike, edges: ArrayLike | None = None) -> None:
        self.transitions = np.array(transitions, np.float64, order="C", ndmin=2)
        self.labels = labels = len(self.transitions)
        self.edges = np.zeros((2, labels)) if edges is None else np.array(edges, np.float64)
        if self.transitions.shape != (labels, labels) or self.edges.shape != (2, labels):
            raise InputError("transitions must be labels x labels, and edges 2 x labels")

    @cached_property
    def steps(self) -> Steps:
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
    def padded_edges(self) -> Floats:
        edges = np.zeros((2, round_up(self.labels, LANES)))
        edges[:, : self.labels] = self.edges
        return edges

    def change_to(self, transitions: Floats) -> Floats:
        """What must be added to this chain's transitions to give those; 0 where either forbids."""
        allowed = (transitions != -np.inf) & (self.transitions != -np.inf)
        return np.subtract(transitions, self.transitions, np.zeros(allowed.shape), where=allowed)

    def check(self, scores: Floats, sequences: Sequences) -> None:
        """Scores may have more columns than labels; the rest are padding."""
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
