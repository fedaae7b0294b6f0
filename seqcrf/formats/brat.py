"""brat standoff: NAME.txt, and NAME.ann with a row such as `T1<tab>Disease 0 6<tab>Asthma`.

Nested mentions are all kept, and discontinuous ones follow the rule in fragments.py.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, filterfalse
from typing import Any

from seqcrf.formats.common.fragments import Fragments, Unclaimed, spans_of
from seqcrf.formats.common.source import Flaw, Source, shown
from seqcrf.formats.common.standoff import read_pair
from seqcrf.formats.common.target import LINE_BREAKS, Losses
from seqcrf.text.document import Document
from seqcrf.text.span import Span

_MENTION = re.compile(
    r"(T\S*)\s+([^\t]+?) +(\d{1,19} +\d{1,19}(?: *; *\d{1,19} +\d{1,19})*)(?:\s(.*))?"
)
_BLANKS = re.compile(r"[^\S\t]+")
_NORMALISATION = re.compile(r"N\S*\s+\S+ +(T\S*) +(\S+)")
_OTHER_ROW = re.compile(r"(?:[REAMN#]\S*\d|\*)\s")
_REFERENCE = re.compile(r"(?:^|(?<=[\s:]))[TER]\d+(?!\S)")
_NO_DATABASE = "ID:"  # brat requires DATABASE:ENTRY, and an identifier may be a bare entry
_LINE = re.compile(f"[^\t{LINE_BREAKS.pattern[1:]}+")
_NOT_IN_LABEL = re.compile(r"[\s:;]")


def read(source: Source) -> Iterator[Document]:
    return read_pair(source, ".ann", _document)


def _document(name: str, text: str, lines: list[tuple[int, str]]) -> Document:
    try:
        return _annotated(Document(name, text), lines, [])
    except Flaw:
        if "\r\n" not in text:
            raise
    # The text may have gained its carriage returns after it was annotated.
    returns = [found.start() - at for at, found in enumerate(re.finditer("\r\n", text))]
    return _annotated(Document(name, text), lines, returns)


def _annotated(document: Document, lines: list[tuple[int, str]], returns: list[int]) -> Document:
    spans: dict[str, list[Span]] = {}
    mentions: list[Any] = []
    rows = []
    for number, line in lines:
        line = line.strip()
        if line[0] == "T" and (found := _MENTION.fullmatch(_BLANKS.sub(" ", line))):
            name, label, places, quoted = found.groups()
            fragments = [list(map(int, each.split())) for each in places.split(";")]
            if returns:
                fragments = [[at + bisect_left(returns, at) for at in each] for each in fragments]
            spans[name] = spans_of(document.text, fragments, label, quoted, number)
            document.spans += spans[name]
            mentions.append([name, label.strip(), fragments])
        elif _OTHER_ROW.match(line):
            rows.append(line)
        else:
            message = f"{shown(line)} is not a brat row; write T1, a tab, and Label START END"
            raise Flaw(message, number)
    others = [row for row in rows if not _set_identifier(row, spans)]
    if others or any(len(spans[name]) > 1 for name, _, _ in mentions):
        document.meta["brat_mentions"] = mentions
    if others:
        document.meta["brat_rows"] = others
    return document


def _set_identifier(row: str, spans: dict[str, list[Span]]) -> bool:
    """Whether the row is a mention's first normalisation, which becomes its identifier."""
    found = _NORMALISATION.match(row)
    if not (found and found[1] in spans and spans[found[1]][0].identifier is None):
        return False
    for span in spans[found[1]]:
        span.identifier = found[2].removeprefix(_NO_DATABASE)
    return True


def files(document: Document, losses: Losses) -> dict[str, str]:
    text, unclaimed = document.text, Unclaimed(document)
    if text.startswith("\ufeff"):
        losses.add("byte-order marks (now spaces)")
        text = " " + text[1:]
    rows = list(map(losses.one_line, document.meta.get("brat_rows", [])))
    old = document.meta.get("brat_mentions", [])
    mentions = [
        (losses.one_word(name), span, parts)
        for name, label, parts in old
        if (span := unclaimed.claim(parts, label))
    ]
    taken = {name for name, _, _ in old} | {name for row in rows for name in row.split()[:1]}
    new_t, new_n = (
        filterfalse(taken.__contains__, map(form.format, count(1))) for form in ("T{}", "N{}")
    )
    mentions += [(next(new_t), span, [[span.start, span.end]]) for span in unclaimed.rest()]
    lines = []
    for name, span, parts in mentions:
        places, words = _row_cells(text, parts, losses)
        if not places:
            continue
        label = losses.replace(_NOT_IN_LABEL, "_", span.label, "spaces and colons in labels")
        lines.append(f"{name}\t{label} {places}\t{words}")
        if span.identifier:
            entry = ("" if ":" in span.identifier else _NO_DATABASE) + span.identifier
            lines.append(f"{next(new_n)}\tReference {name} {losses.one_word(entry)}\t{words}")
    if rows:
        lines += _still_anchored(rows, {line.split("\t")[0] for line in lines}, losses)
    return {".txt": text, ".ann": "\n".join([*lines, ""])}


def _row_cells(text: str, parts: Fragments, losses: Losses) -> tuple[str, str]:
    """A mention's offsets and words. A row is one line, so it is cut at line breaks and tabs."""
    start, end = parts[0]
    if len(parts) == 1 and (words := text[start:end]).isprintable():
        return f"{start} {end}", words
    cut = [each.span() for start, end in parts for each in _LINE.finditer(text, start, end)]
    if not cut or (cut[0][0], cut[-1][1]) != (parts[0][0], parts[-1][1]):
        losses.add("line breaks at the edge of a mention")
    return ";".join(f"{a} {b}" for a, b in cut), " ".join(text[a:b] for a, b in cut)


def _still_anchored(rows: list[str], mentions: set[str], losses: Losses) -> list[str]:
    """The relations, events and notes that refer to nothing which is gone."""
    cells = [[*row.split("\t"), ""] for row in rows]
    needed_by = defaultdict(list)
    for at, row in enumerate(cells):
        for name in _REFERENCE.findall(row[1]):
            needed_by[name].append(at)
    gone = list(needed_by.keys() - mentions - {row[0] for row in cells})
    dropped = set()
    while gone:
        for at in needed_by.pop(gone.pop(), []):
            dropped.add(at)
            gone.append(cells[at][0])
    losses.add("brat rows about mentions that are gone", len(dropped))
    return [row for at, row in enumerate(rows) if at not in dropped]
