"""Labelled sequences, read once into a matrix, and the weights that CRFsuite would allow them."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, zip_longest
from typing import Any

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.data import UNKNOWN, Data, Support
from seqcrf.crf.inference.lanes import Sequences
from seqcrf.estimator.item_batches import ItemBatch, batches, check_sequences
from seqcrf.estimator.names import Names
from seqcrf.estimator.rules import PLAIN_LABELS, checked_labels

MOST_LABELS = 5000  # the transitions are a square table
_ENDED: Any = object()


@dataclass(frozen=True)
class Examples:
    names: Names
    labels: list[str]  # as first seen
    matrix: Matrix  # tokens x names, with the zeros that were given; bool or float64
    sequences: Sequences
    gold: Ints


def paired(X: Iterable[Any], y: Iterable[Any] | None) -> Iterator[tuple[Any, Any]]:
    """(items, labels) for each sequence. Without y, X holds such pairs."""
    check_sequences(X)
    if y is None:
        for number, pair in enumerate(X):
            if not isinstance(pair, tuple) or len(pair) != 2:
                raise InputError(f"sequence {number} has no labels; give y, or tuples (xseq, yseq)")
            yield pair
        return
    for number, (items, labels) in enumerate(zip_longest(X, y, fillvalue=_ENDED)):
        if items is _ENDED or labels is _ENDED:
            raise InputError(
                f"{'X' if items is _ENDED else 'the list of labels'} ends before sequence "
                f"{number}; give as many sequences of labels as of items"
            )
        yield items, labels


def with_labels(
    pairs: Iterable[tuple[Any, Any]],
) -> Iterator[tuple[ItemBatch, list[str | None]]]:
    """Each batch of the pairs' items, with the labels of its tokens."""
    waiting: list[Any] = []

    def only_items() -> Iterator[Any]:
        for items, labels in pairs:
            waiting.append(labels.copy() if isinstance(labels, list) else labels)
            yield items

    for batch in batches(only_items()):
        yield batch, _joined_labels(waiting, batch)
        waiting.clear()


def _joined_labels(given: list[Any], batch: ItemBatch) -> list[str | None]:
    lengths = np.diff(batch.bounds).tolist()
    if set(map(type, given)) == {list} and list(map(len, given)) == lengths:
        labels = list(chain.from_iterable(given))
        if set(map(type, labels)) <= PLAIN_LABELS:  # as is usual, no sequence needs a closer look
            return labels
    places = (f"sequence {number}" for number in count(batch.first))
    return list(chain.from_iterable(map(checked_labels, given, lengths, places)))


def read_examples(pairs: Iterable[tuple[Any, Any]]) -> Examples:
    # Python's arrays grow in place, where joining NumPy's would need twice the memory.
    names, columns, values = Names(), array("i"), [np.zeros(0, bool)]
    rows, bounds, gold = array("q", [0]), array("q", [0]), array("q")
    numbers: dict[str | None, int] = defaultdict(lambda: len(numbers) - 1, {None: UNKNOWN})
    for batch, labels in with_labels(pairs):
        bounds.frombytes((np.array(batch.bounds[1:], np.int64) + len(gold)).tobytes())
        own_rows, own_names, own_values = batch.entries()
        rows.frombytes((own_rows[1:] + len(columns)).tobytes())
        columns.frombytes(names.add(*own_names).astype(np.intc).tobytes())
        truths = own_values != 0  # most data has only 0 and 1, which need no eight bytes
        values.append(truths if (truths == own_values).all() else own_values.copy())
        gold.extend(map(numbers.__getitem__, labels))
    known = [label for label in numbers if label is not None]
    if not known:
        raise InputError("there is no labelled token to train on; give one or more")
    if len(known) > MOST_LABELS:
        raise InputError(
            f"there are {len(known):,} labels, such as {known[-1]!r}; use {MOST_LABELS:,} at most"
        )
    starts = np.asarray(rows, np.int32 if len(columns) < 2**31 else np.int64)
    matrix = Matrix((np.concatenate(values), np.asarray(columns), starts), (len(gold), len(names)))
    return Examples(names, known, matrix, Sequences(bounds), np.asarray(gold))


def support_of(data: Data, min_freq: float, all_states: bool, all_transitions: bool) -> Support:
    """As in CRFsuite: each pair that occurs, even with the value 0, if its summed value reaches
    `min_freq`. Values are summed without their signs, where CRFsuite drops negative sums."""
    weights = np.ones(len(data.gold)) if data.weights is None else data.per_token(data.weights)

    def summed(change: Callable[[Floats], Floats], amounts: Floats) -> Matrix:
        return Matrix(data.attributes.mapped(change).summed_by(data.by_label(amounts))).T.tocsr()

    states = summed(np.ones_like, np.sign(weights))
    pairs = data.pair_counts(weights)
    transitions = (pairs > 0) & (pairs >= min_freq)
    if min_freq > 0:  # a pair that never occurs falls short of it
        enough = summed(np.abs, weights) >= min_freq
        return Support(Matrix(states.multiply(enough)), transitions)
    if all_states:
        counts, states = states.toarray(), Matrix(np.ones(states.shape))
        states.data = counts.ravel()
    return Support(states, np.isfinite(data.rules.transitions) if all_transitions else transitions)
