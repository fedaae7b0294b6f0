"""Finding a cue file's phrases in a stream, by walking down a trie from every place at once."""

from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints, bounds_of, ranges
from seqcrf.concepts.assertion import patterns
from seqcrf.concepts.assertion.cues import SKIP, Cues
from seqcrf.concepts.assertion.stream import OTHER_WORD, SKIPPED, Stream
from seqcrf.native.tables import MISSING, KeyTable


class Hits(NamedTuple):
    """Hit i is symbols start[i] to end[i] - 1 of the stream, without its context."""

    start: Ints
    end: Ints
    rule: Ints

    def taking(self, which: Ints) -> "Hits":
        return Hits(self.start.take(which), self.end.take(which), self.rule.take(which))


class Phrases:
    """Node n < len(symbols) is symbol n alone. The node after edge e is len(symbols) + e."""

    def __init__(self, cues: Cues) -> None:
        skipping = {number for number, rule in enumerate(cues.rules) if rule.kind == SKIP}
        skipped = {key[0][0] for key, rules in cues.phrases.items() if skipping.intersection(rules)}
        words = [*patterns.BREAKS, ":", *(word for key in cues.phrases for word in key[0])]
        self.symbols = {word: symbol for symbol, word in enumerate(dict.fromkeys(words), 1)}
        self._size = size = len(self.symbols) + 1
        self.symbols |= dict.fromkeys(skipped, SKIPPED)

        edges: dict[int, int] = {}
        endings = []  # node, context before, context after, rule
        for (phrase, before, after), rules in cues.phrases.items():
            if skipped.isdisjoint(phrase):
                node = self.symbols[phrase[0]]
                for word in phrase[1:]:
                    node = edges.setdefault(node * size + self.symbols[word], size + len(edges))
                endings += [(node, before, after, rule) for rule in rules]
        nodes, self._before, self._after, self._rule = (
            np.array(sorted(endings), np.int64).reshape(-1, 4).T.copy()
        )
        self._edges = KeyTable(np.array(list(edges), np.int64))
        self._counts = np.bincount(nodes, minlength=size + len(edges))
        self._firsts = bounds_of(self._counts)
        self._is_end = self._counts > 0
        self._goes_on = np.bincount(self._edges.keys // size, minlength=len(self._counts)) > 0

    def symbols_of(self, words: list[str]) -> Ints:
        symbols = [self.symbols.get(patterns.word_of(word), OTHER_WORD) for word in words]
        return np.array(symbols, np.int32)

    def find(self, stream: Stream) -> Hits:
        """A hit for each phrase that is there and each rule that lists it, in no order."""
        symbols = stream.symbols
        (starts,) = (symbols != OTHER_WORD).nonzero()
        nodes, length = symbols.take(starts).astype(np.int64), 1
        found = []
        while len(starts):
            (ending,) = self._is_end.take(nodes).nonzero()
            found.append((starts.take(ending), nodes.take(ending)))
            following = symbols[length:].take(starts)
            (going,) = (self._goes_on.take(nodes) & (following != OTHER_WORD)).nonzero()
            edges = self._edges.find((nodes * self._size + following).take(going))
            (kept,) = (edges != MISSING).nonzero()
            starts, nodes = starts.take(going.take(kept)), edges.take(kept) + self._size
            length += 1
        starts, nodes = (np.concatenate(each) for each in zip(*found, strict=True))
        ends = starts + np.arange(1, length).repeat([len(each) for each, _ in found])
        counts = self._counts.take(nodes)
        endings = ranges(self._firsts.take(nodes), counts)
        return Hits(
            starts.repeat(counts) + self._before.take(endings),
            ends.repeat(counts) - self._after.take(endings),
            self._rule.take(endings),
        )
