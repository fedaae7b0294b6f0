"""SNOMED CT's RF2 files. A concept's group is the tag of its fully specified name.

An edition is the international release and its extensions, which may add to or retire any of its
rows. So all the files are read as one release, in which the latest state of each row counts.
"""

import logging
import re
from collections.abc import Iterator
from pathlib import Path

from seqcrf.base.errors import InputError
from seqcrf.lexicons.readers.lines import column_name, numbered_lines, too_few_fields
from seqcrf.lexicons.source import EXACT, MAIN, ReadingLog, Term

_CONCEPT_COLUMNS = ("id", "effectivetime", "active")
_DESCRIPTION_COLUMNS = (*_CONCEPT_COLUMNS, "conceptid", "typeid", "term")
_FULL_NAME, _SYNONYM = "900000000000003001", "900000000000013009"
_TAGGED = re.compile(r"(.*\S)\s+\(([^()]+)\)")
_VIEW = re.compile("full|delta")


def _of_kind(files: list[Path], kind: str) -> list[Path]:
    """A full or delta file says nothing that its own snapshot does not."""
    found = [file for file in files if re.match(f"x?sct2_{kind}_", file.name.lower())]
    names = {file.name.lower() for file in found}
    snapshots = {name: _VIEW.sub("snapshot", name) for name in names if _VIEW.search(name)}
    return [file for file in found if snapshots.get(file.name.lower()) not in names]


def among(files: list[Path]) -> list[Path]:
    return _of_kind(files, "description")


def _is_header(line: str) -> bool:
    return "effectivetime" in column_name(line) and "moduleid" in column_name(line)


def recognises(head: list[str]) -> bool:
    return any(map(_is_header, head))


def _latest(paths: list[Path], columns: tuple[str, ...]) -> list[tuple[str, ...]]:
    """Each row in its latest state."""
    latest: dict[str, tuple[str, ...]] = {}
    for path in paths:
        lines = numbered_lines(path)
        number, header = next((pair for pair in lines if _is_header(pair[1])), (1, ""))
        names = list(map(column_name, header.split("\t")))
        if not set(columns) <= set(names):
            message = f"no tab-separated columns {', '.join(columns)}; name the release's folder"
            raise InputError(f"{message} or its sct2_Description file", path, number)
        places = [names.index(name) for name in columns]
        width = max(places) + 1
        for number, line in lines:
            fields = line.split("\t")
            if len(fields) < width:
                raise too_few_fields(len(fields), width, path, number)
            row = tuple([fields[place].strip() for place in places])
            if not "".join(row[:5]).isdigit():
                message = "an identifier is not all digits; get a copy that no spreadsheet saved"
                raise InputError(message, path, number)
            if row[1] >= latest.get(row[0], row)[1]:
                latest[row[0]] = row
    return list(latest.values())


def read(paths: list[Path], log: ReadingLog) -> Iterator[Term]:
    """From description files, and the concept files beside them."""
    rows = _latest(paths, _DESCRIPTION_COLUMNS)
    beside = sorted({file for path in paths for file in path.parent.iterdir()})
    if not (concepts := _of_kind(beside, "concept")):
        log.describe("SNOMED CT with no sct2_Concept file, so retired concepts are kept")
        logging.getLogger("seqcrf").warning(
            "%s: no sct2_Concept file lies beside it to say which concepts are retired", paths[0]
        )
    else:
        log.describe("SNOMED CT")
    retired = {row[0] for row in _latest(concepts, _CONCEPT_COLUMNS) if row[2] != "1"}
    descriptions = [row[3:] for row in rows if row[2] == "1" and row[3] not in retired]
    log.left_out["retired descriptions"] += len(rows) - len(descriptions)
    groups = {
        concept: tagged[2]
        for concept, kind, text in descriptions
        if kind == _FULL_NAME and (tagged := _TAGGED.fullmatch(text))
    }
    for concept, kind, text in descriptions:
        if kind in (_FULL_NAME, _SYNONYM):
            group = groups.get(concept, "")
            name = text.removesuffix(f"({group})").rstrip() if group else text
            yield name, group, concept, MAIN if kind == _FULL_NAME else EXACT
