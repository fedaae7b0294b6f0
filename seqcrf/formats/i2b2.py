"""i2b2 2010: NAME.txt, a sentence a line, and NAME.con with rows `c="fall" 4:7 4:7||t="problem"`.

Lines count from 1 and tokens, which white space separates, from 0. The last token is included.
NAME.ast repeats some of the rows with an assertion, as in `||a="absent"`.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, chain

from seqcrf.formats.common.mentions import mention
from seqcrf.formats.common.source import Flaw, Source, excerpt
from seqcrf.formats.common.standoff import Rows, read_together
from seqcrf.formats.common.target import Losses
from seqcrf.formats.common.tokens import EMPTY, WIDENED, sentences_of, touched, words_of
from seqcrf.text.document import Document, Sentence
from seqcrf.text.span import Span

_PLACE = r"\s+(\d{1,19}):(\d{1,19})"
_CONCEPT = re.compile(rf'c="(.*?)"{_PLACE}{_PLACE}\s*\|\|\s*t="([^"]*)"(\|\|.*)?', re.IGNORECASE)
_ASSERTION = re.compile(r'\|\|\s*a="([^"]*)"', re.IGNORECASE)
# The assertions that say the same as one of our attributes, the strongest first.
_MEANINGS = {
    "absent": ("negated", "yes"),
    "associated_with_someone_else": ("experiencer", "other"),
    "hypothetical": ("temporality", "hypothetical"),
    "possible": ("uncertain", "yes"),
}
_TOKEN, _LINE = re.compile(r"\S+"), re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_NOT_IN_LABEL = re.compile(r'"')


def read(source: Source) -> Iterator[Document]:
    return read_together(source, "i2b2", _annotate)


def _lines_of(text: str) -> list[Sentence]:
    lines = map(re.Match.span, _LINE.finditer(text))
    return [list(map(re.Match.span, _TOKEN.finditer(text, *line))) for line in lines]


def _annotate(source: Source, document: Document, rows: Rows) -> None:
    text, lines = document.text, _lines_of(document.text)
    document.sentences = [line for line in lines if line]
    spans: dict[tuple[int, int, str], Span] = {}
    for number, row in rows:
        found = _CONCEPT.fullmatch(row.strip())
        if not found:
            message = f'{excerpt(row)} is not a concept; write c="fall" 4:7 4:7||t="problem"'
            raise Flaw(message, number)
        tokens = []
        for line, token in map(int, found.group(2, 3)), map(int, found.group(4, 5)):
            if not (1 <= line <= len(lines) and token < len(lines[line - 1])):
                message = f"the text has no token {line}:{token}; count lines from 1, tokens from 0"
                raise Flaw(message, number)
            tokens.append(lines[line - 1][token])
        span = mention(text, tokens[0][0], tokens[1][1], found[6], found[1], number)
        first = spans.setdefault((span.start, span.end, span.label), span)
        asserted = _ASSERTION.match(found[7] or "")
        if asserted:
            first.attributes = _attributes(asserted[1])
        source.left_out.add("other cells of i2b2's rows", bool(found[7] and not asserted))
        if first is span or not asserted:
            document.spans.append(span)


def _attributes(assertion: str) -> dict[str, str]:
    meaning = [_MEANINGS[assertion]] if assertion in _MEANINGS else []
    return {"assertion": assertion, "negated": "no", **dict(meaning)}


def _assertion(attributes: dict[str, str]) -> str | None:
    meant = (name for name, meaning in _MEANINGS.items() if meaning in attributes.items())
    usual = "present" if "negated" in attributes else None
    return attributes.get("assertion") or next(meant, usual)


def files(document: Document, losses: Losses, marked: bool) -> dict[str, str]:
    text = document.text
    lines = [] if document.sentences is None else _lines_of(text)
    if document.sentences == [line for line in lines if line]:
        words = [[text[start:end] for start, end in line] for line in lines]
    else:
        lines = sentences_of(document)
        words = words_of(document, lines, losses)
        text = "\n".join(map(" ".join, words))
    tokens, flat = list(chain.from_iterable(lines)), list(chain.from_iterable(words))
    before = list(accumulate(map(len, lines), initial=0))  # how many tokens precede each line

    def place(token: int) -> str:
        line = bisect_right(before, token)
        return f"{line}:{token - before[line - 1]}"

    rows, assertions = [], []
    for span, (first, last) in zip(document.spans, touched(tokens, document.spans), strict=True):
        if first >= last:
            losses.add(EMPTY)
            continue
        losses.add(WIDENED, (tokens[first][0], tokens[last - 1][1]) != (span.start, span.end))
        quoted = " ".join(flat[first:last]).lower()
        label = losses.replace(_NOT_IN_LABEL, "'", losses.one_cell(span.label), "quotes in labels")
        rows.append(f'c="{quoted}" {place(first)} {place(last - 1)}||t="{label}"')
        attributes, kept = span.attributes or {}, {}
        if assertion := _assertion(attributes):
            cell = losses.replace(
                _NOT_IN_LABEL, "'", losses.one_cell(assertion), "quotes in labels"
            )
            assertions.append(f'{rows[-1]}||a="{cell}"')
            kept = _attributes(assertion)
        losses.add("span attributes", len(attributes.items() - kept.items()))
    return {".txt": text, ".con": "\n".join([*rows, ""]), ".ast": "\n".join([*assertions, ""])}
