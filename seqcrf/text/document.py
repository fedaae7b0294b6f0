"""What every reader yields and every writer takes."""

import copyreg
from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from typing import Any

from seqcrf.text.span import Span
lazy from seqcrf.text.markup import render

Sentence = list[tuple[int, int]]  # the start and end of each token


@dataclass(slots=True)
class Document:
    """A text, untouched, and its spans.

    `sentences` is set only where the source fixes its own tokens, as CoNLL does: for each
    sentence, the (start, end) of each token. With `per_token`, the labels are not mentions but
    one plain tag, such as a part of speech, for every token. `meta` holds what a format needs to
    write the document back, in values that JSON can hold. A document that is not `annotated` was
    read among annotated ones, but nobody has marked its mentions: training and scoring skip it.
    """

    id: str
    text: str
    spans: list[Span] = field(default_factory=list)
    sentences: list[Sentence] | None = field(default=None, repr=False)
    per_token: bool = field(default=False, repr=False)
    meta: dict[str, Any] = field(default_factory=dict, repr=False)
    annotated: bool = field(default=True, repr=False, compare=False)

    def _repr_html_(self) -> str:
        """A notebook shows the text with its mentions marked."""

        return render(self.text, self.spans, {})


def _as_call(fields: Callable[[Any], tuple[Any, ...]], value: Any) -> tuple[type, tuple[Any, ...]]:
    return type(value), fields(value)


# Worker processes send many of these, and a class with slots is otherwise slow to pickle.
for _class in Document, Span:
    copyreg.pickle(_class, partial(_as_call, attrgetter(*_class.__dataclass_fields__)))


def merged(document: Document, label: str | None, kept: Container[str] = ()) -> Document:
    """The document with this label, if one is given, in place of all but the `kept` ones."""
    if label is None:
        return document
    spans = [span if span.label in kept else replace(span, label=label) for span in document.spans]
    return replace(document, spans=spans)
