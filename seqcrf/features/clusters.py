"""Templates from unlabelled text (De Vine et al. 2015, 3.2): clusters of words, of spellings, of
bigrams and of sentences, and the word vectors themselves.

A set of centres is named for what it clusters and how many it asks for: "words1/256" holds 256
centres for the first set of vectors. Its template has the same name.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Self

import numpy as np

from seqcrf import holographic, kmeans
from seqcrf.base.archive import (
    Damage,
    Tree,
    checked,
    checked_parts,
    checked_value,
)
from seqcrf.base.arrays import Floats, Ints, owners_of
from seqcrf.base.progress import Bar
from seqcrf.embedding.vectors import Vectors
from seqcrf.features.batch import Batch, Words
from seqcrf.features.spaces import lookups, space_from_tree, space_to_tree
from seqcrf.features.templates import (
    Marks,
    Template,
    TokenTemplate,
    WordTemplate,
    as_number,
    subject_of,
)
from seqcrf.native.tables import KeyTable
from seqcrf.native.workers import Workers
from seqcrf.sequences import sequence_vectors
from seqcrf.text.normalise import normalise
lazy from seqcrf.features.privacy import Privacy

MOST_POINTS = 100_000  # that k-means is fitted on
LEXICAL_DIM = 100
_VECTOR_LENGTH = 2.0  # as attribute values: the longer, the less their weights are penalised
SIZES = (128, 256, 512, 1024)


def _lexical(words: list[str]) -> Floats:
    return holographic.encode(list(map(normalise, words)), LEXICAL_DIM)


class Clusters:
    def __init__(self, spaces: list[Vectors], centres: dict[str, Floats]) -> None:
        self.spaces, self.centres = spaces, centres
        self._finders = {name: kmeans.Centres(each) for name, each in centres.items()}
        self._of_words: dict[str, Callable[[list[str]], Floats]] = {"spelling": _lexical}
        self._of_words |= {f"words{n}": each for n, each in enumerate(lookups(spaces), 1)}
        self._known = {name: partial(_known, each) for name, each in self._of_words.items()}

    @classmethod
    def fit(
        cls,
        spaces: list[Vectors],
        names: Iterable[str],
        batch: Batch,
        seed: int,
        threads: int | None,
    ) -> Self:
        """Fit those of the named templates that need centres, on the training tokens."""
        blank = cls(spaces, {})
        names = [name for name in names if subject_of(name) in blank.subjects]
        points = {
            subject: blank._sample(subject, batch, seed) for subject in set(map(subject_of, names))
        }

        def one(name: str) -> Floats:
            own, count = points[subject_of(name)], int(name.partition("/")[2])
            return kmeans.fit(own, min(count, len(own)), seed=seed, threads=1).centres

        centres = {}
        with Workers(threads) as workers, Bar("Clustering", len(names)) as bar:
            for name, found in zip(names, workers.map(one, names), strict=True):
                centres[name] = found
                bar.update(len(centres))
        return cls(spaces, centres)

    def without_rare(self, batch: Batch, privacy: Privacy) -> dict[str, Floats]:
        """The centres whose members are in enough documents. Any other could be one rare word,
        pair or sentence of the corpus."""
        kept = {}
        for name, centres in self.centres.items():
            if subject_of(name) in self._of_words:
                members = self.of_words(name, batch.types.words)[batch.words]
            else:
                members = self.of_tokens(name, batch)
            common = privacy.common(members, len(centres))
            kept[name] = centres[common] if common.any() else np.zeros_like(centres[:1])
        return kept

    @property
    def subjects(self) -> list[str]:
        return [*self._of_words, *(["bigrams", "sentences"] if self.spaces else [])]

    def offers(self) -> list[str]:
        """The names of all templates that fitting could give."""
        return [*self.templates(), *(f"{each}/{size}" for each in self.subjects for size in SIZES)]

    def templates(self) -> dict[str, Template]:
        found: dict[str, Template] = {
            f"vector{number}": WordTemplate(
                partial(self._components, number), as_number, private=False
            )
            for number in range(1, len(self.spaces) + 1)
        }
        for name in self.centres:
            if subject_of(name) in self._of_words:
                found[name] = WordTemplate(partial(self._word_marks, name), as_number)
            else:
                found[name] = TokenTemplate(partial(self.of_tokens, name), private=True)
        return found

    def of_words(self, name: str, words: list[str]) -> Ints:
        """Each word's cluster, or -1 if it has no vector."""
        return np.asarray(self._word_marks(name, Words(words)).codes)

    def of_tokens(self, name: str, batch: Batch) -> Ints:
        """The cluster of each token's sentence, or of the bigram that it opens."""
        points, rows = batch.once(
            self._bigrams if subject_of(name) == "bigrams" else self._sentences
        )
        return np.append(self._finders[name].nearest(points), -1)[rows]

    def _word_marks(self, name: str, words: Words) -> Marks:
        known, points = words.once(self._known[subject_of(name)])
        codes = np.full(len(words.written), -1)
        codes[known] = self._finders[name].nearest(points)
        return Marks(codes)

    def _components(self, number: int, words: Words) -> Marks:
        known, points = words.once(self._known[f"words{number}"])
        return Marks(np.arange(points.shape[1]), known, points * np.float32(_VECTOR_LENGTH))

    def _sequences(self, batch: Batch, members: Ints, bounds: Ints) -> Floats:
        """Sequences take their meaning from the last set of vectors."""
        embedded = batch.types.column(self._of_words[f"words{len(self.spaces)}"])
        lexical = batch.types.column(_lexical)[: len(embedded)]  # another thread may add words
        return sequence_vectors(embedded, lexical, members, bounds)

    def _sentences(self, batch: Batch) -> tuple[Floats, Ints]:
        """The vectors, and each token's row among them."""
        bounds = batch.tokens.sentences
        return self._sequences(batch, batch.words, bounds), owners_of(bounds)

    def _bigrams(self, batch: Batch) -> tuple[Floats, Ints]:
        opens = np.ones(len(batch), bool)
        opens[batch.tokens.sentences[1:] - 1] = False
        (at,) = opens.nonzero()
        distinct = KeyTable(batch.words[at] << 32 | batch.words[at + 1])
        members = np.column_stack(np.divmod(distinct.keys, 1 << 32)).ravel()
        rows = np.full(len(batch), -1)
        rows[at] = distinct.numbers
        return self._sequences(batch, members, np.arange(0, len(members) + 1, 2)), rows

    def _sample(self, subject: str, batch: Batch, seed: int) -> Floats:
        if subject in self._of_words:
            words = list(dict.fromkeys(map(normalise, batch.types.words)))
            points = self._of_words[subject](words)
        else:
            points, _ = self._bigrams(batch) if subject == "bigrams" else self._sentences(batch)
        if not points.any():
            return np.zeros((1, points.shape[1]), np.float32)
        points = points[points.any(axis=1)]
        return points[np.random.default_rng(seed).permutation(len(points))[:MOST_POINTS]]

    def to_tree(self) -> Tree:
        return {"spaces": list(map(space_to_tree, self.spaces)), "centres": self.centres}

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        spaces = list(map(space_from_tree, checked_parts(tree["spaces"])))
        subjects = cls(spaces, {}).subjects
        if any(subject_of(name) not in subjects for name in checked_value(tree["centres"], dict)):
            raise Damage("it has centres of an unknown kind")
        centres = tree["centres"].items()
        return cls(
            spaces, {name: checked(each, np.float32, (None, None)) for name, each in centres}
        )


def _known(vectors_of: Callable[[list[str]], Floats], words: Words) -> tuple[Ints, Floats]:
    """Which words have a vector, and their vectors."""
    points = vectors_of(words.written)
    known = np.flatnonzero(points.any(axis=1))
    return known, points[known]
