"""Which delimiter and columns a table of terms has, judged from its first lines."""

import csv
import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from seqcrf.base.errors import InputError
from seqcrf.lexicons.readers.lines import column_name

_MOST_TITLE_LINES = _FEWEST_ROWS_BELOW_TITLE = 3
_MOST_UNSHARED_GROUPS = 10

# What a header may call each column, in lower case and with letters only. The first pattern that
# fits any column counts.
_THING = "(concept|disease|chemical|drug|medication|preferred|term)?"
_HEADINGS = {
    "term": [f"{_THING}(term|name)s?|text|entity", "preferredlabel|description|display|str"],
    "group": ["(semantic|entity)?(group|type|label|category|class|tag)"],
    "identifier": [
        f"{_THING}(id|identifier|code)|cui",
        "(icd|icdcm|snomed|snomedct|sct|rxnorm|rx|loinc|atc|mesh|umls|hpo|omim)(id|code|cui)?",
        "(?!alt|parent).*(code|identifier)",
    ],
    "synonyms": [".*synonyms?|aliases|abbreviations?"],
    "aliases": [f"alt{_THING}ids?"],
}
_MAY_BE_TEXT = ("text", "description")
_TERM_HEADING = re.compile("|".join(_HEADINGS["term"]))
_IDENTIFIER = re.compile(r"[A-Za-z]+:\S*\d\S*|[A-Za-z_]*\d{3,}(-\d)?|[A-Z\d]\d\d(\.\w+)?")
_TITLE_END = re.compile(r":\s*$|^\s*[-=_*~]{3,}\s*$")
_LIKE_A_TITLE = re.compile(
    r"(list|table) of .*|.* (list|terms|names|lexicon|dictionary|vocabulary)|diagnos[ie]s"
    r"|(drug|medication|medicine|chemical|disease|condition|problem|symptom|keyword|concept)s?",
    re.I,
)
_TWO_WORDS_JOINED = re.compile(r'[^\W\d]{2}\d*["\s]*,"?[^\W\d]\w|"\s*,')  # not 1,2- or N,N-


class ColumnLayout(NamedTuple):
    delimiter: str  # "" for a term a line
    skipped: int  # lines, down to the header or the title
    places: dict[str, list[int]]  # the columns of each role; only synonyms may have several
    width: int
    header: tuple[str, ...] = ()
    doubtful: bool = False  # whether a comma and space may be inside a term

    @property
    def names_only_terms(self) -> bool:
        """Whether its header could not be that of a table of documents."""
        if not self.header or column_name(self.header[self.places["term"][0]]) in _MAY_BE_TEXT:
            return False
        return "synonyms" in self.places or sum(map(len, self.places.values())) == self.width

    def __str__(self) -> str:
        if not self.delimiter:
            return "a term a line"
        names = self.header or [f"column {at + 1}" for at in range(self.width)]
        parts = [f"{role} from {names[at]}" for role, own in self.places.items() for at in own]
        used = {at for own in self.places.values() for at in own}
        ignored = [name for at, name in enumerate(self.header) if at not in used]
        return ", ".join(parts) + (f"; ignored: {', '.join(ignored)}" if ignored else "")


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


def _places(cells: list[str]) -> dict[str, list[int]]:
    names, places = list(map(column_name, cells)), {}
    for role, patterns in _HEADINGS.items():
        for pattern in patterns:
            if found := [at for at, name in enumerate(names) if re.fullmatch(pattern, name)]:
                places[role] = found if role == "synonyms" else found[:1]
                break
    return places


def _headed(path: Path, head: list[str]) -> ColumnLayout | None:
    """The layout that a header gives. Only comments and titles may stand above it."""
    above: list[str] = []
    for index, line in enumerate(head):
        may_be_header = not above or _TERM_HEADING.search(column_name(line))
        for delimiter in "\t,;|" if may_be_header else "":
            cells = _rough_cells(line, delimiter)
            places, first = _places(cells), not above and not is_comment(line)
            if "term" not in places:
                if first and len(cells) > 1 and places.keys() - {"group"}:
                    raise InputError(f"no column of {cells} is called term; rename one", path)
                continue
            if any(map(_IDENTIFIER.fullmatch, cells)) and "identifier" not in places:
                continue  # a row of data, whose term is a word such as "name"
            header = tuple(cell.lstrip("# ") for cell in cells)
            layout = ColumnLayout(
                delimiter * (len(cells) > 1), index + 1, places, len(cells), header
            )
            if len(places) > 1 and all(len(_rough_cells(t, delimiter)) < len(cells) for t in above):
                return layout
            alone = len(cells) == 1 or any(delimiter in each for each in head[index + 1 :])
            if first and alone and ", " not in line:
                return layout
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


