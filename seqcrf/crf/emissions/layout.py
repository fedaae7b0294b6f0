"""Cutting the attributes into the blocks that `sweep` sweeps through."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.crf.attributes import Attributes, Matrix
from seqcrf.crf.data import Data
from seqcrf.crf.emissions.blocks import Block
from seqcrf.crf.variables import Variables
from seqcrf.native.simd.vector import LANES64

_ROW_COST = 8  # of keeping a row, in additions of a vector or a cell
_BLOCKS = 12  # of a level, where the sizes below allow; enough to keep a few threads level
_LEAST_TOKENS, _MOST_CELLS = 1024, 1 << 18  # in a block of tokens
_LEAST_ENTRIES = 50_000  # in a block of bundles


class Layout(NamedTuple):
    rows: int  # of the table
    levels: list[list[tuple[int, Block]]]  # the table's blocks, each with its first row
    tokens: list[Block]
    parts: list[int]  # the first sequence of each block of tokens, and then their number
    largest_sum: float  # that the way back can meet


def lay_out(data: Data, variables: Variables, width: int) -> Layout:
    attributes, bounds = data.attributes, data.sequences.bounds
    effects, variable_of, label_of = variables.effects()
    largest_sum = _largest_sum(data, variables.magnitudes, effects)
    common = _common(attributes, np.diff(effects.indptr), width // LANES64)
    rows = len(common) + attributes.bundles.shape[0]
    row_of = np.full(attributes.sparse_count, -1, np.int32)
    row_of[common] = np.arange(len(common))

    def cells_of(places: Ints, held: Ints, values: Floats) -> tuple[Ints, Ints, Floats]:
        own = effects[held]
        sizes = np.diff(own.indptr)
        cells = places.repeat(sizes) * width + label_of[own.indices]
        return cells, variable_of[own.indices], values.repeat(sizes) * own.data

    def block_of(held: Matrix, uses: Matrix | None = None) -> Block:
        """A common attribute's row is scaled by its magnitude, so all rows' gradients are alike."""
        entries = held.tocoo()
        linked = row_of[entries.col] >= 0
        values = entries.data[linked] / variables.magnitudes[entries.col[linked]]
        parts = [(values, entries.row[linked], row_of[entries.col[linked]])]
        if uses is not None:
            used = uses.tocoo()
            parts.append((used.data, used.row, used.col + len(common)))
        values, *places = map(np.concatenate, zip(*parts, strict=True))
        rare = (each[~linked] for each in (entries.row, entries.col, entries.data))
        return Block(Matrix((values, places), (held.shape[0], rows)), cells_of(*rare))

    own = cells_of(np.arange(len(common)), common, variables.magnitudes[common])
    cuts = _cuts(attributes.bundles.indptr, max(attributes.bundles.nnz / _BLOCKS, _LEAST_ENTRIES))
    bundles = [(len(common) + a, block_of(attributes.bundles[a:b])) for a, b in pairwise(cuts)]
    least = max(_LEAST_TOKENS, 8 * width)  # each block has labels x labels pair counts to keep
    parts = _cuts(bounds, max(min(bounds[-1] / _BLOCKS, _MOST_CELLS / width), least))
    tokens = [
        block_of(attributes.direct[a:b], attributes.uses[a:b]) for a, b in pairwise(bounds[parts])
    ]
    levels = [[(0, Block(Matrix((len(common), rows)), own))], bundles]
    return Layout(rows, levels, tokens, parts, largest_sum)


def _cuts(work: Ints, size: float) -> list[int]:
    """Cuts into runs of about `size`, where work[i] is that of all the items before i."""
    marks = np.linspace(0, work[-1], max(round(work[-1] / size), 1) + 1)[1:-1]
    return sorted({0, *work.searchsorted(marks).tolist(), len(work) - 1})


def _common(attributes: Attributes, effects: Ints, vectors: int) -> Ints:
    """The attributes that are cheaper to add as whole rows than cell by cell."""
    parts = (attributes.bundles, attributes.direct)
    uses = sum(np.bincount(part.indices, minlength=attributes.sparse_count) for part in parts)
    return np.flatnonzero(uses * effects > (uses + _ROW_COST) * vectors)


def _largest_sum(data: Data, magnitudes: Floats, effects: Matrix) -> float:
    """No marginal exceeds its sequence's weight, and a token's marginals add up to it."""
    tokens, sizes = np.ones(len(data.gold)), data.attributes.mapped(np.abs)
    columns = sizes.summed_by(tokens)
    sums = (tokens @ sizes.uses, columns / magnitudes, columns @ effects)
    heaviest = 1.0 if data.weights is None else data.weights.max()
    return 4 * float(heaviest * max(each.max(initial=1.0) for each in sums))
