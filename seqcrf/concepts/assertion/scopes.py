"""How far each cue's scope runs, and which mentions lie in it."""

from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Bools, Ints, ranges
from seqcrf.concepts.assertion.cues import BACKWARD, FARTHEST, FORWARD, PSEUDO, STOP, Rule
from seqcrf.concepts.assertion.phrases import Hits
from seqcrf.concepts.assertion.stream import PARAGRAPH, Stream


class Targets:
    """Mentions in order of their first token. They may overlap."""

    def __init__(self, first: Ints, last: Ints, tokens: int) -> None:
        self.first, self.last = first, last
        # For each token, how many mentions start before it.
        self.before = np.arange(len(first) + 1).repeat(np.diff(first, prepend=-1, append=tokens))
        self._farthest = np.concatenate([[0], np.maximum.accumulate(last)])

    def enclose(self, first: Ints, last: Ints) -> Bools:
        """Whether some mention starts before each of these ranges of tokens, and ends after it."""
        return self._farthest.take(self.before.take(first)) > last

    def overlap(self, first: Ints, last: Ints) -> Bools:
        return self._farthest.take(self.before.take(last)) > first


class Links(NamedTuple):
    """The cue on tokens first[i] to last[i] - 1, under rule[i], has mention[i] in its scope."""

    mention: Ints
    rule: Ints
    first: Ints
    last: Ints
    distance: Ints  # tokens between the two


class Scopes:
    def __init__(self, rules: list[Rule]) -> None:
        stops = dict.fromkeys(rule.name for rule in rules if rule.kind == STOP)
        bits = {name: 2 << number for number, name in enumerate(stops)}  # 1 is a paragraph's end
        kind = np.min_scalar_type(2 << len(stops))
        self._bit = np.array([bits[rule.name] if rule.kind == STOP else 0 for rule in rules], kind)
        self._until = np.array([sum(map(bits.get, {*rule.until}), 1) for rule in rules], kind)  # type: ignore[arg-type]
        self._within = np.array([rule.within for rule in rules])
        self._outside = np.array([rule.outside for rule in rules])
        self._forward, self._backward, self._pseudo = (
            np.array([rule.kind == each for rule in rules]) for each in (FORWARD, BACKWARD, PSEUDO)
        )

    def links(self, stream: Stream, hits: Hits, targets: Targets) -> Links:
        """Phrases inside a longer one count for nothing, and nor do those in the middle of a
        mention, as in "migraine without aura"."""
        hits = hits.taking(self._longest(hits, len(stream.symbols)).nonzero()[0])
        first, last = stream.tokens_of(hits.start, hits.end)
        free = ~targets.enclose(first, last)
        stops = (stream.symbols == PARAGRAPH).astype(self._bit.dtype)
        np.bitwise_or.at(stops, hits.start, self._bit.take(hits.rule) * free)
        windows = _windows(stops)

        (cues,) = (self._forward.take(hits.rule) & free).nonzero()
        ahead = self._ahead(stream, hits.taking(cues), windows, targets)
        (cues,) = (self._backward.take(hits.rule) & free).nonzero()
        behind = self._behind(stream, hits.taking(cues), windows, targets)
        return Links(*map(np.concatenate, zip(ahead, behind, strict=True)))

    def _longest(self, hits: Hits, size: int) -> Bools:
        """A pseudo-cue counts as a little longer than the same words under another rule."""
        ends = (2 * hits.end + self._pseudo.take(hits.rule)).astype(np.int32)
        farthest = np.zeros(size + 1, np.int32)  # at i + 1, of the hits that start up to i
        np.maximum.at(farthest, hits.start + 1, ends)
        np.maximum.accumulate(farthest, out=farthest)
        return (ends == farthest[1:].take(hits.start)) & (ends > farthest.take(hits.start))

    def _ahead(self, stream: Stream, cues: Hits, windows: list[Ints], targets: Targets) -> Links:
        """A cue may also open its mention, as in "possible pneumonia"."""
        stop, until = cues.end.copy(), self._until.take(cues.rule)
        for level, window in reversed(list(enumerate(windows))):
            stop += (window.take(stop, mode="clip") & until == 0) * (1 << level)
        first, last = stream.tokens_of(cues.start, cues.end)
        start = np.where(self._outside.take(cues.rule), last, first)
        end = stream.places.take(stop, mode="clip") >> 1
        cue, mention = _pairs(targets, start, np.minimum(end, last + self._within.take(cues.rule)))
        beyond = targets.last.take(mention) > last.take(cue)
        (kept,) = (beyond | (targets.first.take(mention) > first.take(cue))).nonzero()
        cue, mention = cue.take(kept), mention.take(kept)
        distance = np.maximum(targets.first.take(mention) - last.take(cue), 0)
        return Links(mention, cues.rule.take(cue), first.take(cue), last.take(cue), distance)

    def _behind(self, stream: Stream, cues: Hits, windows: list[Ints], targets: Targets) -> Links:
        """A cue may also close its mention, as in "pain free"."""
        start, until = cues.start.copy(), self._until.take(cues.rule)
        for level, window in reversed(list(enumerate(windows))):
            start -= (window.take(start - (1 << level), mode="clip") & until == 0) * (1 << level)
        first, last = stream.tokens_of(cues.start, cues.end)
        cue, mention = _pairs(targets, (stream.places.take(start - 1) + 1) >> 1, first)
        rule, first, last = cues.rule.take(cue), first.take(cue), last.take(cue)
        ends = targets.last.take(mention)
        closes = (ends == last) & ~self._outside.take(rule)
        distance = np.maximum(first - ends, 0)
        (kept,) = (((ends <= first) | closes) & (distance < self._within.take(rule))).nonzero()
        return Links(*(each.take(kept) for each in (mention, rule, first, last, distance)))


def _windows(stops: Ints) -> list[Ints]:
    """windows[k][i] has the bits of stops[i : i + 2**k]. Jumping over each size of window that
    holds none of a cue's stops, from the largest down, leads to the nearest that it has."""
    windows = [stops]
    for level in range(FARTHEST.bit_length() - 1):
        wider = windows[-1].copy()
        wider[: -(1 << level)] |= windows[-1][1 << level :]
        windows.append(wider)
    return windows


def _pairs(targets: Targets, start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """Each i, with each mention whose first token is from start[i] to end[i] - 1."""
    lowest = targets.before.take(start)
    counts = np.maximum(targets.before.take(end) - lowest, 0)
    return np.arange(len(start)).repeat(counts), ranges(lowest, counts)
