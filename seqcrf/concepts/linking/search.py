"""The concepts of a terminology that some phrases may name, with their features and scores."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Bools, Floats, Ints
from seqcrf.concepts.linking.index import LIKENESS, Near
from seqcrf.concepts.linking.phrases import Phrase, conjuncts, rewordings, without_determiners
from seqcrf.concepts.linking.ranking import FEATURES, Candidate, by_score
from seqcrf.concepts.linking.terminology import Terminology
from seqcrf.lexicons.source import EXACT, MAIN

MOST_CANDIDATES = 8
_SHORTEST_FOR_NEAR = 5  # characters; a shorter phrase must be a name
_HOPELESS = -5.0  # a score, below which only a phrase's best candidate is kept


class Found(NamedTuple):
    phrase: Phrase  # as it was looked up
    candidates: list[Candidate]  # the best first


class Search:
    """Candidates from some groups of a terminology. `counts` stand in for its memory's own, so that
    learning can hold out a part of the corpus."""

    def __init__(
        self,
        terminology: Terminology,
        groups: Sequence[int],
        counts: tuple[Ints, Ints] | None = None,
    ) -> None:
        self._terminology, self._index = terminology, terminology.index
        self._mentions, self._concepts = counts or terminology.counts
        self._groups = np.isin(np.arange(len(terminology.lexicon.groups) + 1), groups)
        self._least = -np.inf if counts else _HOPELESS
        self._own_names = len(terminology.lexicon.names.entry)

    def _documents(self, names: Ints) -> Ints:
        return self._mentions[np.maximum(names - self._own_names + 1, 0)]

    def _usable(self, names: Ints) -> Bools:
        return self._groups[self._index.names.group[names]] | (self._documents(names) > 0)

    def _are_names(self, phrases: Sequence[Phrase]) -> set[Phrase]:
        return set(
            map(phrases.__getitem__, self._index.same(phrases, self._usable).phrase.tolist())
        )

    def __call__(self, phrases: Sequence[Phrase]) -> list[Found]:
        names = self._are_names(phrases)
        words = self._terminology.words
        others = {each: rewordings(each, words) for each in phrases if each not in names}
        names |= self._are_names(list(chain.from_iterable(others.values())))
        reworded = {
            phrase: next(filter(names.__contains__, own), without_determiners(phrase))
            for phrase, own in others.items()
        }
        parts = {each: conjuncts(each) for each in reworded.values() if each not in names}
        phrases = [reworded.get(each, each) for each in phrases]
        readings = [reading for own in parts.values() for part in own for reading in part]
        ranked = self._ranked(list(dict.fromkeys([*phrases, *readings])))
        whole = {
            phrase: sorted(
                ranked[phrase] + self._coordinated(own, ranked, ranked[phrase]), key=by_score
            )
            for phrase, own in parts.items()
            if own
        }
        return [Found(each, whole.get(each) or ranked[each]) for each in phrases]

    def _coordinated(
        self,
        parts: list[list[Phrase]],
        ranked: dict[Phrase, list[Candidate]],
        rivals: list[Candidate],
    ) -> list[Candidate]:
        """One candidate that joins each part's best, with the features of the weakest."""
        best = [
            [ranked[each][0] for each in part if ranked[each] and len("".join(each)) > 3]
            for part in parts
        ]
        if not all(best):
            return []
        chosen = [min(each, key=by_score) for each in best]
        concept = tuple(dict.fromkeys(entry for each in chosen for entry in each.concept))
        if len(concept) < 2 or concept in (each.concept for each in rivals):
            return []
        changes = {"parts of a coordination": 1.0, "same words": 0.0}
        return [
            max(chosen, key=by_score)
            ._replace(concept=concept)
            .having(changes, self._terminology.weights)
        ]

    def _ranked(self, phrases: list[Phrase]) -> dict[Phrase, list[Candidate]]:
        near = self._index.same(phrases, self._usable)
        named = set(near.phrase.tolist())
        loose = [
            at
            for at, each in enumerate(phrases)
            if at not in named and len("".join(each)) >= _SHORTEST_FOR_NEAR
        ]
        if loose:
            more = self._index.near([phrases[at] for at in loose], self._usable)
            more = more._replace(phrase=np.array(loose)[more.phrase])
            near = Near._make(map(np.concatenate, zip(near, more, strict=True)))
        phrase, name, features = self._by_concept(near)
        scores = features @ self._terminology.weights
        order = np.lexsort((-scores, phrase))
        rank = np.arange(len(order)) - phrase[order].searchsorted(phrase[order])
        order = order[(rank == 0) | ((rank < MOST_CANDIDATES) & (scores[order] > self._least))]
        joined = self._terminology.joined
        concepts = [
            joined.get(each) or (each,) for each in self._index.names.entry[name[order]].tolist()
        ]
        found = list(
            map(Candidate, scores[order].tolist(), concepts, name[order].tolist(), features[order])
        )
        cuts = phrase[order].searchsorted(np.arange(len(phrases) + 1)).tolist()
        return dict(zip(phrases, map(found.__getitem__, map(slice, cuts, cuts[1:])), strict=True))

    def _by_concept(self, near: Near) -> tuple[Ints, Ints, Floats]:
        """For each pair of a phrase and a concept: the phrase, the best name, and the features."""
        entry, scope = self._index.names.entry[near.name], self._index.names.scope[near.name]
        same, ordered, similarity = near.likeness.T[:3]
        pairs = near.phrase << 32 | entry
        order = np.lexsort((near.name, -(similarity + same + 0.1 * ordered + 0.01 * scope), pairs))
        (firsts,) = (np.diff(pairs[order], prepend=-1) != 0).nonzero()
        best = order[firsts]
        features = np.zeros((len(best), len(FEATURES)))
        features[:, : len(LIKENESS)] = near.likeness[best]
        if len(best):
            mention = np.maximum.reduceat((self._documents(near.name) * same)[order], firsts)
            concept = self._concepts[entry[best]]
            for name, values in {
                "any concept": 1,
                "main name": np.maximum.reduceat(((scope == MAIN) * same)[order], firsts),
                "narrow, broad or related synonym": scope[best] < EXACT,
                "log of its names": self._terminology.sizes[entry[best]],
                "this mention in training": mention > 0,
                "log of this mention's documents": np.log1p(mention),
                "concept in training": concept > 0,
                "log of the concept's documents": np.log1p(concept),
            }.items():
                features[:, FEATURES[name]] = values
        return near.phrase[best], near.name[best], features
