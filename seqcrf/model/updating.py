"""What `train --start` makes of its model: a run to go on with, or a model to update.

An update learns only a change to the weights, so the penalty falls on the distance from the old
ones, and whatever the new corpus says nothing about stays as it was.
"""

from dataclasses import dataclass, replace
from typing import Any, cast

from seqcrf.base.errors import InputError
from seqcrf.base.settings import MIN_DOCUMENTS, TAGGER_PENALTY, UPDATE_PENALTY, Penalty
from seqcrf.model.corpus import prepare
from seqcrf.model.options import Options
from seqcrf.model.tagger import Model
from seqcrf.text.document import Document


@dataclass(frozen=True)
class Start:
    model: Model  # its features and knowledge are kept, and the optimiser starts at its weights
    origin: Model | None  # the weights that the penalty pulls towards; None for zeros

    @property
    def resumes(self) -> bool:
        return self.origin is not self.model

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
    if options.text or options.vectors or options.lexicons or options.pos or features:
        raise InputError(
            "a model to start from brings its own features; give no text, vectors, lexicon, POS "
            "model or features beside it"
        )
    if model.history.get("vocabulary") and options.vocabulary is None:
        raise InputError(
            "the model to start from was held to a vocabulary; give --vocabulary again"
        )
    if options.merge_labels and model.labels != [options.merge_labels]:
        raise InputError(
            f"the model to start from keeps its labels, such as {model.labels[0]!r}, so they "
            "cannot be merged; leave out --merge-labels, or train afresh"
        )
    if options.shared_weights is None:
        options = replace(options, shared_weights=model.history.get("shared_weights"))
    return replace(options, merge_labels=options.merge_labels or model.merge_labels)


def inputs_of(model: Model) -> list[dict[str, Any]]:
    """Its inputs' checksums. An older model may have recorded names that are now left out."""
    return [each | {"name": None} for each in model.history.get("inputs", [])]


def start_from(model: Model, documents: list[Document]) -> Start:
    """On the corpus that it came from, a model's run goes on. On any other, it is updated."""
    corpus, before = prepare(documents), model.history.get("corpus", {})
    if corpus.coding.per_token != model.coding.per_token:
        raise InputError("one of the model and the corpus has mentions, and the other plain tags")
    same = all(corpus.counts[name] == before.get(name) for name in ("documents", "tokens"))
    if same and (model.origin or not model.history.get("updates")):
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
