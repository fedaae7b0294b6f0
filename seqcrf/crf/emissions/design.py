"""From weights to token scores, and from token marginals back to the gradient.

Scores are summed on three levels, in rows with a column per label:

    common attributes  ->  bundles  ->  tokens

A common attribute is added as a whole row, in vectors; a rare one, with its one or two labels,
goes straight into cells. The first two levels are kept in a table. Tokens are scored, used and
passed back a block at a time, while they are in the cache.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from seqcrf.base.arrays import Floats, aligned_zeros, round_up
from seqcrf.crf.data import Data
from seqcrf.crf.emissions.blocks import Block, rounder_for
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


class Design:
    """Block k of the tokens is the sequences parts[k] to parts[k + 1]."""

    def __init__(self, data: Data, variables: Variables, workers: Workers) -> None:
        self._workers = workers
        self._width = width = round_up(data.rules.labels, LANES64)
        rows, self._levels, tokens, self.parts, largest = lay_out(data, variables, width)
        self._tokens, self._rounder = list(enumerate(tokens)), rounder_for(largest)
        threads = min(workers.threads, len(tokens), _MOST_THREADS)
        tables = aligned_zeros((1 + threads, rows, width))  # large enough to get huge pages
        self._table, self._table_shares = tables[0], tables[1:]
        self._scores = aligned_zeros((threads, max(each.rows for each in tokens), width))
        self._gradient_shares = np.zeros((threads, len(variables)))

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
