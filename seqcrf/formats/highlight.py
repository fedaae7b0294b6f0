"""Text for a terminal, with each mention coloured and followed by what is known of it."""

import os
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import IO

from seqcrf.base.tabulation import harmless
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document
from seqcrf.text.markup import notes

_COLOURS = (31, 32, 34, 35, 36, 33)
_BOLD, _FAINT = 1, 2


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
        parts += [
            harmless(document.text[at : span.start]),
            styled(f"[{harmless(document.text[span.start : span.end])}]", _BOLD, colour),
            styled(f"({harmless('; '.join(notes(span)))})", _FAINT, colour),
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
