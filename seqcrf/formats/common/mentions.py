"""The checks that a mention passes, in whatever format it is read."""

from unicodedata import name, normalize

from seqcrf.formats.common.source import Flaw, excerpt
from seqcrf.text.span import Span

_GREEK = {code: name(chr(code)).split()[-1].lower() for code in range(ord("α"), ord("ω") + 1)}


def offset(cell: str, line: int | None = None) -> int:
    digits = cell.strip()
    if not (digits.isdecimal() and len(cell) < 20):
        raise Flaw(f"{excerpt(cell)} is not an offset; give a whole number from 0", line)
    return int(digits)


def same_words(one: str, other: str) -> bool:
    """Corpora quote mentions loosely: in spacing, letter case, accents' form and quotes, and with
    ASCII in place of other characters, as PubTator writes TNF-a or TNF-alpha for TNF-α."""
    if one == other or _alike(one, other):
        return True
    one, other = _plain(one), _plain(other)
    return _alike(one, other) or one.translate(_GREEK) == other.translate(_GREEK)


def _plain(words: str) -> str:
    bare = normalize("NFC", words).replace('"', "").replace("\\n", "")  # Label Studio's line break
    return "".join(bare.casefold().split())


def _alike(one: str, other: str) -> bool:
    """Whether they differ only in a few places, where one has ASCII and the other does not."""
    if len(one) != len(other):
        return False
    unlike = [(a, b) for a, b in zip(one, other, strict=True) if a != b]
    return len(unlike) <= (len(one) + 1) // 2 and all(a.isascii() != b.isascii() for a, b in unlike)


def check_quoted(found: str, quoted: str | None, places: list[list[int]], line: int | None) -> None:
    if quoted and not same_words(found, quoted):
        offsets = ";".join(f"{start}-{end}" for start, end in places)
        raise Flaw(
            f"offsets {offsets} hold {excerpt(found)}, not {excerpt(quoted)}; correct the offsets "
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
    check_quoted(found, quoted, [[start, end]], line)
    if not label:
        raise Flaw(f"the mention {excerpt(found)} has no label; give it one", line)
    return Span(start, end, normalize("NFC", label), found)
