"""The emission scores X w of all the training tokens, and the product X^T slopes that takes the
loss's derivative by those scores back to the weights.

Sparse attributes are summed on three levels, in rows with a column per label:

    common attributes  ->  bundles  ->  tokens

A common attribute is added as a whole row, in vectors; a rare one, with its one or two labels,
goes straight into cells. The first two levels are kept in a table. Tokens are scored, used and
passed back a block at a time, while they are in the cache.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from queue import LifoQueue
from typing import Any

import numpy as np

from seqcrf.base.arrays import Floats, aligned_zeros, round_up
from seqcrf.crf.data import Data
from seqcrf.crf.emissions.blocks import Block, rounder_for
from seqcrf.crf.emissions.dense import DenseProducts
from seqcrf.crf.emissions.layout import lay_out
from seqcrf.crf.variables import Variables
from seqcrf.native.jit import kernel
from seqcrf.native.simd.vector import LANES64
from seqcrf.native.workers import Workers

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


class Emissions:
    """Block k of the tokens is the sequences parts[k] to parts[k + 1]."""

    def __init__(self, data: Data, variables: Variables, workers: Workers) -> None:
        self._workers, self._variables, self._base = workers, variables, data.base
        self._width = width = round_up(data.rules.labels, LANES64)
        rows, self._levels, blocks, self.parts, largest = lay_out(data, variables, width)
        self._blocks, self._rounder = list(enumerate(blocks)), rounder_for(largest)
        self._tokens = [slice(*each) for each in pairwise(data.sequences.bounds[self.parts])]
        dense = data.attributes.dense
        self._dense = None if dense is None else DenseProducts(dense, data.rules.labels)

        threads = min(workers.threads, len(blocks), _MOST_THREADS)
        tables = aligned_zeros((1 + threads, rows, width))  # large enough to get huge pages
        self._table, self._table_shares = tables[0], tables[1:]
        self._scores = aligned_zeros((threads, max(each.rows for each in blocks), width))
        self._gradient_shares = np.zeros((threads, len(variables)))
        self._free_scratch: LifoQueue[int] = LifoQueue()
        for scratch in range(threads):
            self._free_scratch.put(scratch)

    def sweep(self, x: Floats, visit: Callable[[int, Floats], None], gradient: Floats) -> None:
        """Call visit(k, scores) on each block of tokens, from several threads. It replaces the
        scores by d loss / d scores, and d loss / d x then fills `gradient`."""
        table, shares, rounder = self._table, self._table_shares, self._rounder
        dense = self._dense
        dense_gradients: list[Floats] = [np.zeros(0)] * len(self._blocks)

        def up(_: int, first: int, block: Block) -> None:
            block.fill(table[first : first + block.rows], table, x)

        def through(scratch: int, k: int, block: Block) -> None:
            scores, tokens = self._scores[scratch, : block.rows], self._tokens[k]
            block.fill(scores, table, x)
            if self._base is not None:
                scores[:, : self._base.shape[1]] += self._base[tokens]
            if dense:
                dense.add_scores(tokens, scores)
            visit(k, scores)
            block.pass_back(scores, shares[scratch], self._gradient_shares[scratch], rounder)
            if dense:
                dense_gradients[k] = dense.gradient(tokens, scores)

        def down(scratch: int, first: int, block: Block) -> None:
            last = first + block.rows
            flat = shares.reshape(len(shares), -1), table.reshape(-1)
            _collect(*flat, first * self._width, last * self._width)
            block.pass_back(
                table[first:last], shares[scratch], self._gradient_shares[scratch], rounder
            )

        if dense:
            dense.set_weights(self._variables.dense_weights(x))
        for level in self._levels:
            self._on_each(up, level)
        self._on_each(through, self._blocks)
        for level in reversed(self._levels):
            self._on_each(down, level)
        _collect(self._gradient_shares, gradient, 0, len(gradient))
        if dense:
            gradient[self._variables.dense] = self._variables.by_dense(np.sum(dense_gradients, 0))

    def _on_each(self, act: Callable[..., None], blocks: Sequence[tuple[Any, ...]]) -> None:
        """act(scratch, *block), where no other thread is using the arrays numbered `scratch`."""

        def visit(run: slice) -> None:
            scratch = self._free_scratch.get()
            try:
                act(scratch, *blocks[run.start])
            finally:
                self._free_scratch.put(scratch)

        self._workers.share(visit, len(blocks), longest=1)
