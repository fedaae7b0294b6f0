"""OBO ontologies: the name and synonyms of each [Term] that is not obsolete."""

import re
from collections.abc import Iterator
from pathlib import Path

from seqcrf.base.errors import InputError
from seqcrf.lexicons.lexicon import Term
from seqcrf.lexicons.readers.lines import Lines

_QUOTED = re.compile(r'"((?:[^"\\]++|\\.)*)"')
_TRAILER = re.compile(r"\s(?:!\s.*|\{[^{}]*=[^{}]*\}\s*(?:!.*)?)$")  # a comment, or {key=value}
_ESCAPE = re.compile(r"\\(.)")


def recognises(path: Path, head: list[str]) -> bool:
    return path.name.lower().endswith((".obo", ".obo.gz")) or any(
        line.strip().lower().startswith(("format-version:", "[term]")) for line in head
    )


def _unescaped(value: str) -> str:
    if "\\" in value:
        value = _ESCAPE.sub(lambda found: " " if found[1] in "nWt" else found[1], value)
    return value.strip()


def read(path: Path, lines: Lines) -> Iterator[Term]:
    names: list[tuple[str, bool]] = []
    identifier, wanted = "", False
    for number, line in lines:
        tag, _, value = line.partition(":")
        tag = tag.strip().lower()
        if tag.startswith("["):
            yield from ((text, "", identifier, main) for text, main in names if wanted)
            names, identifier, wanted = [], "", tag.startswith("[term]")
        elif tag == "id":
            identifier = _unescaped(_TRAILER.sub("", value))
        elif tag == "name":
            names.append((_unescaped(_TRAILER.sub("", value)), True))
        elif tag == "is_obsolete":
            wanted &= not value.strip().lower().startswith("true")
        elif tag == "synonym" or tag.endswith("_synonym"):
            if not (quoted := _QUOTED.match(value.strip())):
                raise InputError("a synonym must stand in double quotes; add them", path, number)
            names.append((_unescaped(quoted[1]), False))
    yield from ((text, "", identifier, main) for text, main in names if wanted)
