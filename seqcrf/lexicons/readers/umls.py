"""UMLS: English, unsuppressed strings of MRCONSO.RRF, grouped through MRSTY.RRF and SemGroups."""

import re
from collections.abc import Iterator
from pathlib import Path

from seqcrf.base.errors import InputError
from seqcrf.lexicons.lexicon import Term
from seqcrf.lexicons.readers.lines import Lines, numbered_lines, too_few_fields

_ROW = re.compile(r"C\w\d{6}\|")
_CUI, _LAT, _TS, _STT, _ISPREF, _STR, _SUPPRESS = 0, 1, 2, 4, 6, 14, 16


def _is_named(path: Path, start: str) -> bool:
    return path.name.lower().startswith(start.lower())


def among(files: list[Path]) -> list[Path]:
    return [file for file in files if _is_named(file, "MRCONSO.RRF")]


def recognises(path: Path, head: list[str]) -> bool:
    if _is_named(path, "MRSTY.RRF") or _is_named(path, "SemGroups"):
        raise InputError("this part of UMLS holds no terms; name MRCONSO.RRF or its folder", path)
    return bool(among([path]) or (head and _ROW.match(head[0]) and head[0].count("|") > _SUPPRESS))


def _rows(path: Path, lines: Lines, width: int) -> Iterator[list[str]]:
    for number, line in lines:
        fields = line.split("|")
        if len(fields) < width:
            raise too_few_fields(len(fields), width, path, number)
        yield fields


def _rows_beside(path: Path, name: str, width: int) -> Iterator[list[str]]:
    found = [file for file in sorted(path.parent.iterdir()) if _is_named(file, name)]
    if not found:
        raise InputError(f"semantic groups need UMLS's {name} file; put it in this folder", path)
    for file in found:
        yield from _rows(file, numbered_lines(file), width)


def read(path: Path, lines: Lines) -> Iterator[Term]:
    group_of_type = {row[2].strip(): row[1].strip() for row in _rows_beside(path, "SemGroups", 4)}
    groups: dict[str, tuple[str, ...]] = {}
    for concept, semantic_type, *_ in _rows_beside(path, "MRSTY.RRF", 2):
        known, group = groups.get(concept, ()), group_of_type.get(semantic_type)
        if group and group not in known:
            groups[concept] = (*known, group)
    for row in _rows(path, lines, _SUPPRESS + 1):
        if row[_LAT] == "ENG" and row[_SUPPRESS] in ("N", ""):
            main = row[_TS] == "P" and row[_STT] == "PF" and row[_ISPREF] == "Y"
            for group in groups.get(row[_CUI], ("",)):
                yield row[_STR], group, row[_CUI], main
