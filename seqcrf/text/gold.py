"""People's annotations as training and scoring take them, without the slips that tools allow."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from unicodedata import normalize

from seqcrf.text.document import Document
from seqcrf.text.span import Span, trimmed

_SPACING = re.compile(r"[\s_]+")


def is_used(documents: Sequence[Document]) -> list[bool]:
    """For each document, whether it counts: if any is annotated, those that are not do not."""
    annotated = [document.annotated for document in documents]
    return annotated if any(annotated) else [True] * len(documents)


def tidied(documents: Sequence[Document], known: Iterable[str] = ()) -> list[Document]:
    """With no white space at the ends of mentions, and one spelling of each label.

    Labels that differ only in letter case, Unicode form, spaces or underscores take their `known`
    spelling, or else their commonest. Plain tags for each token are left alone.
    """
    spellings = _respelt(documents, list(known))
    return [each if each.per_token else _tidied(each, spellings) for each in documents]


def with_labels_only(document: Document) -> Document:
    """Its spans lose their confidences, concepts and attributes."""
    return replace(document, spans=[Span(s.start, s.end, s.label, s.text) for s in document.spans])


def announce(documents: Sequence[Document]) -> None:
    """Warn of what `is_used` and `tidied` will do."""
    warn = logging.getLogger("seqcrf").warning
    if names := [each.id for each in documents if not each.annotated]:
        fate = "Left out" if len(names) < len(documents) else "Taken as they are"
        message = "%s: %d of %d documents, such as %r, that nobody has annotated."
        warn(message, fate, len(names), len(documents), names[0])
    if spellings := _respelt(documents, []):
        pairs = "; ".join(f"{rare!r} as {usual!r}" for rare, usual in spellings.items())
        warn("Labels read in their usual spelling: %s.", pairs)


def _respelt(documents: Sequence[Document], known: list[str]) -> dict[str, str]:
    counts = Counter(span.label for each in documents if not each.per_token for span in each.spans)
    usual: dict[str, str] = {}
    for label in *known, *(label for label, _ in counts.most_common()):
        usual.setdefault(_loosely(label), label)
    return {a: b for a in counts if a not in known and (b := usual[_loosely(a)]) != a}


def _loosely(label: str) -> str:
    return _SPACING.sub(" ", normalize("NFKC", label)).strip().casefold()


def _tidied(document: Document, spellings: dict[str, str]) -> Document:
    spans = [trimmed(document.text, span) for span in document.spans]
    spans = [replace(s, label=spellings[s.label]) if s.label in spellings else s for s in spans]
    return document if spans == document.spans else replace(document, spans=spans)
