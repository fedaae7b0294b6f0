"""Calibrating a model on held-out predictions, for a small part of the cost of training it.

How overconfident a CRF is depends on the corpus, the features and the penalty, but hardly on how
much of the corpus it has seen. So a trial model, trained in the same way on a tenth of the
documents, stands in for it (docs/confidence.md).
"""

import zlib
from collections import Counter
from collections.abc import Iterator
from contextvars import Context
from dataclasses import replace
from operator import itemgetter

import numpy as np

from seqcrf.base.arrays import Bools, Floats
from seqcrf.base.errors import InputError
from seqcrf.base.settings import Penalty
from seqcrf.features.privacy import patients_of
from seqcrf.model.batches import batches
from seqcrf.model.calibrator import Calibrator
from seqcrf.model.candidates import candidates
from seqcrf.model.corpus import prepare
from seqcrf.model.fitting import Fitter
from seqcrf.model.options import Options
from seqcrf.model.sources import Sources
from seqcrf.model.tagger import BATCH_CHARACTERS, Model
from seqcrf.model.updating import Start
from seqcrf.text.document import Document
from seqcrf.text.passages import passages

_TRIAL_SHARES = 1 / 10, 1 / 4  # the least, and the most
# Mentions, times the root of the number of labels: what a trial wants, within those shares; and
# what a trial has that is trusted halfway. One on little data is often unlike the model.
_TRIAL_MENTIONS, _HALF_TRUSTED = 300, 100
_HELD_OUT_MENTIONS = 1500
_PARTS, _LEAST_CHARACTERS = 40, 1000  # a document that is more than such a part is cut up


class HeldOut:
    """Some documents to train a trial model on, and some others to test it on."""

    def __init__(self, documents: list[Document]) -> None:
        total = sum(len(each.text) for each in documents)
        size = max(total // _PARTS, _LEAST_CHARACTERS)
        patients = patients_of(documents)
        # Sorting by these keys shuffles, and keeps a patient's notes, or a text's copies, together.
        keyed = [
            (_checksum(part.text if patients is None else str(patients[number])), part)
            for number, each in enumerate(documents)
            for part in _parts_of(each, size)
        ]
        keyed.sort(key=itemgetter(0))
        labels = Counter(span.label for each in documents for span in each.spans)
        self._unit = len(labels) ** 0.5
        share = _TRIAL_MENTIONS * self._unit / max(labels.total(), 1)
        # A trial is never saved, and under the whole rule on rare strings would know too few words.
        self._min_documents = 1 if share > _TRIAL_SHARES[1] else 2
        lengths = np.cumsum([len(part.text) for _, part in keyed])
        cut = lengths.searchsorted(total * np.clip(share, *_TRIAL_SHARES)) + 1
        self.trial = [part for _, part in keyed[:cut]]
        rest = [part for key, part in keyed[cut:] if key != keyed[cut - 1][0]]
        enough = np.cumsum([len(part.spans) for part in rest]).searchsorted(_HELD_OUT_MENTIONS)
        self.tested = rest[: enough + 1]

    def calibrator(self, model: Model, sources: Sources, options: Options) -> Calibrator:
        """For a model that was trained on all the documents."""
        try:
            corpus = prepare(self.trial, model.tokeniser, nested=bool(model.inner))
        except InputError:  # these few have no mention
            return Calibrator()
        options = replace(options, min_documents=min(self._min_documents, options.least_documents))
        start = Start(model, None, afresh=True)
        fitter = Fitter(corpus, model.history["features"], sources, options, start=start)
        # In a new context a fit draws no progress bar.
        trial = Context().run(fitter.fit, Penalty(**model.history["penalty"]))
        outcomes = [_outcomes(trial, each) for each in batches(self.tested, BATCH_CHARACTERS)]
        if not outcomes:
            return Calibrator()
        seen = corpus.counts["mentions"]
        trust = seen / (seen + _HALF_TRUSTED * self._unit)
        probabilities, right = (
            np.concatenate(each, axis=-1) for each in zip(*outcomes, strict=True)
        )
        return Calibrator.fit(probabilities, right, trust)


def _outcomes(trial: Model, gold: list[Document]) -> tuple[Floats, Bools]:
    """For each mention found: its probability under each chain, and whether it is right."""
    batch, chains = trial.decoded(gold)
    found, probabilities, on_path = candidates(batch.tokens, trial.coding, chains)
    tokens, (first, last, kinds) = batch.tokens, found[:, on_path]
    wanted = {
        (origin + span.start, origin + span.end, span.label)
        for origin, document in zip(tokens.origins.tolist(), gold, strict=False)
        for span in document.spans
    }
    keys = zip(
        tokens.starts[first].tolist(),
        tokens.ends[last - 1].tolist(),
        map(trial.labels.__getitem__, kinds),
        strict=True,
    )
    return probabilities[:, on_path], np.array([key in wanted for key in keys], bool)


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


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
