"""UMLS: English, unsuppressed strings of MRCONSO.RRF, grouped through MRSTY.RRF and SemGroups.

A release comes with its large tables cut into parts, as MRCONSO.RRF.aa.gz and .ab.gz. The cuts
fall anywhere, even inside a character.
"""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from string import ascii_lowercase

from seqcrf.base.errors import InputError
from seqcrf.base.files import open_bytes
from seqcrf.lexicons.readers.lines import Lines, numbered_lines, too_few_fields
from seqcrf.lexicons.source import EXACT, MAIN, ReadingLog, Term

_ROW = re.compile(r"C\w\d{6}\|")
_PART = re.compile(r"(.*\.rrf)\.(?!gz$)([a-z]{2})(\.gz)?", re.I)
_CUI, _LAT, _TS, _STT, _ISPREF, _STR, _SUPPRESS = 0, 1, 2, 4, 6, 14, 16


def _is_named(path: Path, start: str) -> bool:
    return path.name.lower().startswith(start.lower())


def among(files: list[Path]) -> list[Path]:
    return [file for file in files if _is_named(file, "MRCONSO.RRF")]


def without_later_parts(files: list[Path]) -> list[Path]:
    """One file for each table: any part of a table stands for all its parts."""
    tables: dict[Path, Path] = {}
    for file in files:
        part = _PART.fullmatch(file.name)
        tables.setdefault(file.with_name(part[1]) if part else file, file)
    return list(tables.values())


def recognises(path: Path, head: list[str]) -> bool:
    if _is_named(path, "MRSTY.RRF") or _is_named(path, "SemGroups"):
        raise InputError("this part of UMLS holds no terms; name MRCONSO.RRF or its folder", path)
    return bool(head and _ROW.match(head[0]) and head[0].count("|") > _SUPPRESS)


def _joined_lines(path: Path, table: str) -> Lines:
    found = (_PART.fullmatch(file.name) for file in sorted(path.parent.iterdir()))
    parts = {part[2].lower(): part[0] for part in found if part and part[1] == table}
    rest, number = b"", 0
    for letters, _ in zip(map("".join, product(ascii_lowercase, repeat=2)), parts, strict=False):
        if letters not in parts:
            raise InputError(f"{table}.{letters} is missing; put it in this folder", path)
        with open_bytes(path.with_name(parts[letters])) as stream:
            for line in stream:
                line, rest = rest + line, b""
                if not line.endswith(b"\n"):
                    rest = line
                    continue
                number += 1
                try:
                    yield number, line.decode().rstrip("\r\n")
                except UnicodeDecodeError:
                    raise InputError("not UTF-8 text; get a fresh copy", path, number) from None
    if rest:
        raise InputError(f"the last part of {table} is missing; put it in this folder", path)


def _rows(path: Path, width: int) -> Iterator[list[str]]:
    part = _PART.fullmatch(path.name)
    for number, line in _joined_lines(path, part[1]) if part else numbered_lines(path):
        fields = line.split("|")
        if len(fields) < width:
            raise too_few_fields(len(fields), width, path, number)
        yield fields


def _rows_beside(path: Path, name: str, width: int) -> Iterator[list[str]]:
    found = [file for file in sorted(path.parent.iterdir()) if _is_named(file, name)]
    if not found:
        raise InputError(f"semantic groups need UMLS's {name} file; put it in this folder", path)
    for file in without_later_parts(found):
        yield from _rows(file, width)


def read(path: Path, log: ReadingLog) -> Iterator[Term]:
    log.describe("UMLS")
    group_of_type = {row[2].strip(): row[1].strip() for row in _rows_beside(path, "SemGroups", 4)}
    groups: dict[str, tuple[str, ...]] = {}
    for concept, semantic_type, *_ in _rows_beside(path, "MRSTY.RRF", 2):
        known, group = groups.get(concept, ()), group_of_type.get(semantic_type)
        if group and group not in known:
            groups[concept] = (*known, group)
    for row in _rows(path, _SUPPRESS + 1):
        if row[_LAT] != "ENG":
            log.left_out["strings in other languages"] += 1
        elif row[_SUPPRESS] not in ("N", ""):
            log.left_out["suppressed strings"] += 1
        else:
            main = row[_TS] == "P" and row[_STT] == "PF" and row[_ISPREF] == "Y"
            for group in groups.get(row[_CUI], ("",)):
                yield row[_STR], group, row[_CUI], MAIN if main else EXACT
