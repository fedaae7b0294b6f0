"""An identifier as corpora and terminologies write it: MESH:D003550, D003550, or an alias."""

import re
from collections.abc import Iterable

from seqcrf.lexicons.lexicon import Lexicon

_NO_CONCEPT = {"", "-", "-1", "nil", "cui-less", "none"}


def parts_of(identifier: str | None) -> list[str]:
    """PubTator's corpora join a coordination's concepts by |, and a combination's by +."""
    parts = map(str.strip, re.split("[|+]", identifier or ""))
    return list(dict.fromkeys(each for each in parts if each.lower() not in _NO_CONCEPT))


def bare(identifier: str) -> str:
    return identifier.rpartition(":")[2]


def entries_of(identifiers: Iterable[str], lexicon: Lexicon) -> dict[str, int]:
    """The entry of each of these that the lexicon has. One side may leave out the prefix."""
    own = {each: entry for entry, each in enumerate(lexicon.identifiers.listed()) if each}
    aliases = (line.partition("\t") for line in lexicon.aliases.listed())
    known = {alias: own[main] for alias, _, main in aliases if main in own} | own
    unprefixed = {bare(each): entry for each, entry in known.items()} | {
        bare(each): entry for each, entry in own.items()
    }
    found = {
        each: known.get(each, known.get(bare(each)) if ":" in each else unprefixed.get(each))
        for each in identifiers
    }
    return {each: entry for each, entry in found.items() if entry is not None}
