"""A model's weights as tables: the learnt ones, those of vectors, the fixed ones, transitions."""

from collections import Counter

import numpy as np

from seqcrf.base.arrays import Floats, Ints, owners_of
from seqcrf.base.tabulation import Cell, Table
from seqcrf.features.templates import CODE_BITS
from seqcrf.model.tagger import Model
from seqcrf.reports.explanation.evidence import kind_of, source_of
from seqcrf.reports.explanation.meanings import Meanings

_LABELS_OF_A_KIND = 4


class _Weights:
    """Entry e is the weight values[e], of the feature keys[e], for the label labels[e]."""

    def __init__(self, model: Model) -> None:
        self._model, self._extractor = model, model.scorer.extractor
        self._meanings, self._names = Meanings(model), model.coding.labels
        self._values, self._labels = model.weights.values, model.weights.labels
        self._keys = model.weights.keys[owners_of(model.weights.bounds)]
        self._slots = self._keys >> CODE_BITS
        self._fixed = np.isin(self._slots, self._extractor.second_pass_slots[:, 0])
        self._dense = np.array([source_of(name).dense for name, _ in self._extractor.slots])
        # A kind of mention has its four labels together. O, or a plain tag, stands alone.
        numbers = np.arange(len(self._names))
        self._group_of = numbers if model.coding.per_token else (numbers + 3) // 4
        self._groups = [*([] if model.coding.per_token else ["O"]), *model.coding.kinds]

    def by_kind(self) -> Table:
        counts = Counter[tuple[str, str]]()
        for origin, own in ("learnt", ~self._fixed), ("fixed", self._fixed):
            for slot, count in zip(*np.unique(self._slots[own], return_counts=True), strict=True):
                template, view = self._extractor.slots[slot]
                kind = kind_of(template, view, view == 0, self._model.knowledge.lexicons)
                counts[kind, origin] += int(count)
        rows: list[list[Cell]] = [[*each, count] for each, count in counts.most_common()]
        return Table("Weights", ("evidence", "origin", "weights"), rows)

    def strongest(self, top: int) -> Table:
        (single,) = (~self._fixed & ~self._dense[self._slots]).nonzero()
        groups, rows = self._group_of[self._labels[single]], list[list[Cell]]()
        for group in range(len(self._groups)):
            for entry in self._largest(single[groups == group], top):
                name, meaning = self._meanings.describe(self._keys.item(entry))
                label = self._names[self._labels[entry]]
                rows.append([label, name, self._values.item(entry), ", ".join(meaning)])
        width = None if any(row[-1] for row in rows) else -1
        columns = ("label", "feature", "weight", "cluster's words")
        note = (
            "All were learnt. A feature stands once for a kind of mention, where it is strongest."
        )
        return Table("Strongest features", columns[:width], [row[:width] for row in rows], note)

    def _largest(self, entries: Ints, top: int) -> Ints:
        """The largest entry of each of the `top` strongest features."""
        sizes, enough = abs(self._values[entries]), _LABELS_OF_A_KIND * top
        if len(entries) > enough:  # sorts only those that can be shown
            entries = entries[sizes >= np.partition(sizes, -enough)[-enough]]
        entries = entries[np.argsort(-abs(self._values[entries]), kind="stable")]
        return entries[np.sort(np.unique(self._keys[entries], return_index=True)[1])[:top]]

    def vectors(self) -> Table:
        """One dimension of a vector means nothing, so each vector's weights are taken as one."""
        rows: list[list[Cell]] = []
        for slot in np.flatnonzero(self._dense).tolist():
            template, view = self._extractor.slots[slot]
            if view != 0 or not (own := self._slots == slot).any():
                continue
            dimensions = self._keys[own] - (slot << CODE_BITS)
            means = np.zeros((len(self._groups), dimensions.max() + 1))
            np.add.at(means, (self._group_of[self._labels[own]], dimensions), self._values[own])
            means /= np.bincount(self._group_of)[:, None]
            for group, weights in zip(self._groups, means - means.mean(axis=0), strict=True):
                length, words = float(np.linalg.norm(weights)), self._favoured(template, weights)
                rows.append([template, len(weights), group, length, ", ".join(words)])
        note = (
            "Length is that of a label's weights on the token's own vector, less all labels' mean."
        )
        columns = ("vector", "dimensions", "label", "length", "words that it favours")
        return Table("Weights of vectors", columns, rows, note)

    def _favoured(self, template: str, weights: Floats) -> list[str]:
        if not (space := self._meanings.space(template)):
            return []
        direction = np.zeros(space.matrix.shape[1])  # the last dimensions may have no weights
        direction[: len(weights)] = weights[: len(direction)]
        return self._meanings.along(space, direction)

    def fixed(self) -> Table:
        rows: list[list[Cell]] = []
        for key in np.unique(self._keys[self._fixed]).tolist():
            own = self._keys == key
            places = dict.fromkeys(self._names[label][0] for label in self._labels[own])
            labels = ", ".join(place if place == "O" else f"{place}-*" for place in places)
            rows.append([self._meanings.describe(key)[0], labels, self._values[own].item(0)])
        note = "Not learnt: the same in every model. They keep a document's mentions consistent."
        return Table("Fixed weights", ("feature", "labels", "weight"), rows, note)


def _transitions(model: Model, top: int) -> Table:
    steps, names = model.chain.transitions, model.coding.labels
    allowed = sorted(np.argwhere(np.isfinite(steps)).tolist(), key=lambda p: -steps[p[0], p[1]])
    ends = allowed[:top] + allowed[top:][-top:]
    rows: list[list[Cell]] = [[names[i], names[j], float(steps[i, j])] for i, j in ends]
    note = f"The most and least favoured of {len(allowed):,} that are allowed."
    return Table("Transitions", ("from", "to", "weight"), rows, note)


def weight_tables(model: Model, top: int) -> list[Table]:
    weights = _Weights(model)
    optional = [table for table in (weights.vectors(), weights.fixed()) if table.rows]
    return [weights.by_kind(), weights.strongest(top), *optional, _transitions(model, top)]
