"""i2b2 2010: NAME.txt, a sentence a line, and NAME.con with rows `c="fall" 4:7 4:7||t="problem"`.

Lines count from 1 and tokens, which white space separates, from 0. The last token is included.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, chain

from seqcrf.formats.common.mentions import mention
from seqcrf.formats.common.source import Flaw, Source, shown
from seqcrf.formats.common.standoff import read_pair
from seqcrf.formats.common.target import Losses
from seqcrf.formats.common.tokens import EMPTY, WIDENED, sentences_of, touched, words_of
from seqcrf.text.document import Document, Sentence

_PLACE = r"\s+(\d{1,19}):(\d{1,19})"
_CONCEPT = re.compile(rf'c="(.*?)"{_PLACE}{_PLACE}\s*\|\|\s*t="([^"]*)"(\|\|.*)?', re.IGNORECASE)
_TOKEN, _LINE = re.compile(r"\S+"), re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_NOT_IN_LABEL = re.compile(r'"')


def read(source: Source) -> Iterator[Document]:
    return read_pair(source, ".con", _document)


def _lines_of(text: str) -> list[Sentence]:
    lines = map(re.Match.span, _LINE.finditer(text))
    return [list(map(re.Match.span, _TOKEN.finditer(text, *line))) for line in lines]


def _document(name: str, text: str, rows: list[tuple[int, str]]) -> Document:
    lines = _lines_of(text)
    document = Document(name, text, sentences=[line for line in lines if line])
    for number, row in rows:
        found = _CONCEPT.fullmatch(row.strip())
        if not found:
            message = f'{shown(row)} is not a concept; write c="fall" 4:7 4:7||t="problem"'
            raise Flaw(message, number)
        tokens = []
        for line, token in map(int, found.group(2, 3)), map(int, found.group(4, 5)):
            if not (1 <= line <= len(lines) and token < len(lines[line - 1])):
                message = f"the text has no token {line}:{token}; count lines from 1, tokens from 0"
                raise Flaw(message, number)
            tokens.append(lines[line - 1][token])
        document.spans.append(mention(text, tokens[0][0], tokens[1][1], found[6], found[1], number))
    return document


def files(document: Document, losses: Losses) -> dict[str, str]:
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

    rows = []
    for span, (first, last) in zip(document.spans, touched(tokens, document.spans), strict=True):
        if first >= last:
            losses.add(EMPTY)
            continue
        losses.add(WIDENED, (tokens[first][0], tokens[last - 1][1]) != (span.start, span.end))
        quoted = " ".join(flat[first:last]).lower()
        label = losses.replace(_NOT_IN_LABEL, "'", losses.one_cell(span.label), "quotes in labels")
        rows.append(f'c="{quoted}" {place(first)} {place(last - 1)}||t="{label}"\n')
    return {".txt": text, ".con": "".join(rows)}
