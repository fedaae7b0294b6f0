"""Tables of terms: one a line, or in columns. CTD's downloads are tables with a # header."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from seqcrf.errors import InputError
from seqcrf.lexicons.lines import Lines, heading
from seqcrf.text.lexicon import Term

MAX_GROUPS = 256

# What a header may call each column, in lower case and with letters only.
_HEADINGS = {
    "term": re.compile(r"(concept|disease|chemical|drug|preferred)?(term|name)s?|text|entity"),
    "group": re.compile(r"(semantic|entity)?(group|type|label|category|class|tag)"),
    "identifier": re.compile(r"(concept|disease|chemical|drug|term)?(id|identifier|code)|cui"),
    "synonyms": re.compile(r"(mesh)?synonyms?"),
}
_IDENTIFIER = re.compile(r"[A-Za-z]+:\S*\d\S*|[A-Za-z_]*\d{4,}")
_TWO_WORDS_JOINED = re.compile(r'[^\W\d]{2}\d*["\s]*,"?[^\W\d]\w|"\s*,')  # not 1,2- or N,N-


class _Layout(NamedTuple):
    delimiter: str  # "" for a term a line
    skipped: int  # lines, down to the header
    places: dict[str, int]
    width: int
    doubtful: bool = False  # whether a comma and space may be inside a term


def _is_comment(line: str) -> bool:
    return line.lstrip(' "').startswith("#")


def _cells(line: str, delimiter: str) -> list[str]:
    """A line's cells, less empty ones at its end. No cell runs over a line break."""
    if delimiter in (",", ";"):
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
        cells = [cell.strip() for cell in cells]
    else:  # quotes are plain characters here, unless a spreadsheet put them round a whole cell
        cells = [cell.strip() for cell in (line.split(delimiter) if delimiter else [line])]
        cells = [c[1:-1].replace('""', '"') if c[:1] == '"' == c[1:][-1:] else c for c in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _rough_cells(line: str, delimiter: str) -> list[str]:
    """Cells for guessing the layout. A faulty line is reported later, with its number."""
    try:
        return _cells(line, delimiter)
    except csv.Error:
        return []


def _headed(path: Path, head: list[str]) -> _Layout | None:
    """The layout that a header gives. Only comments and titles may stand above it."""
    above: list[str] = []
    for index, line in enumerate(head):
        for delimiter in "\t,;|":
            cells = _rough_cells(line, delimiter)
            names = list(map(heading, cells))
            places = {
                role: found[0]
                for role, pattern in _HEADINGS.items()
                if (found := [i for i, name in enumerate(names) if pattern.fullmatch(name)])
            }
            if "term" not in places:
                if len(places) > 1 and not above and not _is_comment(line):
                    raise InputError(f"no column of {cells} is called term; rename one", path)
                continue
            if len(places) > 1 and all(len(_rough_cells(t, delimiter)) < len(cells) for t in above):
                return _Layout(delimiter, index + 1, places, len(cells))
            alone = len(cells) == 1 or any(delimiter in each for each in head[index + 1 :])
            if not above and not _is_comment(line) and alone and ", " not in line:
                return _Layout(delimiter if len(cells) > 1 else "", index + 1, places, len(cells))
        if not _is_comment(line):
            above.append(line)
    return None


def _delimiter(path: Path, lines: list[str]) -> str:
    """Commas are common inside terms, so they part columns only on good evidence."""
    if any("\t" in line.strip() for line in lines):
        return "\t"
    for delimiter in ";|":
        if all(delimiter in line for line in lines):
            return delimiter
    is_csv = path.name.lower().endswith((".csv", ".csv.gz"))
    if is_csv or all(map(_TWO_WORDS_JOINED.search, lines)):
        return ","
    tails = {line.rpartition(", ")[2].strip() for line in lines}
    if all(", " in line for line in lines) and len(tails) < len(lines):
        message = "what follows each comma may be a group or part of the term; add a first line"
        raise InputError(f'{message}, "term,group" or "term"', path)
    return ""


def _guessed(path: Path, head: list[str]) -> _Layout:
    """With no header: term, group, identifier, though plain identifiers may stand anywhere."""
    lines = [line for line in head if not _is_comment(line)]
    delimiter = _delimiter(path, lines)
    rows = [cells for line in lines if (cells := _rough_cells(line, delimiter))]
    width = min(max(map(len, rows), default=1), 3)
    order = list(range(width))
    places = {}
    for column in order[::-1] if width > 1 else []:
        values = [row[column] for row in rows if len(row) > column and row[column]]
        if values and all(map(_IDENTIFIER.fullmatch, values)):
            places["identifier"] = order.pop(column)
            break
    places |= dict(zip(("term", "group", "identifier"), order, strict=False))
    if "group" in places:
        full = [row for row in rows if len(row) > places["group"]]
        terms, groups = ({row[places[role]] for row in full} for role in ("term", "group"))
        if len(groups) > max(len(terms), 2):
            message = "more groups than terms, as if the columns were swapped; name them"
            raise InputError(f"{message} in a header, such as group,term", path)
    return _Layout(delimiter, 0, places, 3, delimiter == "," and len(set(map(len, rows))) > 1)


def read(path: Path, lines: Lines, head: list[str]) -> Iterator[Term]:
    if head and head[0].lstrip().startswith(("<?xml", "<rdf", '{"', '["')):
        raise InputError("XML and JSON are not lexicon layouts; use the OBO or TSV download", path)
    layout = _headed(path, head) or _guessed(path, head)
    places = [layout.places.get(role, layout.width) for role in _HEADINGS]
    groups: dict[str, str] = {}
    for number, line in islice(lines, layout.skipped, None):
        if _is_comment(line):
            continue
        try:
            cells = _cells(line, layout.delimiter)
        except csv.Error as error:
            raise InputError(f"bad quoting ({error}); mend the row", path, number) from None
        if len(cells) > layout.width:
            message = f"{len(cells)} columns, not {layout.width}; name them all in a header"
            raise InputError(f"{message}, and quote any term that holds a comma", path, number)
        if layout.doubtful and re.match('[^",]*, [^"]', line):
            message = "this comma may end a column or belong to the term; quote the term"
            raise InputError(f"{message}, or add a header such as term,group", path, number)
        term, group, identifier, synonyms = (cells[at] if at < len(cells) else "" for at in places)
        if cells and not term:
            raise InputError("this row has no term; fill it in or delete the row", path, number)
        if not cells:
            continue
        group = groups.setdefault(group.lower(), group)
        if len(groups) > MAX_GROUPS:
            message = f"over {MAX_GROUPS} groups, such as {group!r}; name the columns in a header"
            raise InputError(f"{message}, from term, group and id", path, number)
        yield term, group, identifier, True
        for synonym in filter(None, synonyms.split("|")):
            yield synonym, group, identifier, False
