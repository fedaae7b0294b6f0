"""From weights to token scores, and from token marginals back to the gradient.

Scores are summed on three levels, in rows with a column per label:

    common attributes  ->  bundles  ->  tokens

A common attribute is added as a whole row, in vectors; a rare one, with its one or two labels,
goes straight into cells. The first two levels are kept in a table. Tokens are scored, used and
passed back a block at a time, while they are in the cache.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from seqcrf.arrays import Floats, Ints, aligned_zeros, owners_of, round_up
from seqcrf.crf.attributes import Attributes, Matrix, one_hot
from seqcrf.crf.blocks import Block, rounder_for
from seqcrf.crf.data import Data
from seqcrf.crf.variables import Variables
from seqcrf.native.jit import kernel
from seqcrf.native.simd import LANES64
from seqcrf.native.workers import Workers

_ROW_COST = 8  # of keeping a row, in additions of a vector or a cell
_BLOCKS = 12  # of a level, where the sizes below allow; enough to keep a few threads level
_LEAST_TOKENS, _MOST_CELLS = 1024, 1 << 18  # in a block of tokens
_LEAST_ENTRIES = 50_000  # in a block of bundles
_MOST_THREADS = 12  # each has a gradient of its own


@kernel
def _collect(shares: Floats, total: Floats, first: int, last: int) -> None:
    """Move the threads' shares into total[first:last], and leave them zero."""
    target = total[first:last]
    for thread in range(len(shares)):
        share = shares[thread, first:last]
        for i in range(len(target)):
            target[i] = share[i] + target[i] if thread else share[i]
            share[i] = 0.0


def _cuts(work: Ints, size: float) -> list[int]:
    """Cuts into runs of about `size`, where work[i] is that of all the items before i."""
    marks = np.linspace(0, work[-1], max(round(work[-1] / size), 1) + 1)[1:-1]
    return sorted({0, *work.searchsorted(marks).tolist(), len(work) - 1})


class Design:
    """Block k of the tokens is the sequences parts[k] to parts[k + 1]."""

    def __init__(self, data: Data, variables: Variables, workers: Workers) -> None:
        attributes, bounds, spread = data.attributes, data.sequences.bounds, variables.spread
        self._workers = workers
        self._width = width = round_up(data.rules.labels, LANES64)
        # An effect is one variable's addition to one label.
        entries = (spread.data, np.arange(spread.nnz, dtype=spread.indptr.dtype), spread.indptr)
        effects = variables.owners @ Matrix(entries, (spread.shape[0], spread.nnz))
        own, to_common, rare = _split(attributes, effects, variables.magnitudes, width // LANES64)
        common, rows = own.shape[0], to_common.shape[1]
        to_bundles = one_hot(np.arange(common, rows, dtype=np.int32), rows)
        naming = (owners_of(spread.indptr), spread.indices, width)

        def of_bundles(part: tuple[int, int]) -> tuple[int, Block]:
            held = attributes.bundles[slice(*part)]
            return common + part[0], Block(held @ to_common, held @ rare, *naming)

        def of_tokens(part: tuple[int, int]) -> Block:
            direct, uses = attributes.direct[slice(*part)], attributes.uses[slice(*part)]
            return Block(direct @ to_common + uses @ to_bundles, direct @ rare, *naming)

        size = max(attributes.bundles.nnz / _BLOCKS, _LEAST_ENTRIES)
        bundled = workers.map(of_bundles, pairwise(_cuts(attributes.bundles.indptr, size)))
        self._levels = [[(0, Block(Matrix((common, rows)), own, *naming))], list(bundled)]
        size = max(min(bounds[-1] / _BLOCKS, _MOST_CELLS / width), _LEAST_TOKENS)
        self.parts = _cuts(bounds, size)
        self._tokens = list(enumerate(workers.map(of_tokens, pairwise(bounds[self.parts]))))

        threads = min(workers.threads, len(self._tokens), _MOST_THREADS)
        tables = aligned_zeros((1 + threads, rows, width))  # large enough to get huge pages
        self._table, self._table_shares = tables[0], tables[1:]
        self._scores = aligned_zeros((threads, max(each.rows for _, each in self._tokens), width))
        self._gradient_shares = np.zeros((threads, len(variables)))
        self._rounder = rounder_for(_largest_sum(data, variables))

    def sweep(self, x: Floats, visit: Callable[[int, Floats], None], gradient: Floats) -> None:
        """Call visit(k, scores) on each block of tokens, from several threads. It replaces the
        scores by d loss / d scores, and d loss / d x then fills `gradient`."""
        table, shares, rounder = self._table, self._table_shares, self._rounder

        def up(_: int, first: int, block: Block) -> None:
            block.fill(table[first : first + block.rows], table, x)

        def through(thread: int, k: int, block: Block) -> None:
            scores = self._scores[thread, : block.rows]
            block.fill(scores, table, x)
            visit(k, scores)
            block.pass_back(scores, shares[thread], self._gradient_shares[thread], rounder)

        def down(thread: int, first: int, block: Block) -> None:
            last = first + block.rows
            flat = shares.reshape(len(shares), -1), table.reshape(-1)
            _collect(*flat, first * self._width, last * self._width)
            block.pass_back(
                table[first:last], shares[thread], self._gradient_shares[thread], rounder
            )

        for level in self._levels:
            self._share_out(up, level)
        self._share_out(through, self._tokens)
        for level in reversed(self._levels):
            self._share_out(down, level)
        _collect(self._gradient_shares, gradient, 0, len(gradient))

    def _share_out(self, act: Callable[..., None], blocks: Sequence[tuple[Any, ...]]) -> None:
        waiting = iter(blocks)

        def drain(thread: int, _: int) -> None:
            for block in waiting:
                act(thread, *block)

        self._workers.split(drain, min(len(self._scores), len(blocks)))


def _split(
    attributes: Attributes, effects: Matrix, magnitudes: Floats, vectors: int
) -> tuple[Matrix, Matrix, Matrix]:
    """The common attributes' effects; attributes x the table's rows; the rare ones' effects.

    A common attribute's row is scaled by its magnitude, so that all rows' gradients are alike.
    """
    count, parts = attributes.count, (attributes.bundles, attributes.direct)
    uses = sum(np.bincount(part.indices, minlength=count) for part in parts)
    is_common = uses * np.diff(effects.indptr) > (uses + _ROW_COST) * vectors
    common = is_common.nonzero()[0].astype(np.int32)
    places, scales = np.arange(len(common), dtype=np.int32), magnitudes[common]
    own = Matrix((scales, (places, common)), (len(common), count)) @ effects
    rows = len(common) + attributes.bundles.shape[0]
    to_common = Matrix((1 / scales, (common, places)), (count, rows))
    return own, to_common, sparse.diags_array(1.0 * ~is_common, format="csr") @ effects


def _largest_sum(data: Data, variables: Variables) -> float:
    """A bound on any sum on the way back, since no marginal exceeds its sequence's weight."""
    tokens, sizes = np.ones(len(data.gold)), data.attributes.mapped(np.abs)
    columns = sizes.summed_by(tokens)
    bounds = [
        tokens @ sizes.uses,
        columns / variables.magnitudes,
        columns @ variables.owners * variables.spread.sum(axis=1),
    ]
    heaviest = 1.0 if data.weights is None else data.weights.max()
    return 2 * float(heaviest * max(each.max(initial=1.0) for each in bounds))
