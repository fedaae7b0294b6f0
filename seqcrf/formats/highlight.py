"""Text for a terminal, with each mention coloured and followed by its label and confidence."""

import os
import re
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import IO

from seqcrf.formats.target import Losses
from seqcrf.text.document import Document

_COLOURS = (31, 32, 34, 35, 36, 33)
_BOLD, _FAINT = 1, 2
# Controls other than tab and line ends, and the marks that reorder text on screen.
_HARMFUL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def harmless(text: str) -> str:
    """The text with whatever could command a terminal spelled out, as in \\x1b."""
    if text.isprintable():
        return text
    return _HARMFUL.sub(lambda found: ascii(found[0])[1:-1], text)


def _plain(text: str, *codes: int) -> str:
    return text


def _coloured(text: str, *codes: int) -> str:
    return f"\x1b[{';'.join(map(str, codes))}m{text}\x1b[0m"


def render(
    document: Document, colours: dict[str, int], losses: Losses, styled: Callable[..., str]
) -> str:
    """`colours` gains each new label, so that a label keeps its colour between documents."""
    parts, at = [], 0
    for span in sorted(document.spans, key=lambda span: (span.start, -span.end)):
        if span.start < at:
            losses.add("overlapping mentions")
            continue
        colour = colours.setdefault(span.label, _COLOURS[len(colours) % len(_COLOURS)])
        note = span.label if span.confidence is None else f"{span.label} {span.confidence:.2f}"
        parts += [
            harmless(document.text[at : span.start]),
            styled(f"[{harmless(document.text[span.start : span.end])}]", _BOLD, colour),
            styled(f"({harmless(note)})", _FAINT, colour),
        ]
        at = span.end
    return "".join([*parts, harmless(document.text[at:])]).rstrip("\r\n") + "\n"


def write(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    documents = iter(documents)
    opening = list(islice(documents, 2))
    colours: dict[str, int] = {}
    styled = _coloured if out.isatty() and not os.environ.get("NO_COLOR") else _plain
    for number, document in enumerate(chain(opening, documents)):
        if len(opening) > 1:
            out.write("\n" * bool(number) + styled(f"# {harmless(document.id)}", _FAINT) + "\n")
        out.write(render(document, colours, losses, styled))
