"""A text with its mentions marked, as HTML for a page or a notebook."""

import html
from collections import Counter
from collections.abc import Iterable

from seqcrf.base.tabulation import harmless
from seqcrf.text.span import Span

Colours = dict[str, str]  # each label's style; it gains new labels, so that they keep it in a page

# Labels take styles in the order that they appear, so a page with few has the most distinct.
_HUES = (210, 35, 125, 330, 265, 58, 178, 5, 85, 295, 195, 20, 235, 150)
_SHADES = ((0.84, "none"), (0.71, "0 2px 0 0"), (0.94, "0 0 0 1.5px"))  # lightness, and an edge
_USUAL = {"negated": "no", "uncertain": "no", "temporality": "recent", "experiencer": "patient"}
# Marks carry their own style, since a notebook has no style sheet of ours.
_TEXT = "white-space:pre-wrap;overflow-wrap:anywhere;line-height:2"
_MARK = "color:#111;padding:.1em .25em;border-radius:.25em"
_LABEL = "font-size:.7em;font-weight:600;margin-left:.4em;user-select:none"
_KEY = "display:inline-block;overflow-wrap:anywhere;margin:.25em .2em"
_DETAIL = "font-weight:400"


def escape(text: str) -> str:
    """The text as it is to be seen, in an element or an attribute."""
    return html.escape(harmless(text))


def notes(span: Span) -> list[str]:
    """Its label, its concept, and those of its attributes that are worth a reader's notice."""
    parts = [span.label if span.confidence is None else f"{span.label} {span.confidence:.2f}"]
    sure = "" if span.link_confidence is None else f"{span.link_confidence:.2f}"
    if span.identifier or span.name:
        parts.append(" ".join(filter(None, (span.identifier, span.name, sure))))
    for key, value in (span.attributes or {}).items():
        if _USUAL.get(key) != value:
            parts.append(key if value == "yes" else f"{key}: {value}")
    return parts


def _style(label: str, colours: Colours) -> str:
    if label not in colours:
        turn, at = divmod(len(colours), len(_HUES))
        lightness, edge = _SHADES[turn % len(_SHADES)]
        hue = _HUES[at] + 7 * (turn // len(_SHADES))
        shadow = "" if edge == "none" else f";box-shadow:{edge} hsl({hue},75%,33%)"
        colours[label] = f"background:hsl({hue},80%,{lightness:.0%}){shadow};{_MARK}"
    return colours[label]


def mark(words: str, span: Span, colours: Colours) -> str:
    label, *rest = map(escape, notes(span))
    details = "".join(f'<span style="{_DETAIL}"> · {each}</span>' for each in rest)
    return (
        f'<mark style="{_style(span.label, colours)}">{escape(words)}'
        f'<small style="{_LABEL}">{label}{details}</small></mark>'
    )


def legend(counts: Counter[str], colours: Colours) -> str:
    """Each label in its colour, with its number of mentions."""
    keys = (
        f'<span style="{_style(label, colours)};{_KEY}">'
        f"{escape(label)} <small>{count:,}</small></span>"
        for label, count in counts.most_common()
    )
    return f'<p aria-label="Legend">{" ".join(keys)}</p>'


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