def _title_lines(path: Path, numbered: list[tuple[int, str]]) -> int:
    """How many lines at the top are a title. One that may as well be a term is refused."""
    lines = [line for _, line in numbered]
    gaps = [later[0] > earlier[0] + 1 for earlier, later in pairwise(numbered)]
    doubtful = len(lines) > 1 and bool(_LIKE_A_TITLE.fullmatch(lines[0].strip(' \t,;|"')))
    for count in range(1, min(_MOST_TITLE_LINES + 1, len(lines))):
        title, rows = lines[:count], lines[count:]
        if _TITLE_END.search(title[-1]) and not any(map(_TITLE_END.search, rows)):
            return count
        delimiter = _delimiter(path, rows)
        widths = [len(_rough_cells(line, delimiter)) for line in lines]
        if len(rows) >= _FEWEST_ROWS_BELOW_TITLE and max(widths[:count]) == 1:
            apart = gaps[count - 1] and not any(gaps[count:])
            narrower = min(widths[count:]) > 1
            if apart and narrower:
                return count
            doubtful |= apart or narrower
    if doubtful:
        message = f"{lines[0][:70]!r} may be a title or a term. Start a title with #; above a term"
        raise InputError(f'{message}, put a header: "term" or "term,group"', path, numbered[0][0])
    return 0


def _guessed(path: Path, head: list[str]) -> ColumnLayout:
    """With no header: term, group, identifier, though plain identifiers may stand anywhere."""
    lines = [line for line in head if line.strip(" \t,;|") and not is_comment(line)]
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
        if len(values) > 1 and all(map(_IDENTIFIER.fullmatch, values[1:])):
            raise _unknown_header(path, rows[0])
    places |= dict(zip(("term", "group", "identifier"), order, strict=False))
    if "group" in places:
        full = [row for row in rows if len(row) > places["group"]]
        terms, groups = ([row[places[role]] for row in full] for role in ("term", "group"))
        if len(set(groups)) > max(len(set(terms)), 2):
            message = "more groups than terms, as if the columns were swapped; name them"
            raise InputError(f"{message} in a header, such as group,term", path)
        if len(groups) > 1 and "group" in _places(groups[:1]) and groups[0] not in groups[1:]:
            raise _unknown_header(path, rows[0])
        if len(set(groups)) == len(groups) > _MOST_UNSHARED_GROUPS:
            message = f"no two rows share a group, so {groups[0]!r} may be a code or a synonym"
            raise InputError(f"{message}; name the columns in a header, such as term,id", path)
    doubtful = delimiter == "," and len(set(map(len, rows))) > 1
    return ColumnLayout(delimiter, 0, {role: [at] for role, at in places.items()}, 3, (), doubtful)


def _unknown_header(path: Path, cells: list[str]) -> InputError:
    message = f"{cells} may be a header or a row; name the columns in a header, from term, group"
    return InputError(f"{message}, id and synonyms", path)


def layout_of(path: Path, numbered: list[tuple[int, str]]) -> ColumnLayout:
    """From the first lines that are not blank, with their numbers."""
    head = [line for _, line in numbered]
    if layout := _headed(path, head):
        return layout
    uncommented = [
        at for at, line in enumerate(head) if line.strip(" \t,;|") and not is_comment(line)
    ]
    count = _title_lines(path, [numbered[at] for at in uncommented])
    if not count:
        return _guessed(path, head)
    below = uncommented[count - 1] + 1
    layout = _headed(path, head[below:]) or _guessed(path, head[below:])
    return layout._replace(skipped=below + layout.skipped)
