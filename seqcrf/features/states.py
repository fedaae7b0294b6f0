"""A pretrained language model's two states at each token, as real-valued attributes.

    attribute j = (h[j] - mean[j]) * scale[j],  for the forward state and then the backward one

The mean and the scale come from the unlabelled text, so no labelled corpus changes them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Self

import numpy as np

from seqcrf.base.archive import Damage, Tree, checked, checked_parts, checked_strings
from seqcrf.base.arrays import Floats, Ints, owners_of, round_up
from seqcrf.embedding.vectors import Vectors
from seqcrf.features.batch import Batch
from seqcrf.features.spaces import lookups
from seqcrf.features.templates import DenseTemplate
from seqcrf.language_model.network import Network, states
from seqcrf.language_model.settings import MOST_UNITS
from seqcrf.language_model.softmax import log_chances
from seqcrf.native.product import STRIDE, Multiplier, zeros
lazy from seqcrf.features.privacy import Vocabulary

SETS = 3  # of vectors, which side by side are a word's input
LENGTH = 4.2  # of a token's attributes, as a rule: the longer, the less their weights are penalised
LONGEST = 256  # tokens; in a longer sentence, reading starts afresh after so many
_AT_ONCE = 1 << 15  # tokens
_MOST_CLASSES, _LARGEST = 1 << 14, 1e6


@dataclass(frozen=True, eq=False)
class LanguageModel:
    networks: list[Network]  # the forward one and the backward one
    means: Floats  # (2, units)
    scales: Floats  # (2, units)
    above: Ints  # the tree of the classes that they predict
    shares: Floats  # of the text, by class
    names: list[str] = field(repr=False)  # each class's commonest word, or ""

    def within(self, vocabulary: Vocabulary | None) -> Self:
        allowed = vocabulary.allows(self.names) if vocabulary else [True] * len(self.names)
        return replace(self, names=np.where(allowed, self.names, "").tolist())

    def over(self, spaces: list[Vectors]) -> States:
        return States(self, spaces[:SETS])

    def to_tree(self) -> Tree:
        return vars(self) | {"networks": [each._asdict() for each in self.networks]}

    @classmethod
    def from_tree(cls, tree: Tree, spaces: list[Vectors]) -> Self:
        names, parts = checked_strings(tree["names"]), checked_parts(tree["networks"])
        if len(parts) != 2 or len(spaces) < SETS or not 2 <= len(names) <= _MOST_CLASSES:
            raise Damage("its language model is incomplete")
        units, feedback = checked(parts[0]["projection"], np.float32, (None, None)).shape
        width, nodes = (
            checked(parts[0]["mixing"], np.float32, (None, None)).shape[1],
            len(names) - 1,
        )
        if any(size % STRIDE or not 0 < size <= MOST_UNITS for size in (units, feedback, width)):
            raise Damage("its language model has a wrong size")
        shapes = {
            "mixing": (sum(each.matrix.shape[1] for each in spaces[:SETS]), width),
            "entry": (width, 3 * units),
            "bias": (3 * units,),
            "projection": (units, feedback),
            "recurrence": (feedback, 3 * units),
            "nodes": (nodes, units),
            "node_biases": (nodes,),
        }

        def numbers(array: Floats, shape: tuple[int, ...]) -> Floats:
            return checked(array, np.float32, shape, -_LARGEST, _LARGEST)

        networks = [Network(**{n: numbers(p[n], s) for n, s in shapes.items()}) for p in parts]
        means, scales = (numbers(tree[name], (2, units)) for name in ("means", "scales"))
        above = checked(tree["above"], np.int64, (2 * nodes + 1,), -1, 2 * nodes - 1)
        shares = checked(tree["shares"], np.float64, (len(names),), 1e-30, 1)
        return cls(networks, means, scales, above, shares, names)


def standardising(networks: list[Network], vectors: Floats, windows: Ints) -> tuple[Floats, Floats]:
    """The means and scales that suit these rows of word numbers."""
    numbers, tokens = np.unique(windows.ravel(), return_inverse=True)
    bounds, sums = (
        np.arange(len(windows) + 1) * windows.shape[1],
        np.zeros((2, 2, networks[0].units)),
    )
    for backward, network in enumerate(networks):
        x = Multiplier()(vectors[numbers], network.mixing)
        for _, h in states(network, x, tokens, bounds, bool(backward)):
            sums[:, backward] += h.sum(axis=0), (h * h).sum(axis=0)
    means, squares = sums / windows.size
    spreads = np.sqrt(np.maximum(squares - means**2, 1e-4))  # a dead unit must not be magnified
    return means.astype(np.float32), (LENGTH / np.sqrt(means.size) / spreads).astype(np.float32)


class States:
    def __init__(self, model: LanguageModel, spaces: list[Vectors]) -> None:
        self._model, self._lookups = model, lookups(spaces)
        self._mixing = np.hstack([each.mixing for each in model.networks])

    def template(self) -> DenseTemplate:
        return DenseTemplate(
            self._model.means.size, self.read, self.weighted, self._mixing[0].nbytes
        )

    def read(self, batch: Batch) -> Floats:
        model, found = self._model, zeros(len(batch), *self._model.means.shape)
        for side, places, h in self._states(batch):
            found[places, side] = (h - model.means[side]) * model.scales[side]
        return found.reshape(len(batch), model.means.size)

    def weighted(self, weights: Floats) -> Callable[[Batch], Floats]:
        model, labels = self._model, weights.shape[1]
        scaled = weights.reshape(2, -1, labels) * model.scales[:, :, None]
        offset = -np.einsum("su,sul->l", model.means, scaled)
        padded = zeros(*model.means.shape, round_up(labels, STRIDE))
        padded[:, :, :labels] = scaled

        def scores(batch: Batch) -> Floats:
            by_side, times = zeros(2, len(batch), labels), Multiplier()
            for side, places, h in self._states(batch):
                by_side[side, places] = times(h, padded[side])[:, :labels]
            return offset + by_side[0] + by_side[1]

        return scores

    def expected(self, batch: Batch, token: int, count: int) -> list[str]:
        """Words that the token's two sides lead the networks to expect in its place."""
        model, bounds = self._model, _stretches(batch.tokens.sentences)
        first, last = bounds[bounds.searchsorted(token, "right") + np.array([-1, 0])]
        prior = np.log(model.shares)
        belief = prior.copy()
        for side, own in enumerate([batch.words[first:token], batch.words[token + 1 : last]]):
            if len(own):
                *_, (_, h) = self._one_way(batch, side, own, np.array([0, len(own)]))
                network = model.networks[side]
                belief += log_chances(model.above, network.nodes, network.node_biases, h[0]) - prior
        return list(filter(None, map(model.names.__getitem__, (-belief).argsort())))[:count]

    def _states(self, batch: Batch) -> Iterator[tuple[int, Ints, Floats]]:
        """A side, some tokens, and their states, again and again."""
        bounds = _stretches(batch.tokens.sentences)
        cuts = np.unique(bounds.searchsorted([*range(0, len(batch), _AT_ONCE), len(batch)]))
        for first, last in pairwise(cuts.tolist()):
            words, own = batch.words[bounds[first] : bounds[last]], bounds[first : last + 1]
            for side in 0, 1:
                for places, h in self._one_way(batch, side, words, own - own[0]):
                    yield side, places + own[0], h

    def _one_way(
        self, batch: Batch, side: int, words: Ints, bounds: Ints
    ) -> Iterator[tuple[Ints, Floats]]:
        distinct, tokens = np.unique(words, return_inverse=True)
        x = batch.types.column(self._mixed)[distinct, side]
        return states(self._model.networks[side], x, tokens, bounds, bool(side))

    def _mixed(self, words: list[str]) -> Floats:
        """(words, 2, width): x for each network."""
        x = Multiplier()(np.hstack([each(words) for each in self._lookups]), self._mixing)
        return x.reshape(len(words), 2, self._mixing.shape[1] // 2)


def _stretches(sentences: Ints) -> Ints:
    """The sentences' bounds, with the long ones cut."""
    if np.diff(sentences).max(initial=0) <= LONGEST:
        return sentences
    places = np.arange(sentences[-1]) - sentences[owners_of(sentences)]
    return np.append(np.flatnonzero(places % LONGEST == 0), sentences[-1])
