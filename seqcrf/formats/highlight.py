"""Text for a terminal, with each mention coloured and followed by what is known of it."""

import os
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import IO

from seqcrf.base.tabulation import harmless
from seqcrf.formats.common.target import Losses
from seqcrf.text.document import Document
from seqcrf.text.markup import nested, notes
from seqcrf.text.span import Span

_COLOURS = (31, 32, 34, 35, 36, 33)
_BOLD, _FAINT, _RESET = 1, 2, "\x1b[0m"


def _plain(text: str, *codes: int) -> str:
    return text


def _coloured(text: str, *codes: int) -> str:
    style = f"\x1b[{';'.join(map(str, codes))}m"
    # The style goes on after an inner mention.
    return style + text.replace(_RESET, _RESET + style) + _RESET


def render(
    document: Document, colours: dict[str, int], losses: Losses, styled: Callable[..., str]
) -> str:
    """`colours` gains each new label, so that a label keeps its colour between documents."""

    def around(inner: str, span: Span) -> str:
        colour = colours.setdefault(span.label, _COLOURS[len(colours) % len(_COLOURS)])
        note = harmless("; ".join(notes(span)))
        return styled(f"[{inner}]", _BOLD, colour) + styled(f"({note})", _FAINT, colour)

    body, crossing = nested(document.text, document.spans, harmless, around)
    losses.add("overlapping mentions", len(crossing))
    return body.rstrip("\r\n") + "\n"


def write(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    documents = iter(documents)
    opening = list(islice(documents, 2))
    colours: dict[str, int] = {}
    styled = _coloured if out.isatty() and not os.environ.get("NO_COLOR") else _plain
    for number, document in enumerate(chain(opening, documents)):
        if len(opening) > 1:
            out.write("\n" * bool(number) + styled(f"# {harmless(document.id)}", _FAINT) + "\n")
        out.write(render(document, colours, losses, styled))
