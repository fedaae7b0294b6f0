"""How far each cue's scope runs, and which cue decides each attribute of each mention."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Bools, Ints
from seqcrf.concepts.assertion import cues
from seqcrf.concepts.assertion.cues import FARTHEST, MOST_RULES, Rule
from seqcrf.concepts.assertion.phrases import Hits
from seqcrf.concepts.assertion.stream import PARAGRAPH, Stream
from seqcrf.native.jit import Compiled, inline, kernel

# The kinds of rule, as the kernel knows them.
_HEADING, _PSEUDO, _STOP, _FORWARD, _BACKWARD = range(5)
_KINDS = {cues.PSEUDO: _PSEUDO, cues.STOP: _STOP, cues.FORWARD: _FORWARD, cues.BACKWARD: _BACKWARD}
# The columns of the table of rules. _BITS has a stop's own bit, or those of a cue's stops.
_KIND, _BITS, _WITHIN, _OUTSIDE, _ATTRIBUTE = range(5)
_NO_RULE = -1


class Targets(NamedTuple):
    """Mentions in order of their first token. They may overlap."""

    first: Ints
    last: Ints
    before: Ints  # (tokens + 1,) how many mentions start before each token
    farthest: Ints  # (mentions + 1,) the greatest `last` among so many mentions

    def overlap(self, first: Ints, last: Ints) -> Bools:
        return self.farthest.take(self.before.take(last)) > first


def targets_of(first: Ints, last: Ints, tokens: int) -> Targets:
    first, last = np.array(first, np.int64), np.array(last, np.int64)
    before = np.arange(len(first) + 1).repeat(np.diff(np.concatenate([[-1], first, [tokens]])))
    return Targets(first, last, before, np.concatenate([[0], np.maximum.accumulate(last)]))


@inline
def _keep_longest(rules: Ints, hits: Hits, farthest: Ints, kept: Bools) -> None:
    """A phrase inside a longer one is dropped, and so is one with the words of a pseudo-cue."""
    for hit in range(len(kept)):
        kind, place = rules[hits.rule[hit], _KIND], hits.start[hit] + 1
        end = (2 * hits.end[hit] + (kind == _PSEUDO)) * (kind != _HEADING)
        farthest[place] = max(farthest[place], end)
    reached = 0
    for place in range(len(farthest)):
        farthest[place] = reached = max(reached, farthest[place])
    for hit in range(len(kept)):
        start, end = hits.start[hit], 2 * hits.end[hit]
        is_longest = (farthest[start] < end) & (end == farthest[start + 1])
        kept[hit] = is_longest & (rules[hits.rule[hit], _KIND] >= _STOP)


@inline
def _tokens_of(stream: Stream, hits: Hits, hit: int) -> tuple[int, int]:
    return stream.places[hits.start[hit]] >> 1, (stream.places[hits.end[hit] - 1] + 1) >> 1


@inline
def _scope(stream: Stream, stops: Ints, bits: int, place: int, step: int) -> int:
    """The token at which a walk from this place meets a stop. Paragraphs bound every stream."""
    for _ in range(2 * FARTHEST):  # a break may stand before each token
        if stops[place] & bits or stream.symbols[place] == PARAGRAPH:
            break
        place += step
    return (stream.places[place] + (step < 0)) >> 1


@inline
def _distance(rule: Ints, first: int, last: int, own_first: int, own_last: int) -> int:
    """Tokens between a cue and a mention in its scope, or FARTHEST if they overlap wrongly. A cue
    may open or close its mention, as in "possible pneumonia" and "pain free"."""
    if rule[_KIND] == _FORWARD:
        gap, fits = own_first - last, own_first > first or own_last > last
    else:
        gap, fits = first - own_last, own_last == last
    return gap if gap >= 0 else 0 if fits and not rule[_OUTSIDE] else FARTHEST


@kernel
def find_winners(
    rules: Ints, stream: Stream, hits: Hits, targets: Targets, kept: Bools, work: Ints, out: Ints
) -> None:
    """out[:, attribute, mention] becomes the rule of the best cue, its tokens, and its rank.
    Backward cues rank highest, then the nearest, then the latest rule."""
    stops = work[0]
    _keep_longest(rules, hits, work[1], kept)
    for hit in range(len(kept)):
        first, last = _tokens_of(stream, hits, hit)
        kept[hit] &= targets.farthest[targets.before[first]] <= last  # or it is amid a mention
        is_stop = kept[hit] & (rules[hits.rule[hit], _KIND] == _STOP)
        stops[hits.start[hit]] |= rules[hits.rule[hit], _BITS] * is_stop
    for hit in range(len(kept)):
        rule = rules[hits.rule[hit]]
        if not (kept[hit] & (rule[_KIND] >= _FORWARD)):
            continue
        first, last = _tokens_of(stream, hits, hit)
        if rule[_KIND] == _FORWARD:
            low, high = first, _scope(stream, stops, rule[_BITS], hits.end[hit], 1)
        else:
            low, high = _scope(stream, stops, rule[_BITS], hits.start[hit] - 1, -1), first
        for mention in range(targets.before[low], targets.before[high]):
            distance = _distance(rule, first, last, targets.first[mention], targets.last[mention])
            rank = (rule[_KIND] * FARTHEST - distance) * (MOST_RULES + 1) + hits.rule[hit]
            attribute = rule[_ATTRIBUTE]
            if distance < rule[_WITHIN] and rank > out[3, attribute, mention]:
                out[0, attribute, mention], out[3, attribute, mention] = hits.rule[hit], rank
                out[1, attribute, mention], out[2, attribute, mention] = first, last


class Scopes:
    def __init__(self, rules: list[Rule], attributes: list[str]) -> None:
        stops = dict.fromkeys(rule.name for rule in rules if rule.kind == cues.STOP)
        bits = {name: 1 << number for number, name in enumerate(stops)}
        rows = [
            [
                _KINDS.get(rule.kind, _HEADING),
                sum(
                    bits[name]
                    for name in ({rule.name} if rule.kind == cues.STOP else {*rule.until})
                ),
                rule.within,
                rule.outside,
                min(map(attributes.index, rule.values), default=0),
            ]
            for rule in rules
        ]
        self._rules, self._attributes = np.array(rows, np.int64), len(attributes)

    def winners(
        self, stream: Stream, hits: Hits, targets: Targets, run: Callable[[Compiled], Compiled]
    ) -> Ints:
        """(3, attributes, mentions): the deciding cue's rule, or -1; its first token; and the one
        after its last."""
        out = np.full((4, self._attributes, len(targets.first)), _NO_RULE)
        kept, work = (
            np.empty(len(hits.rule), bool),
            np.zeros((2, len(stream.symbols) + 1), np.int64),
        )
        run(find_winners)(self._rules, stream, hits, targets, kept, work, out)
        return out[:3]
