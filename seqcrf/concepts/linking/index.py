"""The names of a terminology that are near some phrases, and how near.

A name with the same words, in any order, is found by a sum of the words' hashes. Other names are
found through an inverted index of words, in which each word of a phrase brings the words like it.
The index lists only a common word's shortest names, so its speed does not depend on their number.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from seqcrf.base.arrays import Bools, Floats, Ints, bounds_of, owners_of, ranges
from seqcrf.concepts.linking.phrases import IGNORED, LINKING_WORDS, Phrase
from seqcrf.concepts.linking.words import Thesaurus, best_in_rows, flags, hashes, is_marker, sums
from seqcrf.lexicons.names import Names
from seqcrf.native.tables import KeyTable, StringTable, packed

# How a phrase compares with a name, each from 0 to 1, and the values where they are the same.
LIKENESS = {
    "same words": 1,
    "same order": 1,
    "similarity": 1,
    "mention covered": 1,
    "mention covered by any name": 1,
    "name covered": 1,
    "name covered literally": 1,
    "last word covered": 1,
    "weightiest word unmatched in mention": 0,
    "weightiest word unmatched in name": 0,
    "number or negation unmatched in mention": 0,
    "number or negation unmatched in name": 0,
    "longest name that ends the mention": 0,
}
_NAMES_FOR_A_WORD, _NAMES_FOR_A_PHRASE, _MOST_HOMONYMS = 50, 8, 1000
_IMPLIED = 1.5  # times a word's chance to follow a matched one, is the weight that it loses
_SHARE_OF_BEST = 0.5  # of the best name's overlap, which another must reach

Usable = Callable[[Ints], Bools]  # whether each of some names may be found


class Near(NamedTuple):
    """Pairs of a phrase and a name."""

    phrase: Ints
    name: Ints
    likeness: Floats  # (pairs, LIKENESS)


class _Numbered(NamedTuple):
    distinct: list[str]
    types: Ints  # each word's place in `distinct`
    words: Ints  # and in the vocabulary
    bounds: Ints


def _in_order(words: Ints, bounds: Ints) -> Ints:
    """A hash of each run of words."""
    places = np.arange(len(words)) - bounds[:-1].repeat(np.diff(bounds))
    return sums(hashes(words + (places << 32)), bounds)


def _greatest(owners: Ints, values: Floats, count: int) -> Floats:
    found = np.zeros(count)
    np.maximum.at(found, owners, values)
    return found


def _are_heads(phrases: _Numbered, starts: Ints, owners: Ints) -> Bools:
    """Of the endings that start at these words, in order: whether each is its phrase's longest, and
    follows only modifiers, as in "dry cough" but not in "risk of stroke" or "non-Hodgkin"."""
    stops = np.array([each in LINKING_WORDS or bool(is_marker(each)) for each in phrases.distinct])
    before = np.append(0, stops[phrases.types].cumsum())
    longest = starts == starts[owners.searchsorted(owners)]
    return np.logical_and(longest, before[starts] == before[phrases.bounds[owners]])


class Index:
    def __init__(self, vocabulary: StringTable, names: Names) -> None:
        self.vocabulary, self.names = vocabulary, names
        self._hashes = hashes(np.arange(len(vocabulary) + 1)) * ~flags(vocabulary, IGNORED)
        bags = self._bags(names.words, names.bounds)
        self._order = bags.argsort()
        self._sorted = bags[self._order]

    def _bags(self, words: Ints, bounds: Ints) -> Ints:
        """A hash of each run's words in any order. Ignored words count where there is no other."""
        bags = sums(self._hashes[words], bounds)
        (empty,) = ((bags == 0) & (bounds[1:] > bounds[:-1])).nonzero()
        bags[empty] = hashes(words[bounds[empty]])
        return bags

    def _numbered(self, phrases: Sequence[Phrase]) -> _Numbered:
        flat = list(chain.from_iterable(phrases))
        places = {word: at for at, word in enumerate(dict.fromkeys(flat))}
        types = np.fromiter(map(places.__getitem__, flat), np.int64, len(flat))
        words = self.vocabulary.find(*packed(distinct := list(places)))[types]
        return _Numbered(distinct, types, words, bounds_of(list(map(len, phrases))))

    def words_of(self, names: Ints) -> tuple[Ints, Ints]:
        starts = self.names.bounds[names]
        lengths = self.names.bounds[names + 1] - starts
        return self.names.words[ranges(starts, lengths)], bounds_of(lengths)

    def _with_bags(self, bags: Ints, usable: Usable) -> tuple[Ints, Ints]:
        first = self._sorted.searchsorted(bags)
        counts = np.minimum(self._sorted.searchsorted(bags, "right") - first, _MOST_HOMONYMS)
        names = self._order[ranges(first, counts)]
        kept = usable(names)
        return np.arange(len(bags)).repeat(counts)[kept], names[kept]

    def same(self, phrases: Sequence[Phrase], usable: Usable) -> Near:
        """The names that have a phrase's own words."""
        _, _, words, bounds = self._numbered(phrases)
        phrase, name = self._with_bags(self._bags(words, bounds), usable)
        likeness = np.tile(np.array(list(LIKENESS.values()), float), (len(name), 1))
        likeness[:, 1] = _in_order(*self.words_of(name)) == _in_order(words, bounds)[phrase]
        return Near(phrase, name, likeness)

    @cached_property
    def _words(self) -> Thesaurus:
        return Thesaurus(self.vocabulary, self.names, self._hashes)

    @cached_property
    def _postings(self) -> csr_array:
        """words x names: each name as a vector of length 1. An acronym is near nothing."""
        names, weights = self.names, self._words.weights
        owner = names.entry.astype(np.int64) << 32 | names.group
        kinds = KeyTable(self._sorted + hashes(owner[self._order]))
        distinct = np.zeros(len(kinds.keys), np.int64)
        distinct[kinds.numbers] = self._order
        distinct = distinct[names.capitals[distinct] == 0]
        lengths = np.sqrt(np.maximum(sums((weights**2)[names.words], names.bounds), 1e-6))
        distinct = distinct[lengths[distinct].argsort(kind="stable")]
        words, bounds = self.words_of(distinct)
        holding = csr_array(
            (np.ones(len(words), bool), words, bounds), (len(distinct), len(weights))
        ).tocsc()
        counts = np.minimum(np.diff(holding.indptr), _NAMES_FOR_A_WORD) * (weights > 0)
        kept = distinct[holding.indices[ranges(holding.indptr[:-1], counts)]]
        values = weights.repeat(counts) / lengths[kept]
        return csr_array((values, kept, bounds_of(counts)), (len(weights), len(lengths)))

    def near(self, phrases: Sequence[Phrase], usable: Usable) -> Near:
        """The names that share most with each phrase, and those that end it."""
        numbered = distinct, types, words, bounds = self._numbered(phrases)
        alike = self._words.alike(distinct)
        asked = csr_array(
            (self._words.weights[words], types, bounds), (len(phrases), len(distinct))
        )
        overlap = asked @ alike @ self._postings
        best = np.maximum.reduceat(np.append(overlap.data, 0), overlap.indptr[:-1])
        least = _SHARE_OF_BEST * best.repeat(np.diff(overlap.indptr))
        phrase, name, _ = best_in_rows(overlap, _NAMES_FOR_A_PHRASE, least)
        owners, totals = owners_of(bounds), np.append(0, self._hashes[words].cumsum())
        starts, endings = self._with_bags(totals[bounds[1:]][owners] - totals[:-1], usable)
        starts, endings = (each[self.names.capitals[endings] == 0] for each in (starts, endings))
        ending = owners[starts] << 32 | endings
        pairs = KeyTable(np.concatenate([(phrase << 32 | name)[usable(name)], ending])).keys
        phrase, name = pairs >> 32, pairs & 0xFFFFFFFF
        likeness = self._compared(numbered, alike, phrase, name)
        heads = np.isin(pairs, ending[_are_heads(numbered, starts, owners[starts])])
        return Near(phrase, name, np.column_stack([likeness, heads]))

    def _compared(self, phrases: _Numbered, alike: csr_array, phrase: Ints, name: Ints) -> Floats:
        """Each word on either side is matched with the likest word on the other."""
        count, weights, lengths = len(name), self._words.weights, np.diff(phrases.bounds)[phrase]
        mine, my_pair = ranges(phrases.bounds[phrase], lengths), np.arange(count).repeat(lengths)
        theirs, their_bounds = self.words_of(name)
        their_pair, widths = owners_of(their_bounds), np.diff(their_bounds)[my_pair]
        row, column = np.arange(len(mine)).repeat(widths), ranges(their_bounds[my_pair], widths)
        known = KeyTable(owners_of(alike.indptr) << 32 | alike.indices)
        cells = np.append(alike.data, 0)[
            known.find(phrases.types[mine][row] << 32 | theirs[column])
        ]
        my_best = _greatest(row, cells, len(mine))
        their_best = _greatest(column, cells, len(theirs))
        in_concept = KeyTable(mine << 32 | self.names.entry[name][my_pair]).numbers
        my_weights, their_weights = weights[phrases.words[mine]], weights[theirs]
        implied = self._words.implied(theirs) * (their_best[:-1] == 1) * (np.diff(their_pair) == 0)
        their_weights[1:] *= 1 - np.minimum(_IMPLIED * implied, 1) * (1 - their_best[1:])
        my_markers = np.array([bool(is_marker(each)) for each in phrases.distinct])[
            phrases.types[mine]
        ]

        def mean(owners: Ints, weights: Floats, values: Floats) -> Floats:
            return np.bincount(owners, weights * values, count) / np.maximum(
                np.bincount(owners, weights, count), 1e-9
            )

        covered = mean(my_pair, my_weights, my_best)
        used = mean(their_pair, their_weights, their_best)
        same = self._bags(theirs, their_bounds) == self._bags(phrases.words, phrases.bounds)[phrase]
        columns = (
            same,
            np.zeros(count),
            (2 * covered * used / np.maximum(covered + used, 1e-9)) ** 3,
            covered,
            mean(my_pair, my_weights, _greatest(in_concept, my_best, len(mine))[in_concept]),
            used,
            mean(their_pair, their_weights, their_best == 1),
            my_best[lengths.cumsum() - 1],
            _greatest(my_pair, my_weights * (1 - my_best) ** 3, count),
            _greatest(their_pair, their_weights * (1 - their_best), count),
            _greatest(my_pair, my_markers * (1 - my_best), count),
            _greatest(their_pair, self._words.markers[theirs] * (1 - their_best), count),
        )
        return np.stack(columns, 1)
