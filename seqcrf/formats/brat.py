"""brat standoff: NAME.txt, and NAME.ann with a row such as `T1<tab>Disease 0 6<tab>Asthma`.

Nested mentions are all kept, and discontinuous ones follow the rule in fragments.py. N rows give
identifiers and A rows attributes. BioNLP's NAME.a1 and NAME.a2 are together one NAME.ann.
"""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, filterfalse, zip_longest
from typing import Any
from urllib.parse import quote, unquote

from seqcrf.base.files import open_bytes
from seqcrf.formats.brat_conf import NOT_IN_LABEL
from seqcrf.formats.common.fragments import Fragments, Unclaimed, spans_of
from seqcrf.formats.common.offsets import Place, by_quotes
from seqcrf.formats.common.source import Flaw, Source, excerpt
from seqcrf.formats.common.standoff import Rows, read_together
from seqcrf.formats.common.target import LINE_BREAKS, Losses
from seqcrf.text.document import Document
from seqcrf.text.span import Span

_MENTION = re.compile(
    r"(T\S*)\s+([^\t]+?) +(\d{1,19} +\d{1,19}(?: *; *\d{1,19} +\d{1,19})*)(?:\s(.*))?"
)
_BLANKS = re.compile(r"[^\S\t]+")
_NORMALISATION = re.compile(r"N\S*\s+\S+ +(T\S*) +(\S+)(?:\s+(.*))?")
_ATTRIBUTE = re.compile(r"[AM]\S*\s+(\S+) +(\S+)(?: +(\S.*))?")
_EVENT = re.compile(r"(E\S*)\s+\S+:(T\S*)")
_NOT_IN_WORD = re.compile(r"[\s|,:]|%(?=[0-9A-Fa-f]{2})")  # of an attribute; escaped as in a URL
_EMPTY = "%00"
_OTHER_ROW = re.compile(r"(?:[REAMN#]\S*\d|\*)\s")
_REFERENCE = re.compile(r"(?:^|(?<=[\s:]))[TER]\d+(?!\S)")
_NO_DATABASE = "ID:"  # brat requires DATABASE:ENTRY, and an identifier may be a bare entry
_LINE = re.compile(f"[^\t{LINE_BREAKS.pattern[1:]}+")


def read(source: Source) -> Iterator[Document]:
    return read_together(source, "brat", _annotate)


def _annotate(source: Source, document: Document, rows: Rows) -> None:
    found = [(number, _MENTION.fullmatch(_BLANKS.sub(" ", row)), row) for number, row in rows]
    for number, is_mention, row in found:
        if not (is_mention or _OTHER_ROW.match(row)):
            message = f"{excerpt(row)} is not a brat row; write T1, a tab, and Label START END"
            raise Flaw(message, number)
    spans: dict[str, list[Span]] = {}
    mentions: dict[int, list[Any]] = {}

    def build(place: Place) -> list[Span]:
        built = []
        for number, (name, label, places, quoted) in ((n, m.groups()) for n, m, _ in found if m):
            fragments = [[place(int(at)) for at in each.split()] for each in places.split(";")]
            spans[name] = spans_of(document.text, fragments, label, quoted, number)
            mentions[number] = [name, label.strip(), fragments]
            built += spans[name]
        return built

    with open_bytes(source.path) as stream:
        marked = stream.read(3).startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE))
    document.spans = by_quotes(document.text, build, marked)
    others, unusual = _add_details([row for _, is_mention, row in found if not is_mention], spans)
    if others or unusual or any(len(each) > 1 for each in spans.values()):
        document.meta["brat_mentions"] = list(mentions.values())
    document.meta |= {k: v for k, v in [("brat_rows", others), ("brat_attributes", unusual)] if v}


