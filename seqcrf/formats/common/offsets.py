"""The ways in which tools count characters, and which of them a file's offsets mean.

Offsets here count Unicode code points. A tool that runs in a browser may count an emoji as two, as
UTF-16 does, and CRLF as one. brat counts a byte-order mark.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from seqcrf.formats.common.source import Flaw, excerpt
from seqcrf.text.span import Span

Place = Callable[[int], int]  # from an offset in the file to one in the text

_WIDE = "[\U00010000-\U0010ffff]"
_UNSPACED = "\u0e00"  # scripts from Thai on may have no spaces between their words


class _Way(NamedTuple):
    wide_as_two: bool
    crlf_as_one: bool

    def place(self, text: str, mark: int) -> Place:
        edges, shifts = [], [0]  # past an edge, an offset of the file needs the next shift
        patterns = [_WIDE] * self.wide_as_two + ["\r\n"] * self.crlf_as_one
        for found in re.finditer("|".join(patterns), text) if patterns else ():
            edges.append(found.start() - shifts[-1])
            shifts.append(shifts[-1] + (1 if found[0] == "\r\n" else -1))
        return lambda at: max(at - mark, min(at, 0)) + shifts[bisect_left(edges, at - mark)]


_WAYS = [_Way(*each) for each in product((False, True), repeat=2)]
_CODE_POINTS = _WAYS[0]


def by_quotes(text: str, build: Callable[[Place], list[Span]], marked: bool = False) -> list[Span]:
    """The spans under the first way of counting in which they hold the words that are quoted.

    `build` raises a Flaw if they do not. A text that is `marked` had a byte-order mark.
    """
    flaws = []
    for way, mark in product(_WAYS, range(1 + marked)):
        try:
            return build(way.place(text, mark))
        except Flaw as flaw:
            flaws.append(flaw)
    raise flaws[0]


class Counting:
    """For the documents of one file that quotes nothing."""

    def __init__(self) -> None:
        self._fitted: Counter[_Way] = Counter()

    def by_words(self, text: str, build: Callable[[Place], list[Span]], own: bool) -> list[Span]:
        """The spans under the way of counting that cuts the fewest words.

        Between equals, the file's earlier documents decide. Failing that, offsets under our `own`
        key count code points, and others are refused.
        """
        if "\r\n" not in text and (text.isascii() or not re.search(_WIDE, text)):
            return build(int)
        readings, flaws = {}, []
        for way in _WAYS:
            try:
                readings[way] = build(way.place(text, 0))
            except Flaw as flaw:
                flaws.append(flaw)
        if not readings:
            raise flaws[0]
        cuts = {way: _words_cut(text, spans) for way, spans in readings.items()}
        fewest, ways = min(cuts.values()), list(readings)
        if fewest * 2 <= len(readings[ways[0]]):  # else no way fits, and the count is chance
            ways = [way for way in ways if cuts[way] == fewest]
            self._fitted.update(ways)
        ways = [way for way in ways if self._fitted[way] == max(self._fitted[w] for w in ways)]
        first = readings[ways[0]]
        for way in [] if own and ways[0] == _CODE_POINTS else ways:
            for one, other in zip(first, readings[way], strict=True):
                if one != other:
                    raise Flaw(
                        f"a mention is {excerpt(one.text)} or {excerpt(other.text)}, according to "
                        'how emoji and CRLF are counted; give its words under "text" beside its '
                        "offsets"
                    )
        return first


def _words_cut(text: str, spans: list[Span]) -> int:
    edges = (at for span in spans for at in (span.start, span.end) if 0 < at < len(text))
    pairs = (text[at - 1 : at + 1] for at in edges)
    blank = sum(span.text.isspace() for span in spans)
    return blank + sum(pair.isalnum() and max(pair) < _UNSPACED for pair in pairs)
