"""A mention, or any other labelled stretch of a text."""

from dataclasses import dataclass, replace

# The values that say nothing notable of a mention.
USUAL = {"negated": "no", "uncertain": "no", "temporality": "recent", "experiencer": "patient"}


@dataclass(slots=True)
class Span:
    """A labelled stretch of a document: `document.text[start:end] == text`."""

    start: int
    end: int
    label: str
    text: str = ""
    confidence: float | None = None  # the chance that a prediction is exactly right
    identifier: str | None = None  # a concept, such as D003550; several are joined by |
    name: str | None = None  # that concept's preferred name
    link_confidence: float | None = None  # that the identifier is right, if the span is
    attributes: dict[str, str] | None = None  # such as {"negated": "yes"}


def trimmed(text: str, span: Span) -> Span:
    """The span of this text without the white space at its ends, unless that is all that it has."""
    words = text[span.start : span.end]
    if (inner := words.strip()) in (words, ""):
        return span
    start = span.start + words.index(inner)
    return replace(span, start=start, end=start + len(inner), text=inner)
