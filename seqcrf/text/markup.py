"""A text with its mentions marked, as HTML for a page or a notebook."""

import html
from collections import Counter
from collections.abc import Callable, Iterable

from seqcrf.base.tabulation import harmless
from seqcrf.text.span import USUAL, Span

Colours = dict[str, str]  # each label's style; it gains new labels, so that they keep it in a page

# Labels take styles in the order that they appear, so a page with few has the most distinct.
_HUES = (210, 28, 120, 325, 265, 58, 175)
_SHADES = (  # each is used with every hue
    "background:hsl({0},80%,84%)",
    "background:hsl({0},80%,96%);box-shadow:0 0 0 1.5px hsl({0},75%,38%)",
    "background:hsl({0},85%,68%);box-shadow:0 2px 0 0 hsl({0},75%,25%)",
    "background:hsl({0},70%,28%);color:#fff",
    "background:hsl({0},75%,90%);outline:1.5px dashed hsl({0},75%,30%)",
    "background:hsl({0},30%,78%);outline:2px dotted #111",
)
_DEEPEST = 20  # of mentions inside one another
# Marks carry their own style, since a notebook has no style sheet of ours.
_TEXT = "white-space:pre-wrap;overflow-wrap:anywhere;line-height:2"
_MARK = "color:#111;padding:.1em .25em;border-radius:.25em"
_INNER = "border:1px solid #111"  # or it would vanish inside a mention of its own colour
_LABEL = "font-size:.7em;font-weight:600;margin-left:.4em;user-select:none"
_KEY = "display:inline-block;overflow-wrap:anywhere;margin:.25em .2em"
_DETAIL = "font-weight:400"
_FLAG = "background:#111;color:#fff;padding:0 .4em;border-radius:.6em"  # a negation must be seen


def escape(text: str) -> str:
    """The text as it is to be seen, in an element or an attribute."""
    return html.escape(harmless(text))


def notes(span: Span) -> list[str]:
    """Its label, its concept, and those of its attributes that are worth a reader's notice."""
    parts = [span.label if span.confidence is None else f"{span.label} {span.confidence:.2f}"]
    sure = "" if span.link_confidence is None else f"{span.link_confidence:.2f}"
    if span.identifier or span.name:
        parts.append(" ".join(filter(None, (span.identifier, span.name, sure))))
    return parts + list(_attribute_notes(span).values())


def _attribute_notes(span: Span) -> dict[str, str]:
    return {
        key: key if value == "yes" else f"{key}: {value}"
        for key, value in (span.attributes or {}).items()
        if USUAL.get(key) != value
    }


def _style(label: str, colours: Colours) -> str:
    if label not in colours:
        turn, at = divmod(len(colours), len(_HUES))
        hue = _HUES[at] + 17 * (turn // len(_SHADES))
        colours[label] = f"{_MARK};{_SHADES[turn % len(_SHADES)].format(hue)}"
    return colours[label]


def mark(words: str, span: Span, colours: Colours) -> str:
    return _around(escape(words), span, colours)


def _around(inner: str, span: Span, colours: Colours) -> str:
    inner = inner.replace(f'<mark style="{_MARK}', f'<mark style="{_INNER};{_MARK}')
    label, *rest = notes(span)
    flags = [note for key, note in _attribute_notes(span).items() if key != "section"]
    details = "".join(
        f' <span style="{_FLAG}">{escape(each)}</span>'
        if each in flags
        else f'<span style="{_DETAIL}"> · {escape(each)}</span>'
        for each in rest
    )
    return (
        f'<mark style="{_style(span.label, colours)}">{inner}'
        f'<small style="{_LABEL}">{escape(label)}{details}</small></mark>'
    )


def legend(counts: Counter[str], colours: Colours) -> str:
    """Each label in its colour, with its number of mentions."""
    keys = (
        f'<span style="{_style(label, colours)};{_KEY}">'
        f"{escape(label)} <small>{count:,}</small></span>"
        for label, count in counts.most_common()
    )
    return f'<p aria-label="Legend">{" ".join(keys)}</p>'


def nested(
    text: str,
    spans: Iterable[Span],
    plain: Callable[[str], str],
    around: Callable[[str, Span], str],
) -> tuple[str, list[Span]]:
    """The text with `around` applied to each mention, inner ones first, and `plain` to the pieces
    of text. Also the mentions that cannot be shown so, since they cross another's end."""
    opened: list[tuple[Span, list[str]]] = [(Span(0, len(text), ""), [])]
    crossing, at = [], 0

    def close_before(place: int) -> None:
        nonlocal at
        while len(opened) > 1 and opened[-1][0].end <= place:
            span, parts = opened.pop()
            opened[-1][1].append(around("".join(parts) + plain(text[at : span.end]), span))
            at = span.end

    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        close_before(span.start)
        if span.end > opened[-1][0].end or len(opened) > _DEEPEST:
            crossing.append(span)
            continue
        opened[-1][1].append(plain(text[at : span.start]))
        opened.append((span, []))
        at = span.start
    close_before(len(text))
    return "".join(opened[0][1]) + plain(text[at:]), crossing


def render(text: str, spans: Iterable[Span], colours: Colours) -> str:
    """The text with its mentions marked. One that crosses another is listed after the text."""
    body, crossing = nested(text, spans, escape, lambda inner, span: _around(inner, span, colours))
    others = " ".join(mark(text[span.start : span.end], span, colours) for span in crossing)
    rest = f"<p>Overlapping: {others}</p>" if others else ""
    return f'<div style="{_TEXT}">{body.rstrip()}</div>{rest}'
