"""Calibrating a model on held-out predictions, for a small part of the cost of training it.

How overconfident a CRF is depends on the corpus, the features and the penalty, but hardly on how
much of the corpus it has seen. So a trial model, trained in the same way on a tenth of the
documents, stands in for it (docs/confidence.md).
"""

import zlib
from collections.abc import Iterator
from contextvars import Context
from dataclasses import replace

import numpy as np

from seqcrf.base.errors import InputError
from seqcrf.base.settings import Penalty
from seqcrf.model.calibrator import Calibrator
from seqcrf.model.corpus import prepare
from seqcrf.model.fitting import Fitter
from seqcrf.model.options import Options
from seqcrf.model.sources import Sources
from seqcrf.model.tagger import Model
from seqcrf.model.updating import Start
from seqcrf.text.document import Document
from seqcrf.text.passages import passages
from seqcrf.text.scores import mentions

_TRIAL_SHARES = 1 / 10, 1 / 3  # the least, and the most
_TRIAL_CHARACTERS = 15_000  # wanted, within those shares
_HELD_OUT_MENTIONS = 1500
_PARTS, _LEAST_CHARACTERS = 40, 1000  # a document that is more than such a part is cut up


class HeldOut:
    """Some documents to train a trial model on, and some others to test it on."""

    def __init__(self, documents: list[Document]) -> None:
        total = sum(len(each.text) for each in documents)
        size = max(total // _PARTS, _LEAST_CHARACTERS)
        parts = [part for each in documents for part in _parts_of(each, size)]
        # This shuffles them, and leaves the copies of a text side by side.
        parts.sort(key=lambda part: zlib.crc32(part.text.encode(errors="replace")))
        wanted = np.clip(_TRIAL_CHARACTERS, *np.multiply(total, _TRIAL_SHARES))
        cut = np.cumsum([len(part.text) for part in parts]).searchsorted(wanted) + 1
        self.trial = parts[:cut]
        rest = [part for part in parts[cut:] if part.text != self.trial[-1].text]
        enough = np.cumsum([len(part.spans) for part in rest]).searchsorted(_HELD_OUT_MENTIONS)
        self.tested = rest[: enough + 1]

    def calibrator(self, model: Model, sources: Sources, options: Options) -> Calibrator:
        """For a model that was trained on all the documents."""
        try:
            corpus = prepare(self.trial, model.tokeniser)
        except InputError:  # these few have no mention
            return Calibrator()
        start = Start(model, None, afresh=True)
        fitter = Fitter(corpus, model.history["features"], sources, options, start=start)
        # In a new context a fit draws no progress bar.
        trial = Context().run(fitter.fit, Penalty(**model.history["penalty"]))
        outcomes, tagged = [], trial.tag_many(self.tested, options.threads)
        for gold, found in zip(self.tested, tagged, strict=True):
            wanted = mentions(gold)
            outcomes += [(span.confidence, key in wanted) for key, span in mentions(found).items()]
        probabilities, right = np.array(outcomes, float).reshape(-1, 2).T
        return Calibrator.fit(probabilities, right > 0)


def _parts_of(document: Document, size: int) -> Iterator[Document]:
    if len(document.text) <= size:
        yield document
        return
    for offset, passage in passages(document, size):
        spans = [
            replace(span, start=span.start - offset, end=span.end - offset)
            for span in document.spans
            if offset <= span.start and span.end <= offset + len(passage.text)
        ]
        yield replace(passage, spans=spans, per_token=document.per_token)
