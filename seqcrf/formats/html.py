"""Tagged text as one self-contained page, and the frame that every other page shares.

A page has no script, and its policy forbids the browser to fetch anything.
"""

import html
import zlib
from collections.abc import Iterable
from typing import IO

from seqcrf.formats.highlight import harmless
from seqcrf.formats.target import Losses
from seqcrf.text.document import Document, Span

Colours = dict[str, str]  # gains each new label, so that a label keeps its colour in a page

_PALETTE = (
    *("#bfdcf7", "#fcd9a8", "#bfe8c6", "#f6c6d8", "#dccdf5"),
    *("#f3ec9e", "#b5e8e4", "#e3d0bd", "#f8bfb3", "#d6dbe0"),
)
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
# Marks carry their own style, since a notebook has no style sheet of ours.
_TEXT = "white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.9"
_MARK = "color:#111;padding:.1em .25em;border-radius:.25em"
_LABEL = "font-size:.7em;font-weight:600;margin-left:.4em;user-select:none"
_STYLE = """
body{font:16px/1.5 system-ui,sans-serif;color:#1b1f24;background:#fff;max-width:62rem;
margin:2rem auto;padding:0 1rem;overflow-wrap:break-word}
h1{font-size:1.6rem}h2{font-size:1.1rem;margin:2rem 0 .5rem}
article{border-top:1px solid #d8dde3;margin-top:1.5rem}article h2{margin-top:.8rem}
.wide{overflow-x:auto}table{border-collapse:collapse;font-size:.9rem}
th,td{padding:.25rem .7rem;text-align:left;vertical-align:top;border-bottom:1px solid #e4e8ec}
th{border-bottom:2px solid #aab2bb}
.number{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}
.note{color:#57606a;font-size:.85rem}img{max-width:100%;display:block;margin:1rem 0}
details{margin:.4rem 0}details>:not(summary){margin-left:1rem}summary{cursor:pointer}
details h2{font-size:.95rem;margin-top:.6rem}
"""
CLOSING = "</body>\n</html>\n"


def escape(text: str) -> str:
    """The text as it is to be seen, in an element or an attribute."""
    return html.escape(harmless(text))


def opening(title: str) -> str:
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width,initial-scale=1">\n'
        f'<link rel="icon" href="data:,">\n<title>{escape(title)}</title>\n'
        f"<style>{_STYLE}</style>\n</head>\n<body>\n<h1>{escape(title)}</h1>\n"
    )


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


def render(document: Document, colours: Colours) -> str:
    """The text with its mentions marked. One that overlaps another is listed after the text."""
    parts, others, at, text = [], [], 0, document.text
    for span in sorted(document.spans, key=lambda span: (span.start, -span.end)):
        marked = mark(text[span.start : span.end], span, colours)
        if span.start < at:
            others.append(marked)
        else:
            parts += [escape(text[at : span.start]), marked]
            at = span.end
    rest = f"<p>Overlapping: {' '.join(others)}</p>" if others else ""
    return f'<div style="{_TEXT}">{"".join(parts)}{escape(text[at:].rstrip())}</div>{rest}'


def write(documents: Iterable[Document], out: IO[str], losses: Losses) -> None:
    colours: Colours = {}
    out.write(opening("Tagged text"))
    for document in documents:
        heading = f"<h2>{escape(document.id)}</h2>"
        out.write(f"<article>{heading}\n{render(document, colours)}</article>\n")
    out.write(CLOSING)
