"""What a model's clusters hold, as in tables 1 and 2 of De Vine et al. (2015)."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from seqcrf.arrays import Ints
from seqcrf.errors import InputError
from seqcrf.model.tagger import Model
from seqcrf.text.document import Document
from seqcrf.text.normalise import normalise

if TYPE_CHECKING:
    from seqcrf.embedding import Vectors
    from seqcrf.features.clusters import Clusters

_OF_SEQUENCES = ("bigrams", "sentences")
_COMMON_WORDS = 20_000  # rarer ones say little to a reader
_DOCUMENTS_AT_ONCE = 200


@dataclass(frozen=True)
class Cluster:
    name: str  # of its set of centres, as "words1/256"
    number: int
    members: list[str]  # distinct, the commonest first

    def holds(self, word: str) -> bool:
        """Whether a member is this word, or has it among its own, in any case."""
        whole = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)", re.IGNORECASE)
        return normalise(word) in self.members or any(map(whole.search, self.members))


def list_clusters(
    model: Model, documents: Iterable[Document] | None = None, names: Iterable[str] = ()
) -> list[Cluster]:
    """Each cluster that has members, in the sets named or else in the largest set of each kind.

    Members are the words, bigrams or sentences of `documents`. A model holds no sentences, so
    without documents only words are listed, from its own vocabulary.
    """
    clusters = model.knowledge.clusters
    if not clusters or not clusters.centres:
        raise InputError("this model has no clusters; train one with --text or --vectors")
    chosen = _chosen(list(clusters.centres), list(names), documents is not None)
    members: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
    listed = list(documents or ())
    for at in range(0, len(listed), _DOCUMENTS_AT_ONCE):
        part = listed[at : at + _DOCUMENTS_AT_ONCE]
        for name, texts, codes in _met(model, clusters, chosen, part):
            for text, code in zip(texts, codes.tolist(), strict=True):
                members[name, code][text] += 1
    for name in chosen if documents is None else ():
        words = _vocabulary(model, clusters, name)
        for word, code in zip(words, clusters.of_words(name, words).tolist(), strict=True):
            members[name, code][word] = 1
    return [
        Cluster(name, number, [text for text, _ in counts.most_common()])
        for (name, number), counts in sorted(members.items())
        if number >= 0
    ]


def _subject(name: str) -> str:
    return name.partition("/")[0]


def _chosen(held: list[str], names: list[str], has_text: bool) -> list[str]:
    for name in names:
        if name not in held:
            raise InputError(f"the model has no clusters {name!r}; choose from {', '.join(held)}")
    by_size = sorted(held, key=lambda name: int(name.partition("/")[2]))
    wanted = list(dict.fromkeys(names) or {_subject(name): name for name in by_size}.values())
    possible = [name for name in wanted if has_text or _subject(name) not in _OF_SEQUENCES]
    if not possible or (names and possible != wanted):
        raise InputError("a model holds no sentences or bigrams; give some text to sort into them")
    return possible


def _met(
    model: Model, clusters: "Clusters", names: list[str], documents: Sequence[Document]
) -> Iterable[tuple[str, list[str], Ints]]:
    """For each set of centres, the things in these documents that it sorts, and their clusters."""
    batch, _ = model.scored(documents)
    tokens = batch.tokens
    words, starts, ends = tokens.words(), tokens.starts.tolist(), tokens.ends.tolist()
    for name in names if words else ():
        if _subject(name) == "sentences":
            bounds = pairwise(tokens.sentences.tolist())
            texts = [tokens.text[starts[first] : ends[last - 1]] for first, last in bounds]
            yield name, texts, clusters.of_tokens(name, batch)[tokens.sentences[:-1]]
        elif _subject(name) == "bigrams":
            texts = list(map(" ".join, pairwise(map(normalise, words))))
            yield name, texts, clusters.of_tokens(name, batch)[:-1]
        else:
            distinct, places = np.unique(np.array(words, object), return_inverse=True)
            codes = clusters.of_words(name, distinct.tolist())
            yield name, list(map(normalise, words)), codes[places]


def _space(clusters: "Clusters", name: str) -> "Vectors":
    """The vectors that a set of centres is named for, or else the last, as sequences use."""
    number = _subject(name).removeprefix("words")
    return clusters.spaces[int(number) - 1 if number.isdigit() else -1]


def _vocabulary(model: Model, clusters: "Clusters", name: str) -> list[str]:
    """The words with vectors, the commonest first; if there are none, those with weights."""
    if clusters.spaces:
        return _space(clusters, name).words
    extractor, weights = model.scorer.extractor, model.weights
    parts = (extractor.parts(key, weights.strings) for key in weights.keys.tolist())
    return sorted({value for template, _, value in parts if template == "word"})


class Meanings:
    """The common words nearest to each of a model's centres."""

    def __init__(self, model: Model, words: int = 5) -> None:
        self._model, self._count = model, words
        self._spellings: dict[str, tuple[list[str], Ints]] = {}
        self._known: dict[tuple[str, str], list[str]] = {}

    def of(self, template: str, value: str) -> list[str]:
        """For the parts of an attribute; empty unless it is a cluster."""
        clusters = self._model.knowledge.clusters
        if not clusters or template not in clusters.centres or not value.isdigit():
            return []
        if (template, value) not in self._known:
            self._known[template, value] = self._nearest(clusters, template, int(value))
        return self._known[template, value]

    def _nearest(self, clusters: "Clusters", name: str, number: int) -> list[str]:
        if _subject(name) == "spelling":  # any members will do: they look alike
            if name not in self._spellings:
                words = _vocabulary(self._model, clusters, name)[:_COMMON_WORDS]
                self._spellings[name] = words, clusters.of_words(name, words)
            words, codes = self._spellings[name]
            return [words[row] for row in np.flatnonzero(codes == number)[: self._count]]
        space = _space(clusters, name)
        words, matrix = space.words, space.matrix
        # Vectors have length 1, and a sequence's centre opens with its embedding half.
        centre = clusters.centres[name][number, : matrix.shape[1]]
        remoteness = -np.einsum("ij,j->i", matrix[:_COMMON_WORDS], centre)  # too small for BLAS
        count = min(self._count, len(remoteness))
        return [words[row] for row in np.argpartition(remoteness, range(count))[:count]]
