"""A trained CRF over named attributes, and its predictions. Nothing in it changes once built,
and each call has its own scratch, so any number of threads may share one."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.chain import Chain
from seqcrf.crf.data import UNKNOWN, pin
from seqcrf.crf.emissions.packed import Packing, score_all
from seqcrf.crf.inference.forward_backward import forward_backward
from seqcrf.crf.inference.lanes import Sequences
from seqcrf.crf.inference.log_space import LogTables
from seqcrf.crf.inference.nbest import best_paths
from seqcrf.crf.inference.single import decode_all
from seqcrf.crf.remapping import label_map, moved_rows, moved_transitions
from seqcrf.estimator.examples import paired, with_labels
from seqcrf.estimator.item_batches import ItemBatch, batches
from seqcrf.estimator.names import Names
from seqcrf.estimator.rules import Forbidden, checked_labels, rules_for

Ranked = list[tuple[list[str], float]]  # labellings, each with its probability


class Scored(NamedTuple):
    scores: Floats  # (tokens, labels and some padding)
    bounds: list[int]  # of the sequences
    first: int  # the first one's number, for messages

    def copy(self) -> Scored:
        return self._replace(scores=self.scores.copy())

    def parts(self, of_tokens: Any) -> list[Any]:
        return [of_tokens[start:end] for start, end in pairwise(self.bounds)]


class NamedWeights:
    def __init__(self, labels: list[str], names: Names, states: Matrix, chain: Chain) -> None:
        """`states` is names x labels."""
        states.sort_indices()
        self.labels, self.names, self.states, self.chain = labels, names, states, chain
        self._label_array = np.array(labels, object)
        self._numbers = {label: number for number, label in enumerate([None, *labels], UNKNOWN)}
        packing = Packing(states)
        self._packed, self._chain = (*packing.directory, packing.spread(states.data)), chain.table

    @classmethod
    def pruned(cls, labels: list[str], names: Names, states: Matrix, chain: Chain) -> NamedWeights:
        """Without the weights that are 0, and the attributes that have no other."""
        states.eliminate_zeros()
        (kept,) = np.diff(states.indptr).nonzero()
        return cls(labels, names.only(kept), states[kept], chain)

    def forbidding(self, forbidden: Forbidden) -> NamedWeights:
        rules, own = rules_for(self.labels, forbidden), self.chain
        chain = Chain(own.transitions + rules.transitions, own.edges + rules.edges)
        return NamedWeights(self.labels, self.names, self.states, chain)

    def start_for(self, labels: list[str], names: Names) -> tuple[Matrix, Floats]:
        """These weights on other labels and attributes. What is new starts at 0."""
        words, bounds = self.names.arrays()
        states = moved_rows(self.states, names.find(words, bounds[:-1], bounds[1:]), len(names))
        same = label_map(self.labels, labels)
        return states @ same, moved_transitions(self.chain, same)

    def score_rows(self, rows: Ints, columns: Ints, values: Floats) -> Floats:
        scores = np.empty((len(rows) - 1, self._chain.shape[1]))
        score_all(rows, columns, values, *self._packed, scores)
        return scores

    def _score(self, batch: ItemBatch, pinned: list[str | None] | None = None) -> Scored:
        rows, names, values = batch.entries()
        scores = self.score_rows(rows, self.names.find(*names), values)
        scored = Scored(scores, batch.bounds, batch.first)
        if pinned is not None:
            pin(scores, self.numbers_of(pinned))
            self.best_path(scored.copy())  # names an impossible sequence
        return scored

    def score_one(self, sequence: Any, pinned: Any = None) -> Scored:
        batch = ItemBatch.borrow()
        batch.add(sequence)
        if pinned is not None:
            pinned = checked_labels(pinned, batch.bounds[1], "the sequence")
        scored = self._score(batch, pinned)
        batch.give_back()
        return scored

    def score_many(self, X: Iterable[Any], pinned: Iterable[Any] | None) -> Iterator[Scored]:
        if pinned is None:
            return map(self._score, batches(X))
        return (self._score(*each) for each in with_labels(paired(X, pinned)))

    def score_each(self, X: Iterable[Any], pinned: Iterable[Any] | None) -> Iterator[Floats]:
        """Each sequence's own table of scores."""
        for scored in self.score_many(X, pinned):
            yield from scored.parts(scored.scores)

    def numbers_of(self, labels: list[str | None]) -> Ints:
        try:
            return np.fromiter(map(self._numbers.__getitem__, labels), np.int64, len(labels))
        except KeyError as error:
            raise InputError(f"the model has no label {error}; use one in classes_") from None

    def best_path(self, scored: Scored) -> list[str]:
        """The label of each token. Uses up the scores."""
        path = np.empty(len(scored.scores), np.int64)
        failed = decode_all(scored.scores, np.array(scored.bounds, np.int64), self._chain, path)
        if failed >= 0:
            raise InputError(
                f"sequence {scored.first + failed}: every labelling that fits takes a forbidden "
                "transition; change the labels given, or allow it"
            )
        return self._label_array[path].tolist()

    def marginals(self, scored: Scored) -> list[dict[str, float]]:
        """Each token's probability of each label. Uses up the scores."""
        if len(scored.scores):
            forward_backward(scored.scores, self.chain, Sequences(scored.bounds))
        rows = scored.scores[:, : len(self.labels)].tolist()
        return [dict(zip(self.labels, row, strict=False)) for row in rows]

    def ranked(self, scores: Floats, n: int) -> Ranked:
        """One sequence's n best labellings."""
        paths, probabilities = best_paths(scores, self.chain, n)
        return list(zip(self._label_array[paths].tolist(), probabilities.tolist(), strict=True))

    def pair_marginals(self, scores: Floats) -> Floats:
        """One sequence's, as [t, label, next label]."""
        labels = len(self.labels)
        if not len(scores):
            return np.zeros((0, labels, labels))
        tables = LogTables(scores, self.chain)
        if not np.isfinite(tables.log_z):
            raise InputError("every labelling takes a forbidden transition; allow more")
        return np.fromiter(tables.pair_marginals(), (float, (labels, labels)), len(scores) - 1)
