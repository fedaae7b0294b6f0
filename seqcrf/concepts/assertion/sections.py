"""The headings of a note, and the mentions under each.

A phrase under a [section] rule is a heading
- before a colon, if it opens a sentence or starts with a capital;
- on a line of its own, or before a dash at the start of a line;
- in capitals at the start of a sentence, before a word that only starts with one.

A few other words that open a sentence and end in a colon are a heading too, named by themselves, if
they follow a blank line, have a line to themselves, or are in capitals. Otherwise a section would
run on through every heading that the cue file does not list.
"""

import re
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Bools, Ints
from seqcrf.concepts.assertion.cues import SECTION, SUBHEADING, Rule
from seqcrf.concepts.assertion.phrases import Hits
from seqcrf.concepts.assertion.scopes import Targets
from seqcrf.concepts.assertion.stream import (
    CAPITALS,
    COLON,
    LINE,
    PARAGRAPH,
    SENTENCE,
    SMALL,
    TITLE,
    Stream,
    letter_cases,
)
from seqcrf.concepts.given import texts_of
from seqcrf.features.batch import Batch

UNLISTED = -1  # in place of a rule
_LONGEST_HEADING = 6  # tokens
_is_heading_like = re.compile(r"[^\W\d_](?:[^\W\d_]|[ /&'-]){3,}").fullmatch
_ORNAMENTS = np.array([ord(each) for each in ".#*=_["])
_DASHES = np.array([ord(each) for each in "-–—*=]"])


class Headings(NamedTuple):
    """In order. Heading i is tokens first[i] to last[i] - 1."""

    first: Ints
    last: Ints
    rule: Ints
    paragraph_end: Ints  # the token after the paragraph that it opens
    name: Ints  # a place in `names`
    names: list[str]


class Sections:
    def __init__(self, rules: list[Rule]) -> None:
        self._names = [rule.name for rule in rules]
        self._is_section = np.array([rule.kind == SECTION for rule in rules])
        self._is_subheading = np.array([rule.kind == SUBHEADING for rule in rules])

    def headings(self, batch: Batch, stream: Stream, hits: Hits, targets: Targets) -> Headings:
        listed = hits.taking(self._is_section.take(hits.rule).nonzero()[0])
        listed = listed.taking(_stand_as_headings(batch, stream, listed).nonzero()[0])
        # Of those that end together, the longest; of equals, the later rule's.
        listed = listed.taking(np.lexsort((-listed.rule, listed.start, listed.end)))
        listed = listed.taking(np.diff(listed.end, prepend=-1).nonzero()[0])
        names = [self._names[rule] for rule in listed.rule.tolist()]

        # A colon may be spoken for: by a subheading, or by a cue as in "Denies:".
        taken = np.zeros(len(stream.symbols) + 1, bool)
        taken[listed.end] = True
        taken[hits.end[self._is_subheading.take(hits.rule)]] = True
        taken[(hits.end - 1) * (hits.end - hits.start > 1)] = True
        unlisted, more_names = _unlisted(batch, stream, taken, targets)

        found = Hits(*map(np.concatenate, zip(listed, unlisted, strict=True)))
        order = found.start.argsort(kind="stable")
        found, names = found.taking(order), names + more_names
        (paragraphs,) = (stream.symbols == PARAGRAPH).nonzero()
        ends = paragraphs.take(paragraphs.searchsorted(found.end + 2), mode="clip")
        first, last = stream.tokens_of(found.start, found.end)
        numbers: dict[str, int] = {}
        name = np.array([numbers.setdefault(each, len(numbers)) for each in names], np.int64)
        ends = stream.places.take(ends) >> 1
        return Headings(first, last, found.rule, ends, name.take(order), list(numbers))


def heading_above(headings: Headings, targets: Targets, documents: Ints) -> Ints:
    """For each mention, the last heading before it in its document, or -1."""
    if not len(headings.first):
        return np.full(len(targets.first), -1)
    above = headings.first.searchsorted(targets.first, "right") - 1
    ends = documents.take(documents.searchsorted(headings.first, "right"))
    return np.where(targets.first < ends.take(above), above, -1)


def _cases(batch: Batch, tokens: Ints) -> Ints:
    return batch.types.column(letter_cases).take(batch.words.take(tokens, mode="clip"))


def _is_among(batch: Batch, tokens: Ints, signs: Ints) -> Bools:
    initials = batch.tokens.characters.take(batch.tokens.starts.take(tokens, mode="clip"))
    return (initials[:, None] == signs).any(axis=1)


def _ends_line(symbols: Ints) -> Bools:
    return (symbols == LINE) | (symbols == PARAGRAPH)


def _stand_as_headings(batch: Batch, stream: Stream, hits: Hits) -> Bools:
    first, last = stream.tokens_of(hits.start, hits.end)
    before, after = stream.symbols.take(hits.start - 1), stream.symbols.take(hits.end)
    ornate, case = _is_among(batch, first - 1, _ORNAMENTS), _cases(batch, first)
    opens_line = _ends_line(before)
    opens = opens_line | (before == SENTENCE) | ornate
    return (
        ((after == COLON) & (opens | (case != SMALL)))
        | ((opens_line | (ornate & (case != SMALL))) & _ends_line(after))
        | (opens_line & _is_among(batch, last, _DASHES) & _is_spaced(batch, last))
        | (opens & (case == CAPITALS) & (_cases(batch, last) == TITLE) & (last - first > 1))
    )


def _is_spaced(batch: Batch, tokens: Ints) -> Bools:
    """Whether a space follows each token, as one does not follow the hyphen of "drug-induced"."""
    return batch.tokens.characters.take(batch.tokens.ends.take(tokens, mode="clip")) <= ord(" ")


def _name_of(heading: str) -> str:
    """Empty if it holds a digit or an odd sign, or is so short that it may be an acronym."""
    return " ".join(heading.lower().split()) if _is_heading_like(heading) else ""


def _unlisted(
    batch: Batch, stream: Stream, taken: Bools, targets: Targets
) -> tuple[Hits, list[str]]:
    symbols, tokens = stream.symbols, batch.tokens
    (end,) = (symbols == COLON).nonzero()
    end = end[~taken.take(end)]
    (breaks,) = ((symbols >= SENTENCE) & (symbols <= PARAGRAPH)).nonzero()
    start = breaks.take(breaks.searchsorted(end) - 1) + 1
    first, last = stream.tokens_of(start, end)
    before, case = symbols.take(start - 1), _cases(batch, first)
    alone = (before == LINE) & _ends_line(symbols.take(end + 1))
    capitals = (case == CAPITALS) & (_cases(batch, last - 1) == CAPITALS)
    stands_out = (before == PARAGRAPH) | ((alone | capitals) & ~targets.overlap(first, last))
    (likely,) = (stands_out & (start < end) & (end - start <= _LONGEST_HEADING)).nonzero()
    names = list(map(_name_of, texts_of(tokens, first[likely], last[likely])))
    kept, names = likely[np.array(names, object) != ""], list(filter(None, names))
    return Hits(start[kept], end[kept], np.full(len(kept), UNLISTED)), names
