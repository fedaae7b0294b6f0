"""A text with its mentions marked, as HTML for a page or a notebook."""

import html
import zlib
from collections.abc import Iterable

from seqcrf.base.tabulation import harmless
from seqcrf.text.span import Span

Colours = dict[str, str]  # gains each new label, so that a label keeps its colour in a page

_PALETTE = (
    *("#bfdcf7", "#fcd9a8", "#bfe8c6", "#f6c6d8", "#dccdf5"),
    *("#f3ec9e", "#b5e8e4", "#e3d0bd", "#f8bfb3", "#d6dbe0"),
)
# Marks carry their own style, since a notebook has no style sheet of ours.
_TEXT = "white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.9"
_MARK = "color:#111;padding:.1em .25em;border-radius:.25em"
_LABEL = "font-size:.7em;font-weight:600;margin-left:.4em;user-select:none"


def escape(text: str) -> str:
    """The text as it is to be seen, in an element or an attribute."""
    return html.escape(harmless(text))


def _colour(label: str, colours: Colours) -> str:
    """A label's own colour, the same on every page, or the next that is free."""
    if label not in colours:
        own = zlib.crc32(ascii(label).encode()) % len(_PALETTE)
        free = (each for each in _PALETTE[own:] + _PALETTE[:own] if each not in colours.values())
        colours[label] = next(free, _PALETTE[own])
    return colours[label]


def mark(words: str, span: Span, colours: Colours) -> str:
    note = span.label if span.confidence is None else f"{span.label} {span.confidence:.2f}"
    title = f' title="{escape(span.identifier)}"' if span.identifier else ""
    return (
        f'<mark style="background:{_colour(span.label, colours)};{_MARK}"{title}>{escape(words)}'
        f'<small style="{_LABEL}">{escape(note)}</small></mark>'
    )


def render(text: str, spans: Iterable[Span], colours: Colours) -> str:
    """The text with its mentions marked. One that overlaps another is listed after the text."""
    parts, others, at = [], [], 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        marked = mark(text[span.start : span.end], span, colours)
        if span.start < at:
            others.append(marked)
        else:
            parts += [escape(text[at : span.start]), marked]
            at = span.end
    rest = f"<p>Overlapping: {' '.join(others)}</p>" if others else ""
    return f'<div style="{_TEXT}">{"".join(parts)}{escape(text[at:].rstrip())}</div>{rest}'
