"""The optimiser's variables x, and the weights that they stand for: w = unit * x.

They differ in two ways, and neither moves the minimum. Attributes with identical columns have
equal weights all along, so such duplicates share one variable; its unit keeps every length and
angle, and with them every step of L-BFGS. And with `rescaling`, the unit of a common attribute, or
of one with large values, is smaller, which evens out the curvature and saves iterations.
"""

import numpy as np
from scipy import sparse
lazy from scipy.sparse.linalg import lsqr

from seqcrf.base.arrays import Floats, Ints
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.chain import Chain
from seqcrf.crf.data import Data, Support
from seqcrf.native.tables import KeyTable

# A unit is (1 + count / _USUAL_COUNT) ** -_STRETCH. A stronger stretch costs iterations.
_STRETCH, _USUAL_COUNT = 0.15, 100


class Variables:
    """First those of the sparse attributes, then `dense`, and then `pairs`, the transitions'."""

    def __init__(self, data: Data, support: Support, rescaling: bool = True) -> None:
        self._family = family = _families(data, support.states)
        self._rules, self._transitions = data.rules, support.transitions
        # Families are numbered as first seen, so each one's first attribute sets a new record.
        self._leads = np.diff(np.maximum.accumulate(family), prepend=-1) > 0
        states = support.states[self._leads]
        self._bounds, self._column = states.indptr.astype(np.int32), states.indices.astype(np.int32)
        columns = [np.eye(data.rules.labels), *([] if support.shared is None else [support.shared])]
        self._columns = Matrix(np.vstack(columns))  # the labels that each column adds to
        dense_units = _dense_units(data, self._columns)
        self.dense = slice(states.nnz, states.nnz + dense_units.size)
        self.pairs = slice(self.dense.stop, None)

        self.magnitudes = data.attributes.magnitudes()
        sparse_units = _unit(states.data) / self.magnitudes[self._leads].repeat(
            np.diff(self._bounds)
        )
        pair_units = _unit(data.pair_counts()[support.transitions])
        self.unit = np.concatenate([sparse_units, dense_units.ravel(), pair_units])
        self.anchors = self._anchors(data)
        if data.anchors:
            self.unit = (self.unit**-2 + self.anchors) ** -0.5
        if not rescaling:
            self.unit[:] = 1
        self.unit /= np.sqrt(self.copies())

    def _anchors(self, data: Data) -> Floats | float:
        """What is added to c2 for each variable's weights."""
        if not data.anchors:
            return 0.0
        labels, states, transitions = data.anchors
        columns, count = abs(self._columns) @ labels > 0, len(self._leads)
        held = states[:count][self._leads].repeat(np.diff(self._bounds)) * columns[self._column]
        pairs = transitions * np.outer(labels, labels)[self._transitions]
        return np.concatenate([held, np.outer(states[count:], columns).ravel(), pairs])

    def __len__(self) -> int:
        return len(self.unit)

    def copies(self) -> Floats:
        """How many weights each variable stands for."""
        sizes = np.bincount(self._family).repeat(np.diff(self._bounds))
        return np.concatenate([sizes, np.ones(len(self) - len(sizes))])

    def effects(self) -> tuple[Matrix, Ints, Ints]:
        """An effect is one variable's addition to one label. Returns sparse attributes x effects,
        in which the first duplicate adds for them all, and each effect's variable and label."""
        spread = self._columns[self._column]
        variable = np.arange(len(self._column), dtype=np.int32).repeat(np.diff(spread.indptr))
        spread.data *= (self.copies() * self.unit)[variable]
        bounds = spread.indptr[self._bounds[np.append(0, self._leads.cumsum())]]
        entries = (spread.data, np.arange(spread.nnz, dtype=bounds.dtype), bounds)
        return Matrix(entries, (len(self._leads), spread.nnz)), variable, spread.indices

    def chain(self, x: Floats) -> Chain:
        transitions = self._rules.transitions.copy()
        transitions[self._transitions] += x[self.pairs] * self.unit[self.pairs]
        return Chain(transitions, self._rules.edges)

    def by_pairs(self, by_transitions: Floats) -> Floats:
        """The derivative by x[pairs], given that by the chain's transitions."""
        return by_transitions[self._transitions] * self.unit[self.pairs]

    def dense_weights(self, x: Floats) -> Floats:
        """dense attributes x labels"""
        own = x[self.dense] * self.unit[self.dense]
        return own.reshape(-1, self._columns.shape[0]) @ self._columns

    def by_dense(self, by_weights: Floats) -> Floats:
        """The derivative by x[dense], given that by `dense_weights`."""
        return (self._columns @ by_weights.T).T.ravel() * self.unit[self.dense]

    def states(self, x: Floats) -> Matrix:
        """attributes x labels"""
        entries = ((x * self.unit)[: len(self._column)], self._column, self._bounds)
        own = Matrix(entries, (len(self._bounds) - 1, self._columns.shape[0]))
        if self._columns.shape[0] > self._rules.labels:
            own = own @ self._columns
            own.sort_indices()
        own, dense = own[self._family], self.dense_weights(x)
        return sparse.vstack([own, Matrix(dense)], "csr") if len(dense) else own

    def nearest(self, states: Matrix, transitions: Floats) -> Floats:
        """The x of least penalty that comes closest to these weights, with duplicates averaged."""

        labels, count = self._rules.labels, len(self._family)
        spread = self._columns[self._column].tocoo()
        family = self._bounds.searchsorted(spread.row, "right") - 1
        cells = KeyTable(family * labels + spread.col)
        members = (np.ones(count), (self._family, np.arange(count)))
        sums = Matrix(members, (len(self._bounds) - 1, states.shape[0])) @ states
        weights = np.zeros(0)
        if spread.nnz:
            # Of the ways to share out a weight, take the one that the anchors penalise least.
            ease = np.broadcast_to((1 + self.anchors) ** -0.5, len(self))[: len(self._column)]
            effects = Matrix((spread.data * ease[spread.row], (cells.numbers, spread.row)))
            wanted = sums[np.divmod(cells.keys, labels)]
            weights = ease * lsqr(effects, wanted, atol=1e-12, btol=1e-12)[0]
        dense = states[count:] @ np.linalg.pinv(self._columns.toarray())
        learnt = self._rules.change_to(transitions)[self._transitions]
        return np.concatenate([weights, dense.ravel(), learnt]) / self.copies() / self.unit


def _families(data: Data, states: Matrix) -> Ints:
    """A number for each sparse attribute, shared by those with the same column, support and
    anchor."""
    pattern = Matrix((np.ones(states.nnz, np.int64), states.indices, states.indptr), states.shape)
    probe = np.random.default_rng(1).integers(2**63, size=states.shape[1])
    prints = data.attributes.fingerprints() + pattern @ probe
    if data.anchors:
        prints += data.anchors.states[: len(prints)].astype(np.float64).view(np.int64)
    return KeyTable(prints).numbers.astype(np.int32)


def _unit(counts: Floats) -> Floats:
    return (1 + counts / _USUAL_COUNT) ** -_STRETCH


def _dense_units(data: Data, columns: Matrix) -> Floats:
    """dense attributes x columns. Every token has them, and their values are of any size."""
    dense = data.attributes.dense
    if dense is None:
        return np.zeros(0)
    mean_squares = np.einsum("tk,tk->k", dense, dense, dtype=np.float64) / len(dense)
    counts = (columns > 0) @ data.by_label().sum(axis=1)
    return (
        _unit(np.outer(np.minimum(mean_squares, 1), counts))
        / np.sqrt(np.maximum(mean_squares, 1))[:, None]
    )
