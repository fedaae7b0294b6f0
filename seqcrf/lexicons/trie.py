"""A lexicon's terms as a trie over word pieces, held in flat arrays.

Node p, for each piece p of the vocabulary, stands for that piece alone. Deeper nodes follow level
by level, so the children of a node are a run of nodes, sorted by piece. A node where terms end has
senses, the preferred first. Against a hash table of edges, sorted runs search no slower, take less
room, and need no rebuilding when a model loads.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints, bounds_of, owners_of, ranges
from seqcrf.lexicons.acronyms import ACRONYM_LETTERS
from seqcrf.lexicons.names import Names
from seqcrf.lexicons.source import EXACT, MAIN, SCOPES
from seqcrf.lexicons.variants import spell, without_possessives, word_orders
from seqcrf.native.tables import StringTable
from seqcrf.text.tokeniser import Tokeniser

MAX_TERM_PIECES = 100
ANY_CASE = 0
_BATCH = 20_000

NumberedTerm = tuple[str, int, int, int]  # text, group, entry, scope


class Trie(NamedTuple):
    piece: Ints  # (nodes,) the piece that leads to each node
    children: Ints  # (nodes + 1,) bounds of each node's children
    senses: Ints  # (nodes + 1,) bounds of each node's senses
    group: Ints  # (senses,)
    entry: Ints  # (senses,)
    capitals: Ints  # (senses,) how many capitals an acronym must be written with, or ANY_CASE


class _Words:
    """The word types met in terms, each analysed once."""

    def __init__(self) -> None:
        self._types = StringTable()
        self.vocabulary = StringTable()  # pieces, and whole words as their pieces joined by spaces
        self.pieces = np.empty(0, np.int64)
        self.facts = np.empty((0, 4), np.int64)  # pieces, letters, capitals, place in vocabulary

    def number(self, texts: list[str]) -> tuple[Ints, Ints]:
        """The type of each token of the texts, and the text that it lies in."""
        tokens = Tokeniser().split(texts)
        known = len(self._types)
        types = self._types.add(tokens.characters, tokens.starts, tokens.ends)
        words = self._types.strings(known)
        pieces, capitals = spell(words)
        self.pieces = np.concatenate([self.pieces, self.vocabulary.add(*pieces.each)])
        letters = [len(word) if word.isalpha() else sum(map(str.isalpha, word)) for word in words]
        facts = [pieces.counts, letters, capitals, self.vocabulary.add(*pieces.wholes)]
        self.facts = np.concatenate([self.facts, np.array(facts, np.int64).T])
        return types, owners_of(tokens.documents)


class _Analysed(NamedTuple):
    pieces: Ints  # of all its terms, end to end
    terms: Ints  # (terms, 5) length in pieces, group, entry, capitals, rank
    uses: tuple[Ints, Ints, Ints]  # words, once for each term that holds, ends in, or is them


def _spelt_out(terms: Iterable[NumberedTerm]) -> Iterator[tuple[list[str], list[int]]]:
    """Batches of forms, with four numbers for each. Flat lists spare the garbage collector."""
    forms: list[str] = []
    numbers: list[int] = []
    for text, group, entry, scope in terms:
        for order, form in enumerate(word_orders(without_possessives(text))):
            forms.append(form)
            numbers += group, entry, scope, order
        if len(forms) >= _BATCH:
            yield forms, numbers
            forms, numbers = [], []
    yield forms, numbers


def _uses(words: Ints, owners: Ints) -> tuple[Ints, Ints, Ints]:
    last, first = np.diff(owners, append=-1) != 0, np.diff(owners, prepend=-1) != 0
    pairs = np.sort(owners << 32 | words)
    distinct = pairs[np.diff(pairs, prepend=-1) != 0].astype(np.int32)  # the low half: the word
    return distinct, words[last], words[first & last]


def _analyse(forms: list[str], numbers: list[int], words: _Words) -> _Analysed:
    group, entry, scope, order = np.array(numbers, np.int64).reshape(-1, 4).T
    types, owners = words.number(forms)
    facts = words.facts[types]
    length, letters, capitals = (
        np.bincount(owners, facts[:, column], len(forms)).astype(np.int64) for column in range(3)
    )
    acronym = (np.maximum(letters, capitals) <= ACRONYM_LETTERS) & (
        (capitals >= 2) | (letters <= 2)
    )
    rank = 2 * (MAIN - scope) + (order > 0)
    terms = np.stack([length, group, entry, np.where(acronym, capitals, ANY_CASE), rank], 1)
    kept = (length > 0) & (length <= MAX_TERM_PIECES)
    inside = kept[owners] & (facts[:, 0] > 0)
    firsts = bounds_of(words.facts[:, 0])[types[inside]]
    pieces = words.pieces[ranges(firsts, facts[inside, 0])]
    counted = inside & (order[owners] == 0)
    uses = _uses(facts[counted, 3], owners[counted])
    return _Analysed(pieces.astype(np.int32), terms[kept].astype(np.int32), uses)


def _grow(pieces: Ints, lengths: Ints, size: int) -> tuple[Ints, Ints, Ints]:
    """Each node's piece, the bounds of its children, and the node where each term ends."""
    firsts = bounds_of(lengths)[:-1]
    ends = pieces[firsts].astype(np.int64)
    levels, nodes = [np.empty(0, np.int64)], size
    growing = np.arange(len(lengths))
    for depth in range(1, lengths.max(initial=0)):
        growing = growing[lengths[growing] > depth]
        steps = ends[growing] * size + pieces[firsts[growing] + depth]
        edges, which = np.unique(steps, return_inverse=True)
        ends[growing] = nodes + which
        nodes += len(edges)
        levels.append(edges)
    parents, piece = np.divmod(np.concatenate(levels), size)
    children = size + bounds_of(np.bincount(parents, minlength=nodes))
    return np.concatenate([np.arange(size), piece]), children, ends


