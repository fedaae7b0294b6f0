"""How much each word of a terminology matters, and which other words can stand for it.

Both are learnt from the terminology's own synonyms. Where two names of a concept differ in one
word ("kidney failure", "renal failure"), the words are substitutes. Where one name is another with
a word left out ("Down syndrome", "Down"), that word matters less. So does a word that usually
follows the one before it ("diabetes mellitus").
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from seqcrf.base.arrays import Bools, Floats, Ints, bounds_of, owners_of, ranges
from seqcrf.concepts.linking.phrases import DETERMINERS, QUALIFIERS
from seqcrf.lexicons.names import Names
from seqcrf.native.tables import MISSING, KeyTable, Slices, StringTable, packed
from seqcrf.text.stemmer import stem

# A word that tells one concept from its siblings: type 2, hepatitis B, non-Hodgkin.
is_marker = re.compile(r"\d+|[a-z]|[ivx]{2,4}|non|not|no|without|anti|pre|post|pseudo|\+").fullmatch

# The likeness of two words, from 0 to 1.
_SAME_STEM, _MOST_BY_SPELLING, _LEAST_BY_SPELLING, _LEAST_AS_SUBSTITUTE = 0.92, 0.9, 0.5, 0.4
_SPELLINGS, _SUBSTITUTES = 4, 6  # kept for each word
_OPTIONAL, _QUALIFIER = 0.7, 0.3  # the share of its weight that such a word loses, and keeps
_SMOOTHING = 2  # concepts
_MOST_RIVALS = 12  # words in one place of a concept's names; more are a list, and not synonyms
_MOST_SAMPLED = 1_000_000  # words of names, from which substitutes are learnt

_stem = lru_cache(1 << 16)(stem)

Triples = tuple[Ints, Ints, Floats]  # rows, columns and values


def hashes(numbers: Ints) -> Ints:
    """Such that sums of them seldom collide."""
    mixed = (numbers.astype(np.int64) + 1) * 0x2545F4914F6CDD1D
    return (mixed ^ (mixed >> 29)) * 0x5851F42D4C957F2D


def sums(values: Ints, bounds: Ints) -> Ints:
    totals = np.zeros(len(values) + 1, values.dtype)
    values.cumsum(out=totals[1:])
    return totals[bounds[1:]] - totals[bounds[:-1]]


def flags(vocabulary: StringTable, words: Iterable[str]) -> Bools:
    """For each word of the vocabulary, and last for any other, whether it is one of these."""
    found = np.zeros(len(vocabulary) + 1, bool)
    found[vocabulary.find(*packed(list(words)))] = True
    found[MISSING] = False
    return found


def best_in_rows(matrix: csr_array, most: int, least: Floats | float) -> Triples:
    """Each row's `most` greatest values among those that reach `least`, which is above 0."""
    (kept,) = (matrix.data >= least).nonzero()
    rows, values = matrix.indptr.searchsorted(kept, "right") - 1, matrix.data[kept]
    order = (rows - values / (2.0 * values.max(initial=1))).argsort(kind="stable")
    order = order[np.arange(len(rows)) - rows.searchsorted(rows) < most]
    return rows[order], matrix.indices[kept[order]].astype(np.int64), values[order]


def _trigrams(words: Slices) -> tuple[Ints, Floats, Ints]:
    """Each word's character trigrams as a vector of length 1: keys, values and bounds. A key holds
    the word's first letter too, which keeps "renal" from "adrenal" and the index's lists short."""
    characters, starts, ends = words
    lengths, bounds = ends - starts, bounds_of(ends - starts)
    middle = characters[ranges(starts, lengths)].astype(np.int64) & 0xFFFF
    before, after = np.roll(middle, 1), np.roll(middle, -1)
    before[bounds[:-1]] = after[bounds[1:] - 1] = 0
    first = middle[bounds[:-1]].repeat(lengths)
    values = (lengths**-0.5).astype(np.float32).repeat(lengths)
    return first << 48 | before << 32 | middle << 16 | after, values, bounds


def _concepts_with(items: Ints, entries: Ints, count: int) -> Ints:
    """For each of so many items, the number of entries that it is paired with."""
    return np.bincount(KeyTable(items.astype(np.int64) << 32 | entries).keys >> 32, None, count)


def _successors(names: Names, size: int) -> tuple[KeyTable, Floats]:
    """Pairs of words as first << 32 | second. For each, and last for any other, the share of the
    concepts with the first in which the second follows it."""
    owners, words = owners_of(names.bounds), names.words.astype(np.int64)
    entry, (at,) = names.entry[owners], (owners[1:] == owners[:-1]).nonzero()
    pairs = KeyTable(words[at] << 32 | words[at + 1])
    together = _concepts_with(pairs.numbers, entry[at], len(pairs.keys))
    seen = _concepts_with(words, entry, size)[pairs.keys >> 32]
    return pairs, np.append((together - 1) / (seen + _SMOOTHING), 0)


