"""Cutting the texts to be tagged into batches of bounded size, and sharing those out."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from seqcrf.base.errors import InputError
from seqcrf.native.processes import spread
from seqcrf.text.document import Document
from seqcrf.text.passages import passages
from seqcrf.text.span import Span

BATCH_DOCUMENTS = 4_000


def as_document(text: str | Document, number: int) -> Document:
    if isinstance(text, str):
        return Document(str(number), text)
    if not isinstance(text, Document):
        raise InputError(f"text {number} is {text!r:.40}; give a str or a Document")
    return text


def batches(texts: Iterable[str | Document], characters: int) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    try:
        for number, text in enumerate(texts, 1):
            batch.append(as_document(text, number))
            size += len(batch[-1].text)
            if size >= characters or len(batch) == BATCH_DOCUMENTS:
                yield batch
                batch, size = [], 0
    except Exception:
        yield batch  # a bad input costs none of the results before it
        raise
    if batch:
        yield batch


def on_cores(
    tag: Callable[[list[Document]], list[Document]],
    cut: Iterable[list[Document]],
    threads: int | None,
    needs_spans: bool,
) -> Iterator[Document]:
    """The tagged documents of each batch. Another process gets no `meta`, which may be anything,
    and sends back no text."""
    waiting: deque[list[Document]] = deque()

    def sent() -> Iterator[list[Document]]:
        for batch in cut:
            waiting.append(batch)
            yield [
                Document(
                    d.id,
                    d.text,
                    d.spans if needs_spans else [],
                    d.sentences,
                    d.per_token,
                    {},
                    d.annotated,
                )
                for d in batch
            ]

    def work(batch: list[Document]) -> list[tuple[list[Span], bool, bool]]:
        return [(each.spans, each.per_token, each.annotated) for each in tag(batch)]

    with closing(spread(work, sent(), threads)) as results:
        for found in results:
            for d, (spans, per_token, annotated) in zip(waiting.popleft(), found, strict=True):
                yield Document(d.id, d.text, spans, d.sentences, per_token, d.meta, annotated)


def in_passages(
    tag: Callable[[list[Document]], list[Document]], document: Document, size: int
) -> Document:
    """The document tagged a passage at a time."""
    spans: list[Span] = []
    per_token = document.per_token
    for offset, passage in passages(document, size):
        (tagged,) = tag([passage])
        for span in tagged.spans:
            span.start, span.end = span.start + offset, span.end + offset
        spans += tagged.spans
        per_token = tagged.per_token
    return replace(document, spans=spans, per_token=per_token, annotated=True)
