"""Tables of terms: one a line, or in columns. CTD's downloads are tables with a # header."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from pathlib import Path

from seqcrf.errors import InputError
from seqcrf.lexicons.column_layout import HEADINGS, cells_of, is_comment, layout_of
from seqcrf.lexicons.lines import Lines
from seqcrf.text.lexicon import Term

MAX_GROUPS = 256


def read(path: Path, lines: Lines, head: list[str]) -> Iterator[Term]:
    if head and head[0].lstrip().startswith(("<?xml", "<rdf", '{"', '["')):
        raise InputError("XML and JSON are not lexicon layouts; use the OBO or TSV download", path)
    layout = layout_of(path, head)
    pick = itemgetter(*(layout.places.get(role, layout.width) for role in HEADINGS))
    padding = [""] * (layout.width + 1)  # an absent column reads one of these
    groups: dict[str, str] = {}
    for number, line in islice(lines, layout.skipped, None):
        if "#" in line and is_comment(line):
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
        term, group, identifier, synonyms = pick(cells + padding)
        if not term:
            raise InputError("this row has no term; fill it in or delete the row", path, number)
        group = groups.setdefault(group.lower(), group)
        if len(groups) > MAX_GROUPS:
            message = f"over {MAX_GROUPS} groups, such as {group!r}; name the columns in a header"
            raise InputError(f"{message}, from term, group and id", path, number)
        yield term, group, identifier, True
        if synonyms:
            for synonym in filter(None, synonyms.split("|")):
                yield synonym, group, identifier, False
