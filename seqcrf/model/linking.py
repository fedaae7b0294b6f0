"""A model's terminologies: learning them with a corpus, and setting them with none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seqcrf.base.errors import InputError
from seqcrf.base.tabulation import some
from seqcrf.base.version import VERSION
from seqcrf.concepts.linking import learning
from seqcrf.concepts.linking.terminology import Terminology
from seqcrf.features.knowledge import Knowledge
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.model.coding import Coding
from seqcrf.model.options import Options
from seqcrf.model.sources import Sources, fingerprints, lexicon_of, named
from seqcrf.model.tagger import Model
from seqcrf.model.updating import Start
from seqcrf.model.weights import Weights
from seqcrf.text.document import Document
from seqcrf.text.tokeniser import Tokeniser

Labelled = tuple[str | None, Lexicon]  # with the label that the user gave it

_CERTAIN = 50.0  # the weight for O, in a CRF that is to find nothing
_PROBES = 300  # names of each group, tagged to learn which labels it fits
_USUAL = 1 / 3  # the share of the mentions among them that such a label must have


def read(role: str, given: Any) -> tuple[list[Labelled], list[dict[str, Any]]]:
    """The lexicons, and their files' checksums."""
    pairs = named(given)
    if any(label is not None and not label.strip() for label, _ in pairs):
        raise InputError("a lexicon's label is blank; write LABEL=FILE, as in drug=drugs.csv")
    lexicons = [(label, lexicon_of(each, label)) for label, each in pairs]
    for _, lexicon in lexicons if role == "terminology" else ():
        if not lexicon.has_identifiers:
            raise InputError(
                f"the terminology {lexicon.name} has no identifiers to link to; give a table with "
                "an id column, or see how it was read with seqcrf inspect"
            )
    return lexicons, fingerprints(role, [each for _, each in pairs])


def trained(
    documents: list[Document], given: Sequence[Labelled], sources: Sources, options: Options,
    before: Sequence[Terminology], start: Start | None,
) -> tuple[Terminology, ...]:  # fmt: skip
    """Those `given`, or else those from `before` or the lexicons', after learning from a corpus."""
    lists, own = [each for each in before if each.listed], [e for e in before if not e.listed]
    own += [Terminology(each, {}) for each in sources.lexicons if each.has_identifiers]
    if given:
        own = [learning.carried_over(own, lexicon) for _, lexicon in given]
        own = [_probed(each, start.origin) for each in own] if start and start.origin else own
    is_learnt = start and start.resumes and not given and all(each.examples for each in own)
    if own and not is_learnt and not any(each.per_token for each in documents):
        limits = options.least_documents, sources.vocabulary
        examples = learning.examples_in(documents, *limits)
        own = [learning.learnt(each, examples, *limits) for each in own]
    if given:
        marked = {span.label for each in documents for span in each.spans}
        labels = sorted(marked.union(start.model.labels if start else ()))
        own = [_only_for(label, each, labels) for (label, _), each in zip(given, own, strict=True)]
    return (*lists, *own)


def without_corpus(model: Model | None, options: Options, terminologies: Any) -> Model:
    """The model, or one that finds nothing, with lists to report and terminologies to link to."""
    if not (options.lexicons or (model and terminologies)):
        raise InputError(
            "there is nothing to learn from; give a labelled corpus, or lists of terms to tag "
            "with --lexicon LABEL=FILE"
        )
    if model and (options.vocabulary or options.min_documents):
        raise InputError(
            "with no corpus, the model keeps all its strings; give --vocabulary or "
            "--min-documents when you train it"
        )
    if model and model.coding.per_token:
        raise InputError("this model gives each token a plain tag; give one that finds mentions")
    lists, inputs = read("lexicon", options.lexicons)
    given, more = read("terminology", terminologies)
    added = [_as_list(options.merge_labels or label, lexicon) for label, lexicon in lists]
    model = model or _blank(next(iter(added[0].fits)), options)
    # A list that is given again under its name takes the old one's place.
    renewed = {each.lexicon.name for each in added}
    kept = [e for e in model.terminologies if not (e.listed and e.lexicon.name in renewed)]
    added, own = [e for e in kept if e.listed] + added, [e for e in kept if not e.listed]
    history = model.history | {"inputs": [*model.history.get("inputs", []), *inputs, *more]}
    if given:
        probe = replace(model, terminologies=tuple(added))
        own = [_fitted(learning.carried_over(own, each), label, probe) for label, each in given]
    return replace(model, terminologies=(*added, *own), history=history)


def has_only_lists(model: Model) -> bool:
    """Whether its CRF was never trained, and finds nothing."""
    return bool(model.lists) and "features" not in model.history


def _as_list(label: str | None, lexicon: Lexicon) -> Terminology:
    """With no label, each group is one."""
    groups = range(len(lexicon.groups))
    fits = {label: list(groups)} if label else {lexicon.groups[at]: [at] for at in groups}
    return Terminology(lexicon, fits, listed=True)


def _blank(label: str, options: Options) -> Model:
    coding = Coding((label,))
    bias = np.zeros(1, np.int64), np.arange(2, dtype=np.int32), np.zeros(1, np.int16)
    weights = Weights(*bias, np.array([_CERTAIN]), [""])
    parts = {"bias": [0]}, Knowledge(), weights, coding.rules(), options.merge_labels
    return Model(coding, Tokeniser(), *parts, history={"version": VERSION})


def _probed(terminology: Terminology, model: Model) -> Terminology:
    """With no corpus to show which groups fit a label, the model tags some names of each."""
    lexicon, fits = terminology.lexicon, dict[str, list[int]]()
    for group, name in enumerate(lexicon.groups):
        entries = np.unique(lexicon.names.entry[lexicon.names.group == group])
        texts = map(lexicon.preferred.at, entries[:: len(entries) // _PROBES + 1].tolist())
        found = Counter(span.label for each in model.tag_many(texts, 1) for span in each.spans)
        called = [each for each in model.labels if each.lower() == name.lower()]
        usual = [each for each, count in found.items() if count >= _USUAL * found.total()]
        for each in called or usual:
            fits.setdefault(each, []).append(group)
    return replace(terminology, fits=fits)


def _fitted(terminology: Terminology, label: str | None, model: Model) -> Terminology:
    fitted = _only_for(label, _probed(terminology, model), model.labels)
    if not any(fitted.fits.values()):
        raise InputError(
            f"no label of the model fits the terms of {fitted.lexicon.name}; name one, as in "
            f"--terminology {model.labels[0]}=FILE"
        )
    return fitted


def _only_for(label: str | None, terminology: Terminology, labels: Sequence[str]) -> Terminology:
    if label is None:
        return terminology
    if label not in labels:
        known = some(sorted(labels))
        raise InputError(f"the model has no label {label!r} to link; choose from {known}")
    every = list(range(len(terminology.lexicon.groups)))
    others = {each: list[int]() for each in sorted(labels)}  # listed, so that no update links them
    return replace(terminology, fits=others | {label: terminology.fits.get(label) or every})