def _add_details(rows: list[str], spans: dict[str, list[Span]]) -> tuple[list[str], list[Any]]:
    """Give spans their identifiers and attributes; an event's attributes go to its trigger.

    Returns the other rows, and the attributes' rows that are not as we would write them.
    """
    triggers = {found[1]: found[2] for found in map(_EVENT.match, rows) if found}
    others, unusual = [], []
    concepts: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for row in rows:
        if (found := _NORMALISATION.fullmatch(row)) and found[1] in spans:
            concepts[found[1]].append((found[2].removeprefix(_NO_DATABASE), found[3] or ""))
            continue
        found = _ATTRIBUTE.fullmatch(row)
        name = found and triggers.get(found[2], found[2])
        if not (found and name in spans):
            others.append(row)
            continue
        key, value = _attribute(found)
        if key in (spans[name][0].attributes or {}):  # from another event of the same trigger
            others.append(row)
            continue
        for span in spans[name]:
            span.attributes = (span.attributes or {}) | {key: value}
        if name != found[2] or not found[3]:
            unusual.append([name, row])
    for name, linked in concepts.items():
        for span in spans[name]:
            span.identifier = "|".join(entry for entry, _ in linked)
            span.name = "|".join(filter(None, (concept for _, concept in linked))) or None
    return others, unusual


def _attribute(found: re.Match[str]) -> tuple[str, str]:
    """A row's name and value. One with no value is a flag."""
    return _unescaped(found[1]), _unescaped(found[3] or "yes")


def _escaped(word: str) -> str:
    return _NOT_IN_WORD.sub(lambda found: quote(found[0]), word) or _EMPTY


def _unescaped(word: str) -> str:
    return "" if word == _EMPTY else unquote(word)


def files(document: Document, losses: Losses, marked: bool) -> dict[str, str]:
    """If the text's file is `marked` with a byte-order mark, the offsets count it, as brat does."""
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
    as_read = {
        (name, *_attribute(found)): found
        for name, row in document.meta.get("brat_attributes", [])
        if (found := _ATTRIBUTE.fullmatch(row))
    }
    taken = {name for name, _, _ in old} | {name for row in rows for name in row.split()[:1]}
    taken |= {found[0].split()[0] for found in as_read.values()}
    new_t, new_n, new_a = (
        filterfalse(taken.__contains__, map(form.format, count(1)))
        for form in ("T{}", "N{}", "A{}")
    )
    mentions += [(next(new_t), span, [[span.start, span.end]]) for span in unclaimed.rest()]
    lines, attributes = [], []
    for name, span, parts in mentions:
        places, words = _row_cells(text, parts, marked, losses)
        if not places:
            continue
        label = losses.replace(NOT_IN_LABEL, "_", span.label, "spaces and colons in labels")
        lines.append(f"{name}\t{label} {places}\t{words}")
        lines += [f"{next(new_n)}\tReference {name} {each}" for each in _concepts(span, losses)]
        attributes += [(name, *each) for each in (span.attributes or {}).items()]
    rows = _still_anchored(rows, {line.split("\t")[0] for line in lines}, losses)
    present = {line.split("\t")[0] for line in lines + rows}
    for name, key, value in attributes:
        found = as_read.get((name, key, value))
        if found and found[2] in present:
            lines.append(losses.one_line(found[0]))
        else:
            lines.append(f"{next(new_a)}\t{_escaped(key)} {name} {_escaped(value)}")
    return {".txt": text, ".ann": "\n".join([*lines, *rows, ""])}


def _concepts(span: Span, losses: Losses) -> Iterator[str]:
    """The end of an N row for each of a span's identifiers: DATABASE:ENTRY, a tab and the name."""
    entries = span.identifier.split("|") if span.identifier else []
    names = (span.name or "").split("|", len(entries) - 1) if entries else []
    losses.add("concepts' names", bool(span.name and not entries))
    for entry, name in zip_longest(entries, names, fillvalue=""):
        is_whole = ":" in entry and not entry.startswith(_NO_DATABASE)
        yield f"{'' if is_whole else _NO_DATABASE}{losses.one_word(entry)}\t{losses.one_cell(name)}"


def _row_cells(text: str, parts: Fragments, shift: int, losses: Losses) -> tuple[str, str]:
    """A mention's offsets and words. A row is one line, so it is cut at line breaks and tabs."""
    cut = [each.span() for start, end in parts for each in _LINE.finditer(text, start, end)]
    if not cut or (cut[0][0], cut[-1][1]) != (parts[0][0], parts[-1][1]):
        losses.add("line breaks at the edge of a mention")
    return ";".join(f"{a + shift} {b + shift}" for a, b in cut), " ".join(text[a:b] for a, b in cut)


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
