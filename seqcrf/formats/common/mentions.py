"""The checks that a mention passes, in whatever format it is read."""

from unicodedata import normalize

from seqcrf.formats.common.source import Flaw, shown
from seqcrf.text.span import Span


def offset(cell: str, line: int | None = None) -> int:
    digits = cell.strip()
    if not (digits.isdecimal() and len(cell) < 20):
        raise Flaw(f"{shown(cell)} is not an offset; give a whole number from 0", line)
    return int(digits)


def same_words(one: str, other: str) -> bool:
    """Corpora quote mentions loosely, in spacing, letter case, accents' form and quotes."""
    if one == other:
        return True
    plain = (normalize("NFC", each).replace('"', "").casefold() for each in (one, other))
    return len({"".join(each.split()) for each in plain}) == 1


def check_quoted(found: str, quoted: str | None, places: list[list[int]], line: int | None) -> None:
    if quoted and not same_words(found, quoted):
        offsets = ";".join(f"{start}-{end}" for start, end in places)
        raise Flaw(
            f"offsets {offsets} hold {shown(found)}, not {shown(quoted)}; correct the offsets "
            "or the words",
            line,
        )


def mention(
    text: str, start: int, end: int, label: str, quoted: str | None, line: int | None = None
) -> Span:
    """A span, once its offsets are known to lie in the text and to hold the words quoted."""
    if not 0 <= start < end <= len(text):
        raise Flaw(
            f"offsets {start}-{end} are not a stretch of the text, which has {len(text)} "
            "characters; correct them",
            line,
        )
    found, label = text[start:end], label.strip()
    if found != quoted:
        check_quoted(found, quoted, [[start, end]], line)
    if not label:
        raise Flaw(f"the mention {shown(found)} has no label; give it one", line)
    return Span(start, end, normalize("NFC", label), found)
