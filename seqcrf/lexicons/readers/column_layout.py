"""Which delimiter and columns a table of terms has, judged from its first lines."""

import csv
import logging
import re
from pathlib import Path
from typing import NamedTuple

from seqcrf.base.errors import InputError
from seqcrf.lexicons.readers.lines import heading

_MOST_TITLE_LINES = _FEWEST_ROWS_BELOW_TITLE = 3

# What a header may call each column, in lower case and with letters only.
HEADINGS = {
    "term": re.compile(r"(concept|disease|chemical|drug|preferred)?(term|name)s?|text|entity"),
    "group": re.compile(r"(semantic|entity)?(group|type|label|category|class|tag)"),
    "identifier": re.compile(r"(concept|disease|chemical|drug|term)?(id|identifier|code)|cui"),
    "synonyms": re.compile(r"(mesh)?synonyms?"),
}
_IDENTIFIER = re.compile(r"[A-Za-z]+:\S*\d\S*|[A-Za-z_]*\d{4,}")
_TITLE_END = re.compile(r":\s*$|^\s*[-=_*~]{3,}\s*$")
_TWO_WORDS_JOINED = re.compile(r'[^\W\d]{2}\d*["\s]*,"?[^\W\d]\w|"\s*,')  # not 1,2- or N,N-


class Layout(NamedTuple):
    delimiter: str  # "" for a term a line
    skipped: int  # lines, down to the header or the title
    places: dict[str, int]
    width: int
    doubtful: bool = False  # whether a comma and space may be inside a term


def is_comment(line: str) -> bool:
    return line.lstrip(' "').startswith("#")


def cells_of(line: str, delimiter: str) -> list[str]:
    """A line's cells, less empty ones at its end. No cell runs over a line break."""
    if delimiter in (",", ";") and '"' in line:
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
        cells = list(map(str.strip, row))
    else:
        cells = list(map(str.strip, line.split(delimiter))) if delimiter else [line.strip()]
        if '"' in line:  # plain characters here, unless a spreadsheet put them round a whole cell
            cells = [c[1:-1].replace('""', '"') if c[:1] == '"' == c[1:][-1:] else c for c in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _rough_cells(line: str, delimiter: str) -> list[str]:
    """Cells for guessing the layout. A faulty line is reported later, with its number."""
    try:
        return cells_of(line, delimiter)
    except csv.Error:
        return []


def _headed(path: Path, head: list[str]) -> Layout | None:
    """The layout that a header gives. Only comments and titles may stand above it."""
    above: list[str] = []
    for index, line in enumerate(head):
        may_be_header = not above or HEADINGS["term"].search(heading(line))
        for delimiter in "\t,;|" if may_be_header else "":
            cells = _rough_cells(line, delimiter)
            names = list(map(heading, cells))
            places = {
                role: found[0]
                for role, pattern in HEADINGS.items()
                if (found := [i for i, name in enumerate(names) if pattern.fullmatch(name)])
            }
            if "term" not in places:
                if len(places) > 1 and not above and not is_comment(line):
                    raise InputError(f"no column of {cells} is called term; rename one", path)
                continue
            if len(places) > 1 and all(len(_rough_cells(t, delimiter)) < len(cells) for t in above):
                return Layout(delimiter, index + 1, places, len(cells))
            alone = len(cells) == 1 or any(delimiter in each for each in head[index + 1 :])
            if not above and not is_comment(line) and alone and ", " not in line:
                return Layout(delimiter if len(cells) > 1 else "", index + 1, places, len(cells))
        if not is_comment(line):
            above.append(line)
    return None


def _delimiter(path: Path, lines: list[str]) -> str:
    """Commas are common inside terms, so they part columns only on good evidence."""
    tabbed = sum("\t" in line.strip() for line in lines)
    if tabbed * 2 > len(lines):
        return "\t"
    for delimiter in ";|":
        if all(delimiter in line for line in lines):
            return delimiter
    if all(map(_TWO_WORDS_JOINED.search, lines)):
        return ","
    return "\t" if tabbed else "," if path.name.lower().endswith((".csv", ".csv.gz")) else ""


def _title_lines(path: Path, lines: list[str]) -> int:
    """How many lines at the top are a title: they lack the columns that all the rows below have,
    or end in a colon or an underline. A bare phrase above a bare list may be a term, and stays.
    """
    for count in range(1, min(_MOST_TITLE_LINES + 1, len(lines))):
        title, rows = lines[:count], lines[count:]
        if _TITLE_END.search(title[-1]) and not any(map(_TITLE_END.search, rows)):
            return count
        delimiter = _delimiter(path, rows)
        if delimiter and len(rows) >= _FEWEST_ROWS_BELOW_TITLE:
            widths = [len(_rough_cells(line, delimiter)) for line in lines]
            if max(widths[:count]) == 1 and 1 not in widths[count:]:
                return count
    return 0


def _guessed(path: Path, head: list[str]) -> Layout:
    """With no header: term, group, identifier, though plain identifiers may stand anywhere."""
    lines = [line for line in head if not is_comment(line)]
    delimiter = _delimiter(path, lines)
    tails = {line.rpartition(", ")[2].strip() for line in lines}
    if not delimiter and all(", " in line for line in lines) and len(tails) < len(lines):
        message = "what follows each comma may be a group or part of the term; add a first line"
        raise InputError(f'{message}, "term,group" or "term"', path)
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
    doubtful = delimiter == "," and len(set(map(len, rows))) > 1
    return Layout(delimiter, 0, places, 3, doubtful)


def layout_of(path: Path, head: list[str]) -> Layout:
    if layout := _headed(path, head):
        return layout
    uncommented = [at for at, line in enumerate(head) if not is_comment(line)]
    count = _title_lines(path, [head[at] for at in uncommented])
    if not count:
        return _guessed(path, head)
    message = "%s: took %r for a title; if it is a term, add a header such as term,group"
    logging.getLogger("seqcrf").warning(message, path, head[uncommented[0]][:70])
    below = uncommented[count - 1] + 1
    layout = _headed(path, head[below:]) or _guessed(path, head[below:])
    return layout._replace(skipped=below + layout.skipped)
