"""Tables of terms: one a line, or in columns. CTD's downloads are tables with a # header."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from pathlib import Path

from seqcrf.base.errors import InputError
from seqcrf.lexicons.readers.column_layout import cells_of, is_comment, layout_of
from seqcrf.lexicons.readers.lines import Lines
from seqcrf.lexicons.source import EXACT, MAIN, ReadingLog, Term
from seqcrf.text.normalise import fold

MAX_GROUPS = 256
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+")  # a long code, as a spreadsheet saves it


def _refuse_broken_cells(path: Path, lines: Lines, delimiter: str) -> Lines:
    """Between tabs or bars a stray quote is part of its term. But where one opens a line's last
    cell and the next closes a line's first, a spreadsheet has saved a cell with a line break."""
    opened = None
    for number, line in lines:
        if '"' in line:
            cells = line.split(delimiter) if delimiter else [line]
            first, last = cells[0].strip(), cells[-1].strip()
            if opened and first.endswith('"') and first.count('"') % 2:
                raise InputError("a cell holds a line break; put it on one line", path, opened)
            opened = number if last.startswith('"') and last.count('"') % 2 else None
        elif opened and delimiter in line:
            opened = None
        yield number, line


def read(path: Path, lines: Lines, head: list[tuple[int, str]], log: ReadingLog) -> Iterator[Term]:
    if head and head[0][1].lstrip().startswith(("<?xml", "<rdf", '{"', '["', "[{")):
        raise InputError("XML and JSON are not lexicon layouts; use the OBO or TSV download", path)
    layout = layout_of(path, head)
    log.describe(str(layout))
    titles = sum(not is_comment(line) for _, line in head[: layout.skipped - bool(layout.header)])
    log.left_out["title lines"] += titles
    roles = ("term", "group", "identifier", "aliases")
    pick = itemgetter(*(layout.places.get(role, [layout.width])[0] for role in roles))
    synonyms = layout.places.get("synonyms", [])
    padding = [""] * (layout.width + 1)  # an absent column reads one of these
    groups: dict[str, str] = {}
    rows = _refuse_broken_cells(path, islice(lines, layout.skipped, None), layout.delimiter)
    for number, line in rows:
        if "#" in line and is_comment(line):
            log.left_out["lines that start with #"] += bool(line.strip("# "))
            continue
        try:
            cells = cells_of(line, layout.delimiter)
        except csv.Error as error:
            raise InputError(f"bad quoting ({error}); mend the row", path, number) from None
        if not cells:
            continue
        if len(cells) > layout.width:
            message = f"{len(cells)} columns, not {layout.width}; name them all in a header"
            raise InputError(f"{message}, and quote any term that holds a comma", path, number)
        if layout.doubtful and re.match('[^",]*, [^"]', line):
            message = "this comma may end a column or belong to the term; quote the term"
            raise InputError(f"{message}, or add a header such as term,group", path, number)
        cells += padding
        term, group, identifier, aliases = pick(cells)
        if "E+" in identifier and _ROUNDED.fullmatch(identifier):
            message = f"a spreadsheet has rounded the code {identifier}; save that column as text"
            raise InputError(message, path, number)
        if not term:
            raise InputError("this row has no term; fill it in or delete the row", path, number)
        group = groups.setdefault(fold(group), group)
        if len(groups) > MAX_GROUPS:
            message = f"over {MAX_GROUPS} groups, such as {group!r}; name the columns in a header"
            raise InputError(f"{message}, from term, group and id", path, number)
        yield term, group, identifier, MAIN
        for at in synonyms:
            for synonym in _items(cells[at]):
                yield synonym, group, identifier, EXACT
        if aliases:
            log.aliases |= dict.fromkeys(_items(aliases), identifier)


def _items(cell: str) -> Iterator[str]:
    return filter(None, map(str.strip, cell.split("|" if "|" in cell else ";")))