def build(terms: Iterable[NumberedTerm]) -> tuple[StringTable, Ints, Trie, Names]:
    """The vocabulary, its counts (terms that hold a word, end in it, are it), trie and names."""
    words = _Words()
    batches = [_analyse(forms, numbers, words) for forms, numbers in _spelt_out(terms)]
    size = len(words.vocabulary)
    uses = zip(*(each.uses for each in batches), strict=True)
    counts = np.stack([np.bincount(np.concatenate(each), minlength=size) for each in uses], 1)
    length, group, entry, capitals, rank = np.concatenate([each.terms for each in batches]).T
    pieces = np.concatenate([each.pieces for each in batches])
    piece, children, node = _grow(pieces, length, size)
    names = Names.of(pieces, length, entry, group, MAIN - rank // 2, capitals).where(rank % 2 == 0)

    # Acronyms come first, then the best scope, then the file's order. One of each kind is enough.
    kind = (node * (group.max(initial=0) + 1) + group) * (ACRONYM_LETTERS + 1) - capitals
    order = np.argsort(kind * 2 * len(SCOPES) + rank, kind="stable")
    best = order[np.diff(kind[order], prepend=-ACRONYM_LETTERS - 1) != 0]
    senses = bounds_of(np.bincount(node[best], minlength=len(piece)))
    arrays = (piece, children, senses, group[best], entry[best], capitals[best])
    trie = Trie(*(each.astype(np.int32) for each in arrays))
    return words.vocabulary, counts.astype(np.int32), trie, names


def names_in(trie: Trie) -> Names:
    """The terms that the trie can give back: one concept for each, of no known scope."""
    parents = np.concatenate([np.full(trie.children[0], -1), owners_of(trie.children)])
    levels = [owners_of(trie.senses)]
    owners = [np.arange(len(trie.entry))]
    while len(levels[-1]) and len(levels) <= MAX_TERM_PIECES:
        above = parents[levels[-1]]
        levels.append(above[above >= 0])
        owners.append(owners[-1][above >= 0])
    sense, nodes = np.concatenate(owners[::-1]), np.concatenate(levels[::-1])
    words = trie.piece[nodes[sense.argsort(kind="stable")]]
    lengths = np.bincount(sense, minlength=len(trie.entry))
    return Names.of(
        words, lengths, trie.entry, trie.group, np.full(len(lengths), EXACT), trie.capitals
    )
