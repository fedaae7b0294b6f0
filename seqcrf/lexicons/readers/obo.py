"""OBO ontologies: the name and synonyms of each [Term] that is not obsolete."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from seqcrf.base.errors import InputError
from seqcrf.lexicons.readers.lines import Lines
from seqcrf.lexicons.source import BROAD, EXACT, MAIN, NARROW, RELATED, ReadingLog, Term

_QUOTED = re.compile(r'"((?:[^"\\]++|\\.)*)"')
_TRAILER = re.compile(r"\s(?:!\s.*|\{[^{}]*=[^{}]*\}\s*(?:!.*)?)$")  # a comment, or {key=value}
_ESCAPE = re.compile(r"\\(.)")
_SCOPES = {"exact": EXACT, "narrow": NARROW, "broad": BROAD}  # any other is RELATED


def recognises(path: Path, head: list[str]) -> bool:
    return path.name.lower().endswith((".obo", ".obo.gz")) or any(
        line.strip().lower().startswith(("format-version:", "[term]")) for line in head
    )


def _unescaped(value: str) -> str:
    if "\\" in value:
        value = _ESCAPE.sub(lambda found: " " if found[1] in "nWt" else found[1], value)
    return value.strip()


def read(path: Path, lines: Lines, log: ReadingLog) -> Iterator[Term]:
    log.describe("OBO")
    names: list[tuple[str, int]] = []
    aliases: list[str] = []
    identifier, is_term, obsolete = "", False, False
    for number, line in chain(lines, [(0, "[end]")]):
        tag, _, value = line.partition(":")
        tag = tag.strip().lower()
        if tag.startswith("["):
            if is_term and obsolete:
                log.left_out["obsolete concepts"] += 1
            elif names[:1] == [("All", MAIN)]:  # HPO's; it would match the word in any text
                log.left_out["root concepts called All"] += 1
            elif is_term:
                yield from ((text, "", identifier, scope) for text, scope in names)
                log.aliases |= dict.fromkeys(aliases, identifier)
            names, aliases, identifier = [], [], ""
            is_term, obsolete = tag.startswith("[term]"), False
        elif tag == "id":
            identifier = _unescaped(_TRAILER.sub("", value))
        elif tag == "alt_id":
            aliases.append(_unescaped(_TRAILER.sub("", value)))
        elif tag == "name":
            names.append((_unescaped(_TRAILER.sub("", value)), MAIN))
        elif tag == "is_obsolete":
            obsolete = value.strip().lower().startswith("true")
        elif tag == "synonym" or tag.endswith("_synonym"):  # OBO 1.0 has exact_synonym and so on
            if not (quoted := _QUOTED.match(value := value.strip())):
                raise InputError("a synonym must stand in double quotes; add them", path, number)
            after = value[quoted.end() :].replace("[", " [").lower().split()
            scope = after[0] if tag == "synonym" and after else tag.removesuffix("_synonym")
            names.append((_unescaped(quoted[1]), _SCOPES.get(scope, RELATED)))
