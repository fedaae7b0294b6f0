"""Concepts' identifiers as corpora write them: MESH:D003550 or D003550, alone or several joined."""

import re

_NO_CONCEPT = {"", "-", "-1", "nil", "cui-less", "none"}


def parts_of(identifier: str | None) -> list[str]:
    """PubTator's corpora join a coordination's concepts by |, and a combination's by +."""
    parts = map(str.strip, re.split("[|+]", identifier or ""))
    return list(dict.fromkeys(each for each in parts if each.lower() not in _NO_CONCEPT))


def bare(identifier: str) -> str:
    return identifier.rpartition(":")[2]
