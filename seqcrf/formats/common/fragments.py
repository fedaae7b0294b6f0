"""Mentions in one or more fragments, as brat and BioC have them.

Each fragment becomes a span with the mention's label, except that fragments with only white space
between them become one span.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from seqcrf.formats.common.mentions import check_quoted, mention, same_words
from seqcrf.formats.common.source import Flaw
from seqcrf.text.document import Document
from seqcrf.text.span import Span

Fragments = list[list[int]]  # the start and end of each
_ELLIPSIS = re.compile(r"\.\.\.|…")  # may stand between the fragments quoted


def spans_of(
    text: str, fragments: Fragments, label: str, quoted: str | None, line: int | None = None
) -> list[Span]:
    """The spans of a mention in one or more fragments, by the rule at the top of this file."""
    if len(fragments) == 1:
        ((start, end),) = fragments
        return [mention(text, start, end, label, quoted, line)]
    parts = [mention(text, start, end, label, None, line) for start, end in fragments]
    found = " ".join(part.text for part in parts)
    if not same_words(_ELLIPSIS.sub("", found), _ELLIPSIS.sub("", quoted or "")):
        check_quoted(found, quoted, fragments, line)
    spans: list[Span] = []
    for part in sorted(parts, key=lambda part: part.start):
        if spans and not text[spans[-1].end : part.start].strip():
            start, end = spans[-1].start, max(spans.pop().end, part.end)
            part = Span(start, end, part.label, text[start:end])
        spans.append(part)
    return spans


def discontinuous(document: Document) -> list[int]:
    """The start of each mention that was read as more than one span."""
    brat = [fragments for *_, fragments in document.meta.get("brat_mentions", ())]
    return [
        min(fragments)[0]
        for fragments in (*brat, *_in_bioc(document.meta.get("bioc", {})))
        if any(document.text[a:b].strip() for (_, a), (b, _) in pairwise(sorted(fragments)))
    ]


def _in_bioc(part: dict[str, Any]) -> Iterator[Fragments]:
    for annotation in part.get("annotations", ()):
        starts = (
            (at.get("offset", 0), at.get("length", 0)) for at in annotation.get("locations", ())
        )
        yield [[start, start + length] for start, length in starts]
    for inner in (*part.get("passages", ()), *part.get("sentences", ())):
        yield from _in_bioc(inner)


class Unclaimed:
    """A document's spans, from which the mentions that it was read with claim their own."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._claimed: set[int] = set()  # places among the spans
        self._waiting: dict[tuple[int, int, str], list[int]] = defaultdict(list)

    def claim(self, fragments: Fragments, label: str) -> Span | None:
        """The mention's first span, if all of its spans are still there."""
        spans = self._document.spans
        if not self._waiting:
            for at, span in reversed(list(enumerate(spans))):
                self._waiting[span.start, span.end, span.label].append(at)
        try:
            parts = spans_of(self._document.text, fragments, label, None)
        except Flaw:
            return None
        stacks = [self._waiting[part.start, part.end, part.label] for part in parts]
        claimed = [stack.pop() for stack in stacks] if all(stacks) else []
        self._claimed.update(claimed)
        return spans[claimed[0]] if claimed else None

    def rest(self) -> list[Span]:
        return [span for at, span in enumerate(self._document.spans) if at not in self._claimed]
