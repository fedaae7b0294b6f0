"""A few words that give a reader the sense of a cluster or a vector."""

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.features.templates import subject_of
from seqcrf.model.contents import words_of
from seqcrf.model.tagger import Model
lazy from seqcrf.embedding import Vectors
lazy from seqcrf.features.clusters import Clusters

_COMMON_WORDS = 20_000  # rarer ones say little to a reader


def _space(clusters: Clusters, name: str) -> Vectors:
    """The vectors that a set of centres is named for, or else the last, as sequences use."""
    number = subject_of(name).removeprefix("words")
    return clusters.spaces[int(number) - 1 if number.isdigit() else -1]


def vocabulary(model: Model, clusters: Clusters, name: str) -> list[str]:
    """The words with vectors, the commonest first; if there are none, those with weights."""
    if clusters.spaces:
        return _space(clusters, name).words
    return words_of(model)


class Meanings:
    """The common words nearest to each of a model's centres."""

    def __init__(self, model: Model, words: int = 5) -> None:
        self._model, self._count = model, words
        self._spellings: dict[str, tuple[list[str], Ints]] = {}
        self._known: dict[tuple[str, str], list[str]] = {}

    def describe(self, key: int) -> tuple[str, list[str]]:
        """An attribute's name, and its meaning."""
        extractor, strings = self._model.scorer.extractor, self._model.weights.strings
        template, _, value = extractor.parts(key, strings)
        return extractor.name(key, strings), self.of(template, value)

    def of(self, template: str, value: str) -> list[str]:
        """For the parts of an attribute; empty unless it is a cluster."""
        clusters = self._model.knowledge.clusters
        if not clusters or template not in clusters.centres or not value.isdigit():
            return []
        if (template, value) not in self._known:
            self._known[template, value] = self._nearest(clusters, template, int(value))
        return self._known[template, value]

    def _nearest(self, clusters: Clusters, name: str, number: int) -> list[str]:
        if subject_of(name) == "spelling":  # any members will do: they look alike
            if name not in self._spellings:
                words = vocabulary(self._model, clusters, name)[:_COMMON_WORDS]
                self._spellings[name] = words, clusters.of_words(name, words)
            words, codes = self._spellings[name]
            return [words[row] for row in np.flatnonzero(codes == number)[: self._count]]
        space = _space(clusters, name)
        # A sequence's centre opens with its embedding half.
        return self.along(space, clusters.centres[name][number, : space.matrix.shape[1]])

    def space(self, template: str) -> Vectors | None:
        """The word vectors whose dimensions are this template's values, if they are."""
        clusters, number = self._model.knowledge.clusters, template.removeprefix("vector")
        return clusters.spaces[int(number) - 1] if clusters and number.isdigit() else None

    def near(self, template: str, word: str) -> list[str]:
        """The other words that are nearest to this one among those vectors."""
        if (template, word) not in self._known:
            space, found = self.space(template), []
            if space and (row := space.rows([word])[0]) >= 0:
                found = [w for w in self.along(space, space.matrix[row]) if w != space.words[row]]
            elif space and space.guesser:
                found = self.along(space, space.guesser([word])[0])
            self._known[template, word] = found
        return self._known[template, word]

    def along(self, space: Vectors, direction: Floats) -> list[str]:
        """The common words whose vectors, which have length 1, point most this way."""
        common = space.matrix[:_COMMON_WORDS]
        remoteness = -np.einsum("ij,j->i", common, direction)  # too small for BLAS
        count = min(self._count, len(remoteness))
        return [space.words[row] for row in np.argpartition(remoteness, range(count))[:count]]
