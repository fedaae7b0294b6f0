"""What `train --start` makes of its model: a run to go on with, or a model to update.

An update learns only a change to the weights, so the penalty falls on the distance from the old
ones, and whatever the new corpus says nothing about stays as it was. The commoner an attribute was
in the old corpus, the more a change to it would disturb, and the higher its penalty is (after
Kirkpatrick et al. 2017, with the share of tokens for the Fisher information).
"""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from seqcrf import crf
from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.base.settings import MIN_DOCUMENTS, TAGGER_PENALTY, UPDATE_PENALTY, Penalty
from seqcrf.crf.data import Anchors
from seqcrf.crf.remapping import label_map, moved_transitions
from seqcrf.features.batch import Batch, WordTypes
from seqcrf.model.assembly import Rows
from seqcrf.model.corpus import Corpus, prepare
from seqcrf.model.options import Options
from seqcrf.model.tagger import Model
from seqcrf.native.tables import KeyTable
from seqcrf.text.document import Document

_ANCHOR = 15_000.0  # added to c2 for an attribute that every token had; chosen on dev sets


@dataclass(frozen=True)
class Start:
    model: Model  # its features and knowledge are kept, and the optimiser starts at its weights
    origin: Model | None  # the weights that the penalty pulls towards; None for zeros
    afresh: bool = False  # only its features and knowledge are wanted

    @property
    def resumes(self) -> bool:
        return self.origin is not self.model and not self.afresh

    def for_chain(self, number: int) -> Start:
        """A model with one chain starts both of a nested one."""
        if not number:
            return self
        return replace(
            self, model=self.model.layers[-1], origin=self.origin and self.origin.layers[-1]
        )

    @property
    def min_documents(self) -> int:
        """A model of public text may keep every string, but the notes that update it may not."""
        before = self.model.history.get("min_documents", MIN_DOCUMENTS)
        return int(before if self.resumes else max(before, MIN_DOCUMENTS))

    @property
    def penalty(self) -> Penalty:
        if not self.resumes:
            return UPDATE_PENALTY
        return Penalty(**self.model.history.get("penalty", vars(TAGGER_PENALTY)))


def inherited(options: Options, model: Model, features: object) -> Options:
    """The options, with those of the model that must not lapse."""
    sources = options.text, options.vectors, options.pretrained, options.lexicons, options.pos
    if any(sources) or features:
        raise InputError(
            "a model to start from brings its own features; give no text, vectors, pretrained "
            "file, lexicon, POS model or features beside it"
        )
    if model.history.get("vocabulary") is not None and options.vocabulary is None:
        raise InputError(
            "the model to start from was held to a vocabulary; give --vocabulary again"
        )
    unset = [name for name in ("shared_weights", "lower_case") if getattr(options, name) is None]
    kept: dict[str, Any] = {name: model.history.get(name) for name in unset}
    if options.nested is None and model.inner:
        kept["nested"] = True
    return replace(options, **kept)


def inputs_of(model: Model) -> list[dict[str, Any]]:
    """Its inputs' checksums. An older model may have recorded names that are now left out."""
    return [each | {"name": None} for each in model.history.get("inputs", [])]


def start_from(model: Model, documents: list[Document]) -> Start:
    """On the corpus that it came from, a model's run goes on. On any other, it is updated."""
    corpus, before = prepare(documents), model.history.get("corpus", {})
    if corpus.coding.per_token != model.coding.per_token:
        raise InputError("one of the model and the corpus has mentions, and the other plain tags")
    same = all(corpus.counts[name] == before.get(name) for name in ("documents", "tokens"))
    afresh = not model.history.get("updates") and corpus.coding.kinds == model.coding.kinds
    if same and (model.origin or afresh):
        return Start(model, cast(Model | None, model.origin))
    return Start(model, model)


def with_unmarked_kinds(
    documents: list[Document], origin: Model, threads: int | None
) -> tuple[list[Document], list[str]]:
    """The documents with the model's own mentions of each kind that they never mark, and those
    kinds. Else notes marked only for a new kind would teach that the old ones do not occur."""
    marked = {span.label for document in documents for span in document.spans}
    unmarked = [] if origin.coding.per_token else [k for k in origin.labels if k not in marked]
    if not unmarked:
        return documents, []
    completed = []
    for document, tagged in zip(documents, origin.tag_many(documents, threads), strict=True):
        added = [
            span
            for span in tagged.spans
            if span.label in unmarked
            and not any(own.start < span.end and span.start < own.end for own in document.spans)
        ]
        completed.append(replace(document, spans=[*document.spans, *added]))
    return completed, unmarked


def as_change(
    data: crf.Data, corpus: Corpus, origin: Model, old: Rows, keys: Ints, shares: Floats
) -> crf.Data:
    """The data, with the origin's scores to build on. `old` are its weights, and `keys` and
    `shares` describe the data's attributes."""
    labels, same = corpus.coding.labels, label_map(origin.coding.labels, corpus.coding.labels)
    scores = origin.scorer.scores(Batch(corpus.tokens, WordTypes(), origin.scorer.strings))
    base = np.ascontiguousarray(scores[:, : origin.chain.labels] @ same)
    transitions = data.rules.transitions + moved_transitions(origin.chain, same)
    before = np.append(old.shares, 0)[KeyTable(old.keys).find(keys)]
    strengths = _ANCHOR * np.where(np.isnan(before), shares, before)
    anchors = Anchors(np.isin(labels, origin.coding.labels), strengths, _ANCHOR)
    return replace(data, rules=crf.Chain(transitions, data.rules.edges), base=base, anchors=anchors)
