"""i2b2 2010: NAME.txt, a sentence a line, and NAME.con with rows `c="fall" 4:7 4:7||t="problem"`.

Lines count from 1 and tokens, which white space separates, from 0. The last token is included.
"""

import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from seqcrf.formats.source import Flaw, Source, mention, shown
from seqcrf.formats.standoff import read_pair
from seqcrf.formats.target import Losses
from seqcrf.formats.tokens import EMPTY, WIDENED, Sentence, count_respacing, sentences_of
from seqcrf.text.document import Document
from seqcrf.text.tags import token_ranges

_PLACE = r"\s+(\d{1,19}):(\d{1,19})"
_CONCEPT = re.compile(rf'c="(.*?)"{_PLACE}{_PLACE}\s*\|\|\s*t="([^"]*)"(\|\|.*)?', re.IGNORECASE)
_TOKEN_OR_LINE_END = re.compile(r"(\S+)|\r\n?|\n")
_NOT_IN_LABEL = re.compile(r'"')


def read(source: Source) -> Iterator[Document]:
    return read_pair(source, ".con", _document)


def _lines_of(text: str) -> list[Sentence]:
    lines: list[Sentence] = [[]]
    for found in _TOKEN_OR_LINE_END.finditer(text):
        if found[1]:
            lines[-1].append(found.span())
        else:
            lines.append([])
    return lines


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
    text, spans = document.text, document.spans
    lines = _lines_of(text)
    if document.sentences != [line for line in lines if line]:
        lines = sentences_of(document)
        text = "\n".join(" ".join(losses.one_word(text[a:b]) for a, b in line) for line in lines)
        count_respacing(document, text, losses)
    tokens = list(chain.from_iterable(lines))
    places = [f"{n}:{at}" for n, line in enumerate(lines, 1) for at in range(len(line))]
    edges = np.array([(span.start, span.end) for span in spans], np.int64).reshape(-1, 2)
    ranges = token_ranges(*np.array(tokens, np.int64).reshape(-1, 2).T, *edges.T)
    rows = []
    for span, first, last in zip(spans, *ranges, strict=True):
        if first >= last:
            losses.add(EMPTY)
            continue
        losses.add(WIDENED, (tokens[first][0], tokens[last - 1][1]) != (span.start, span.end))
        words = " ".join(
            "_".join(re.split(r"\s", document.text[a:b])) for a, b in tokens[first:last]
        )
        label = losses.replace(_NOT_IN_LABEL, "'", losses.one_cell(span.label), "quotes in labels")
        rows.append(f'c="{words.lower()}" {places[first]} {places[last - 1]}||t="{label}"\n')
    return {".txt": text, ".con": "".join(rows)}
