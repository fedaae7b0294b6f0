"""The form of a step that follows decoding."""

from typing import Protocol

from seqcrf.features.batch import Batch, Mentions
from seqcrf.text.span import Span


class Step(Protocol):
    def __call__(self, batch: Batch, mentions: Mentions, spans: list[Span]) -> None:
        """Fill in fields of spans[i], which is mention i of the batch. No step moves a span.

        Spans that came with the text may overlap, and their kind is -1 if the model has no such
        label."""