def _variation(names: Names, word_hashes: Ints) -> tuple[Floats, csr_array]:
    """How often each word can be left out, and words x the words that can stand for them."""
    size, own, owners = len(word_hashes), word_hashes[names.words], owners_of(names.bounds)
    whole = sums(own, names.bounds) + hashes(-2 - names.entry)
    words, owners, own = (each[own != 0] for each in (names.words, owners, own))
    entry, rest = names.entry[owners].astype(np.int64), whole[owners] - own

    seen, droppable = _concepts_with(words, entry, size), KeyTable(whole).find(rest) != MISSING
    optional = _concepts_with(words[droppable], entry[droppable], size) / (seen + _SMOOTHING)

    # A gap is a name of a concept with one word taken out. The words that fill it are substitutes.
    gaps = KeyTable(rest)
    fillers = csr_array((np.ones(len(words), bool), (gaps.numbers, words)), (len(gaps.keys), size))
    concepts, sizes = np.zeros(len(gaps.keys), np.int64), np.diff(fillers.indptr)
    concepts[gaps.numbers] = entry
    gap = owners_of(fillers.indptr)
    counts = sizes[gap] * ((sizes[gap] > 1) & (sizes[gap] <= _MOST_RIVALS))
    others = fillers.indices[ranges(fillers.indptr[gap], counts)]
    pairs = KeyTable(fillers.indices.repeat(counts).astype(np.int64) * size + others)
    together = _concepts_with(pairs.numbers, concepts[gap].repeat(counts), len(pairs.keys))
    one, other = np.divmod(pairs.keys, size)
    rate = together / (np.sqrt(seen[one] * np.minimum(seen[one], seen[other])) + _SMOOTHING)
    found = csr_array((0.9 * rate**0.3 * (one != other), (one, other)), (size, size))
    rows, columns, values = best_in_rows(found, _SUBSTITUTES, _LEAST_AS_SUBSTITUTE)
    return optional, csr_array((values, (rows, columns)), (size, size))


class Thesaurus:
    """Arrays have a place for each word of the vocabulary, and last one for any other word."""

    def __init__(self, vocabulary: StringTable, names: Names, word_hashes: Ints) -> None:
        self._vocabulary, size = vocabulary, len(word_hashes)
        places = names.words, names.entry.repeat(np.diff(names.bounds))
        shape = size, names.entry.max(initial=0) + 1
        concepts = np.diff(csr_array((np.ones(len(names.words), bool), places), shape).indptr)
        step = len(names.words) // _MOST_SAMPLED + 1
        sample = names.where((names.entry % step == 0) & (names.capitals == 0))
        optional, self._substitutes = _variation(sample, word_hashes)
        self._pairs, self._follows = _successors(sample, size)
        weights = np.log((shape[1] + 10) / (concepts + 1)) * (1 - _OPTIONAL * optional)
        weights[flags(vocabulary, QUALIFIERS)] *= _QUALIFIER
        self.weights = weights * (word_hashes != 0) / weights[MISSING]

        self._strings = vocabulary.strings()
        used = [self._strings[each] for each in concepts.nonzero()[0].tolist()]
        # A mention may add "left" or "mild" to a name, but a name may not add them to a mention.
        self.markers = flags(vocabulary, [*filter(is_marker, used), *QUALIFIERS - DETERMINERS])
        spelt = packed([word for word in used if len(word) > 3 and word.isalpha()])
        keys, values, bounds = _trigrams(spelt)
        self._trigrams = KeyTable(keys)
        places = self._trigrams.numbers, vocabulary.find(*spelt).repeat(np.diff(bounds))
        self._spellings = csr_array((values, places), (len(self._trigrams.keys) + 1, size))

    def implied(self, words: Ints) -> Floats:
        """How surely each word but the first follows from the one before it."""
        return self._follows[self._pairs.find(words[:-1].astype(np.int64) << 32 | words[1:])]

    def alike(self, words: Sequence[str]) -> csr_array:
        """These words x the terminology's: how well each of those can stand for each of these."""
        slices, trigrams = packed(words), self._spellings.shape[0]
        keys, values, bounds = _trigrams(slices)
        spelt = csr_array(
            (values, self._trigrams.find(keys) % trigrams, bounds), (len(words), trigrams)
        )
        rows, columns, cosines = best_in_rows(
            spelt @ self._spellings, _SPELLINGS + 1, _LEAST_BY_SPELLING
        )
        pairs = zip(
            map(words.__getitem__, rows.tolist()),
            map(self._strings.__getitem__, columns.tolist()),
            strict=True,
        )
        kin = np.array(
            [a[:4] == b[:4] and (a == b or _stem(a) == _stem(b)) for a, b in pairs], bool
        )
        own = self._vocabulary.find(*slices)
        (known,) = (own != MISSING).nonzero()
        same = (
            np.concatenate([known, rows[kin]]),
            np.concatenate([own[known], columns[kin]]),
            np.repeat([1, _SAME_STEM], [len(known), kin.sum()]),
        )
        table = self._substitutes
        counts = table.indptr[same[1] + 1] - table.indptr[same[1]]
        at = ranges(table.indptr[same[1]], counts)
        substitutes = (
            same[0].repeat(counts),
            table.indices[at],
            table.data[at] * same[2].repeat(counts),
        )
        by_spelling = rows, columns, np.minimum(cosines, _MOST_BY_SPELLING)
        rows, columns, likeness = map(
            np.concatenate, zip(same, substitutes, by_spelling, strict=True)
        )
        order = np.lexsort((-likeness, rows << 32 | columns))
        order = order[np.diff((rows << 32 | columns)[order], prepend=-1) != 0]
        bounds = bounds_of(np.bincount(rows[order], minlength=len(words)))
        return csr_array((likeness[order], columns[order], bounds), (len(words), len(self.weights)))
