"""Finding a cue file's phrases in a stream, by walking down a trie from each place."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints, bounds_of
from seqcrf.concepts.assertion import patterns
from seqcrf.concepts.assertion.cues import SKIP, Cues
from seqcrf.concepts.assertion.stream import OTHER_WORD, SKIPPED, Stream
from seqcrf.native.jit import Compiled, kernel


class Hits(NamedTuple):
    """Hit i is symbols start[i] to end[i] - 1 of the stream, without its context."""

    start: Ints
    end: Ints
    rule: Ints

    def taking(self, which: Ints) -> Hits:
        return Hits(self.start.take(which), self.end.take(which), self.rule.take(which))


class Trie(NamedTuple):
    """Node s, for each symbol s, stands for that symbol alone."""

    edges: Ints  # (nodes + 1,) bounds of each node's edges, which are sorted by symbol
    symbol: Ints  # (edges,)
    child: Ints  # (edges,)
    endings: Ints  # (nodes + 1,) bounds of each node's rows in `ending`
    ending: Ints  # (endings, 3) symbols of context before the phrase, and after it; a rule


@kernel
def find_phrases(trie: Trie, symbols: Ints, out: Ints) -> int:
    """How many hits went in the rows of `out`, or -1 if it is too short."""
    count = 0
    for start in range(len(symbols)):
        node, end = symbols[start], start + 1
        while node != OTHER_WORD:
            for row in range(trie.endings[node], trie.endings[node + 1]):
                if count == out.shape[1]:
                    return -1
                out[0, count] = start + trie.ending[row, 0]
                out[1, count] = end - trie.ending[row, 1]
                out[2, count] = trie.ending[row, 2]
                count += 1
            edge, left = trie.edges[node], trie.edges[node + 1] - trie.edges[node]
            if left == 0 or symbols[end] == OTHER_WORD:
                break
            while left > 1:  # a binary search with no branch to guess
                edge += (left >> 1) * (trie.symbol[edge + (left >> 1)] <= symbols[end])
                left -= left >> 1
            node = trie.child[edge] if trie.symbol[edge] == symbols[end] else OTHER_WORD
            end += 1
    return count


class Phrases:
    def __init__(self, cues: Cues) -> None:
        skipping = {number for number, rule in enumerate(cues.rules) if rule.kind == SKIP}
        skipped = {key[0][0] for key, rules in cues.phrases.items() if skipping.intersection(rules)}
        words = [*patterns.BREAKS, ":", *(word for key in cues.phrases for word in key[0])]
        self.symbols = {word: symbol for symbol, word in enumerate(dict.fromkeys(words), 1)}
        size = len(self.symbols) + 1
        self.symbols |= dict.fromkeys(skipped, SKIPPED)

        edges: dict[int, int] = {}
        endings = []  # node, context before, context after, rule
        for (phrase, before, after), rules in cues.phrases.items():
            if skipped.isdisjoint(phrase):
                node = self.symbols[phrase[0]]
                for word in phrase[1:]:
                    node = edges.setdefault(node * size + self.symbols[word], size + len(edges))
                endings += [(node, before, after, rule) for rule in rules]
        keys = np.array(list(edges), np.int64)
        order = keys.argsort()
        rows = np.array(endings, np.int64).reshape(-1, 4)
        rows = rows[rows[:, 0].argsort(kind="stable")]
        trie = (
            bounds_of(np.bincount(keys // size, minlength=size + len(edges))),
            keys[order] % size,
            size + order,
            bounds_of(np.bincount(rows[:, 0], minlength=size + len(edges))),
            rows[:, 1:],
        )
        self._trie = Trie(*(np.ascontiguousarray(each, np.int32) for each in trie))

    def symbols_of(self, words: list[str]) -> Ints:
        symbols = [self.symbols.get(patterns.word_of(word), OTHER_WORD) for word in words]
        return np.array(symbols, np.int32)

    def find(self, stream: Stream, run: Callable[[Compiled], Compiled]) -> Hits:
        """A hit for each phrase that is there and each rule that lists it."""
        count, room = -1, len(stream.symbols)
        while count < 0:
            out = np.empty((3, room), np.int64)
            count, room = run(find_phrases)(self._trie, stream.symbols, out), 4 * room
        return Hits(*out[:, :count])
