"""Learning a corpus's attributes. A mention is a sequence of one token, so the CRF's training fits
a logistic regression."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqcrf import crf
from seqcrf.base.arrays import Bools, Floats, Ints
from seqcrf.base.settings import Penalty, Stopping
from seqcrf.concepts.assertion import cues
from seqcrf.concepts.assertion.classifier import (
    ABSENT,
    MOST_VALUES,
    Attribute,
    Classifier,
    words_in,
)
from seqcrf.concepts.assertion.evidence import Clue, clues, verdict_kind
from seqcrf.concepts.assertion.rules import rules_of
from seqcrf.concepts.given import located
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.data import Support
from seqcrf.features.batch import Batch, Strings, WordTypes
from seqcrf.features.privacy import Privacy, Vocabulary, patients_of
from seqcrf.native.tables import StringTable, packed
from seqcrf.text.document import Document
from seqcrf.text.normalise import normalise
from seqcrf.text.span import Span
from seqcrf.text.splitting import split
from seqcrf.text.tokeniser import Tokeniser

_PENALTY = Penalty(c2=2.0)  # a larger one keeps a small corpus from overruling the rules
_STOPPING = Stopping(max_iterations=200, delta=1e-4)
_TRUST = 3.0  # the weight that training starts from, for the rules' verdict on the same attribute
_MOST_RARE = 0.2  # an attribute with a larger share of rare values is free text, not a class


class _Examples(NamedTuple):
    labels: list[str]
    values: list[str]
    mentions: Ints
    gold: Ints  # places in `values`


def with_attributes(documents: list[Document]) -> list[Document]:
    """The corpus, if it has attributes to learn, or else nothing."""
    return documents if any(span.attributes for each in documents for span in each.spans) else []


def learn(
    documents: Sequence[Document],
    min_documents: int,
    vocabulary: Vocabulary | None,
    start: Classifier | None,
) -> Classifier | None:
    """With `start`, its attributes are kept, and only the change to its weights is penalised."""
    if not documents:
        return start
    tokens, _ = split(documents, Tokeniser(), keep_given=False)
    batch = Batch(tokens, WordTypes(), Strings())
    spans, first, last = located([document.spans for document in documents], tokens)
    privacy = Privacy(batch, min_documents, None, patients_of(documents))
    known = {each.name: each for each in start.attributes} if start else {}
    owners = tokens.documents.searchsorted(first, "right") - 1
    names = sorted({name for span in spans for name in span.attributes or ()})
    found = {
        name: _examples(name, spans, owners, first, privacy, vocabulary, known.get(name))
        for name in names
    }
    examples = {name: each for name, each in found.items() if each}
    if not examples:
        return start

    verdicts = rules_of(cues.built_in()).judge(batch, first, last)
    seen = list(clues(batch, first, last, [span.label for span in spans], verdicts))
    old = list(zip(start.kinds, start.strings, strict=True)) if start else []
    ruled = [(verdict_kind(n), v) for n in examples for v in verdicts.names.get(n, ())]
    common = _common_features(batch, seen, first, privacy, vocabulary)
    listed = {feature: i for i, feature in enumerate(dict.fromkeys([*old, *ruled, *common]))}
    kinds, strings = [kind for kind, _ in listed], [string for _, string in listed]
    features = Classifier(kinds, strings, []).features(batch, seen)
    clue, mention = (features >= 0).nonzero()
    places = mention.astype(np.int32), features[clue, mention].astype(np.int32)
    counts = Matrix((np.ones(len(clue)), places), (len(spans), len(kinds)))
    strength_of = {each.kind: each.strength for each in seen}
    strengths = np.array([strength_of.get(kind, 1.0) for kind in kinds])

    attributes = {name: _widened(each, len(kinds), each.values) for name, each in known.items()}
    for name, each in examples.items():
        before = attributes.get(name, Attribute(name, [], [], np.zeros((0, 0))))
        weights = _widened(before, len(kinds), each.values).weights
        for value in verdicts.names.get(name, ()) if name not in known else ():
            if value in each.values:
                weights[listed[verdict_kind(name), value], each.values.index(value)] = _TRUST
        weights += _fit(counts[each.mentions], strengths, each.gold, weights)
        attributes[name] = Attribute(name, each.labels, each.values, weights)
    return Classifier(kinds, strings, list(attributes.values()))


def _examples(
    name: str,
    spans: list[Span],
    owners: Ints,
    first: Ints,
    privacy: Privacy,
    vocabulary: Vocabulary | None,
    known: Attribute | None,
) -> _Examples | None:
    """None if there is nothing to learn: it has one value, or too many."""
    given = [(span.attributes or {}).get(name, ABSENT) for span in spans]
    has = np.array([value != ABSENT for value in given])
    labels = {span.label for span, value in zip(spans, given, strict=True) if value != ABSENT}
    labels.update(known.labels if known else ())
    used: Bools = np.array([span.label in labels for span in spans])
    # Where every mention of a document has one of several values or none has any, the documents
    # with none were not annotated for it.
    annotated = used & np.isin(owners, owners[has])
    if has[annotated].all() and len(set(given) - {ABSENT}) > 1:
        used = annotated
    (mentions,) = used.nonzero()
    counts = Counter(given[each] for each in mentions.tolist())
    distinct = {value: number for number, value in enumerate(counts)}
    numbers = np.array([distinct[given[each]] for each in mentions.tolist()], np.int64)
    common = privacy.is_common(privacy.occurrences(numbers, first[mentions], len(distinct)))
    kept = [value for value, _ in counts.most_common() if common[distinct[value]]]
    if vocabulary:
        kept = [value for value in kept if vocabulary.allows(words_in(value)).all()]
    values = list(dict.fromkeys([*(known.values if known else ()), *kept]))
    gold = np.array([values.index(v) if v in values else -1 for v in distinct], np.int64)[numbers]
    if (
        not 1 < len(values) <= MOST_VALUES
        or (gold[has[mentions]] < 0).sum() > _MOST_RARE * has.sum()
    ):
        return None
    if not (gold >= 0).any():
        return None
    return _Examples(sorted(labels), values, mentions[gold >= 0], gold[gold >= 0])


def _common_features(
    batch: Batch, seen: list[Clue], first: Ints, privacy: Privacy, vocabulary: Vocabulary | None
) -> list[tuple[str, str]]:
    """The (kind, string) of each feature that enough documents have, in sorted order."""
    table = StringTable()
    words = table.add(*packed(list(map(normalise, batch.types.words))))[batch.words]
    forms = table.strings()
    allowed = vocabulary.allows(forms) if vocabulary else np.ones(len(forms), bool)
    features = []
    for kind in dict.fromkeys(each.kind for each in seen):
        alike = [each for each in seen if each.kind == kind]
        which, names = np.concatenate([each.which for each in alike]), alike[0].names
        if names is None:
            items = np.where((which >= 0) & allowed[words[which]], words[which], -1)
            names, tokens = forms, which
        else:
            items, tokens = which, np.tile(first, len(alike))
        common = privacy.is_common(privacy.occurrences(items, tokens, len(names)))
        features += [(kind, names[each]) for each in common.nonzero()[0].tolist()]
    return sorted(features)


def _widened(attribute: Attribute, features: int, values: list[str]) -> Attribute:
    """With weights of zero for the features and values that follow its own."""
    rows, columns = attribute.weights.shape
    weights = np.pad(attribute.weights, ((0, features - rows), (0, len(values) - columns)))
    return attribute._replace(values=values, weights=weights)


def _fit(counts: Matrix, strengths: Floats, gold: Ints, before: Floats) -> Floats:
    """The change to the weights `before`, which are for features of value 1."""
    # A value that this corpus never has is left out, so that an update does not unlearn it.
    used, gold = np.unique(gold, return_inverse=True)
    values, change = len(used), np.zeros_like(before)
    data = crf.Data(
        crf.Attributes.plain(Matrix(counts * strengths)),
        crf.Sequences(np.arange(len(gold) + 1)),
        gold,
        crf.Chain(np.zeros((values, values))),
        base=counts @ before[:, used],
    )
    every_value = Matrix(np.outer(counts.sum(axis=0), np.ones(values)))
    support = Support(every_value, np.zeros((values, values), bool))
    fit = crf.train(data, _PENALTY, _STOPPING, support, threads=1)
    change[:, used] = fit.states.toarray() * strengths[:, None]
    return change
