"""Training and testing many systems on the same documents.

Weights, and the attributes that they belong to, are fitted anew for every split. What needs no
labels is computed once: vectors, lexicons, and cluster centres, which come from all of `corpus`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import Context
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from seqcrf.base import scheduling
from seqcrf.base.arrays import Bools, Floats
from seqcrf.base.checksums import checksum, code_checksum
from seqcrf.base.errors import InputError
from seqcrf.embedding import Vectors
from seqcrf.evaluation.cache import Cache
from seqcrf.evaluation.folds import deal
from seqcrf.evaluation.significance import REPEATS
from seqcrf.features.privacy import patients_of
from seqcrf.model.corpus import prepare
from seqcrf.model.fitting import Fitter, SharedCentres
from seqcrf.model.options import Options
from seqcrf.model.saving import to_tree
from seqcrf.model.sources import Sources
from seqcrf.text.document import Document
from seqcrf.text.scores import evaluate
from seqcrf.text.span import Span

_Found = list[list[tuple[int, int, str]]]  # for each document; no text, as it may go to disk
_Split = tuple[Bools, Bools]  # which documents are trained on, and which are tested


def _nothing() -> None:
    pass


@dataclass(frozen=True)
class System:
    name: str
    groups: tuple[str, ...]
    embedding: str | None = None  # a key of the experiment's `embeddings`


@dataclass
class Experiment:
    corpus: Sequence[Document]
    test: Sequence[Document]
    sources: Sources  # lexicons and the POS tagger
    embeddings: Mapping[str, list[Vectors]]
    cache: Cache
    options: Options = field(default_factory=Options)
    after_fit: Callable[[], object] = _nothing
    scheduler: str | None = None  # Dask's address; its workers then do the fits

    def __post_init__(self) -> None:
        self._pool = [*self.corpus, *self.test]
        self._in_corpus = np.arange(len(self._pool)) < len(self.corpus)
        self._centres: dict[str | None, SharedCentres] = {}
        self._clustered: set[System] = set()

    def held_out(self, system: System) -> list[Document]:
        """Predictions for `test`, from training on `corpus`."""
        return next(self._run(system, [(self._in_corpus, ~self._in_corpus)]))

    def cross_validated(self, system: System, folds: int) -> list[Document]:
        """Predictions for `corpus`, each from training on the other folds."""
        fold_of = np.pad(
            deal(self.corpus, folds, self.options.seed), (0, len(self.test)), constant_values=-1
        )
        splits = [(self._in_corpus & (fold_of != fold), fold_of == fold) for fold in range(folds)]
        by_fold = list(map(iter, self._run(system, splits)))
        return [next(by_fold[fold]) for fold in fold_of[self._in_corpus]]

    def five_by_two(self, system: System) -> Floats:
        """F1 (repeats, 2) on halves of `corpus` and `test`, pooled as in De Vine et al."""
        halves = [
            deal(self._pool, 2, (self.options.seed, repeat + 1)) == half
            for repeat, half in np.ndindex(REPEATS, 2)
        ]
        predicted = self._run(system, [(~tested, tested) for tested in halves])
        scores = map(evaluate, map(self._some, halves), predicted)
        return np.reshape([each.f1 for each in scores], (REPEATS, 2))

    def _some(self, chosen: Bools) -> list[Document]:
        return [self._pool[number] for number in np.flatnonzero(chosen)]

    def _run(self, system: System, splits: list[_Split]) -> Iterator[list[Document]]:
        """Predictions for the tested side of each split."""
        keys = [checksum(self._checksums[system.embedding], system.groups, *s) for s in splits]
        found = list(map(self.cache.get, keys))
        waiting = [number for number, each in enumerate(found) if each is None]
        for _ in range(len(splits) - len(waiting)):
            self.after_fit()
        for at, result in self._fits(system, [splits[number] for number in waiting]):
            found[waiting[at]] = result
            self.cache.put(keys[waiting[at]], result)
            self.after_fit()
        for (_, tested), spans in zip(splits, found, strict=True):
            yield [
                replace(each, spans=[Span(a, b, label, each.text[a:b]) for a, b, label in own])
                for each, own in zip(self._some(tested), spans, strict=True)
            ]

    def _fits(self, system: System, splits: list[_Split]) -> Iterator[tuple[int, _Found]]:
        partial_corpus = any((trained != self._in_corpus).any() for trained, _ in splits)
        if partial_corpus and system not in self._clustered:
            Context().run(self._fitter, system, self._in_corpus)  # for its centres
            self._clustered.add(system)
        predict = partial(self._portable(system)._predict, system)
        return scheduling.run(predict, splits, self.scheduler)

    def _portable(self, system: System) -> Experiment:
        """All that a worker needs for this system's fits. It shares the centres."""
        needed = {name: each for name, each in self.embeddings.items() if name == system.embedding}
        options = replace(
            self.options, threads=self.options.threads or (1 if self.scheduler else None)
        )
        portable = replace(
            self, embeddings=needed, cache=Cache(None), options=options, after_fit=_nothing
        )
        portable._centres = self._centres
        return portable

    def _predict(self, system: System, split: _Split) -> _Found:
        trained, tested = split
        # In a new context a fit draws no progress bar over the experiment's.
        fitter = Context().run(self._fitter, system, trained)
        model = Context().run(fitter.fit, self.options.penalty(fitter.usual_penalty))
        tagged = model.tag_many(self._some(tested), self.options.threads)
        return [[(span.start, span.end, span.label) for span in each.spans] for each in tagged]

    def _fitter(self, system: System, trained: Bools) -> Fitter:
        documents = self._some(trained)
        if not any(document.spans for document in documents):
            raise InputError("a split leaves no mention to train on; label more documents")
        spaces = self.embeddings[system.embedding] if system.embedding else []
        sources, centres = replace(self.sources, spaces=spaces), self._centres
        given = (list(system.groups), sources, self.options)
        corpus = prepare(documents, nested=self.options.nested)
        return Fitter(corpus, *given, centres.setdefault(system.embedding, {}))

    @cached_property
    def _checksums(self) -> dict[str | None, str]:
        """For each embedding, of all that a run depends on besides its groups and its split."""
        pos, vocabulary = self.sources.pos, self.sources.vocabulary
        shared = checksum(
            [code_checksum(), asdict(replace(self.options, threads=None))],
            vocabulary and sorted(vocabulary.folded),
            [
                (d.text, d.sentences, d.per_token, [(s.start, s.end, s.label) for s in d.spans])
                for d in self._pool
            ],
            len(self.corpus),
            patients_of(self.corpus),
            [lexicon.to_tree() for lexicon in self.sources.lexicons],
            pos and to_tree(pos),
            self.sources.language_model and self.sources.language_model.to_tree(),
        )
        return {
            name: checksum(shared, [(space.words, space.matrix) for space in spaces])
            for name, spaces in [(None, []), *self.embeddings.items()]
        }
