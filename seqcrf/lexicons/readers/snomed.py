"""SNOMED CT's RF2 descriptions. A concept's group is the tag of its fully specified name."""

import re
from collections.abc import Iterator
from pathlib import Path

from seqcrf.base.errors import InputError
from seqcrf.lexicons.lexicon import Term
from seqcrf.lexicons.readers.lines import Lines, heading, too_few_fields

_COLUMNS = ("id", "effectivetime", "active", "conceptid", "typeid", "term")
_FULL_NAME, _SYNONYM = "900000000000003001", "900000000000013009"
_TAGGED = re.compile(r"(.*\S)\s+\(([^()]+)\)")


def among(files: list[Path]) -> list[Path]:
    """A release's description files: its snapshots, where it has any."""
    found = [file for file in files if file.name.lower().startswith("sct2_description")]
    return [file for file in found if "snapshot" in file.name.lower()] or found


def _is_header(line: str) -> bool:
    return "effectivetime" in heading(line) and "moduleid" in heading(line)


def recognises(head: list[str]) -> bool:
    return any(map(_is_header, head))


def _active(path: Path, lines: Lines) -> list[tuple[str, str, str]]:
    """(concept, type, term). A full release lists every past state, and the latest counts."""
    rest = iter(lines)
    number, header = next(pair for pair in rest if _is_header(pair[1]))
    names = list(map(heading, header.split("\t")))
    if not set(_COLUMNS) <= set(names):
        message = "not tab-separated RF2 descriptions; name the release's sct2_Description file"
        raise InputError(message, path, number)
    places = [names.index(name) for name in _COLUMNS]
    width = max(places) + 1
    latest: dict[str, tuple[str, ...]] = {}
    for number, line in rest:
        fields = line.split("\t")
        if len(fields) < width:
            raise too_few_fields(len(fields), width, path, number)
        row = tuple([fields[place].strip() for place in places])
        if not (row[0] + row[3] + row[4]).isdigit():
            message = "an identifier is not all digits; get a copy that no spreadsheet has saved"
            raise InputError(message, path, number)
        if row[1] >= latest.get(row[0], row)[1]:
            latest[row[0]] = row
    return [(row[3], row[4], row[5]) for row in latest.values() if row[2] == "1"]


def read(path: Path, lines: Lines) -> Iterator[Term]:
    descriptions = _active(path, lines)
    groups = {
        concept: tagged[2]
        for concept, kind, text in descriptions
        if kind == _FULL_NAME and (tagged := _TAGGED.fullmatch(text))
    }
    for concept, kind, text in descriptions:
        if kind in (_FULL_NAME, _SYNONYM):
            group = groups.get(concept, "")
            name = text.removesuffix(f"({group})").rstrip() if group else text
            yield name, group, concept, kind == _FULL_NAME
