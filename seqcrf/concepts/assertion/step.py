"""The step that gives spans their attributes, and says why."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.concepts.assertion.classifier import ABSENT, Attribute, Classifier
from seqcrf.concepts.assertion.cues import SECTION, Cues, built_in
from seqcrf.concepts.assertion.evidence import clues
from seqcrf.concepts.assertion.rules import Verdicts, rules_of
from seqcrf.features.batch import Batch, Mentions, WordTypes
from seqcrf.native.tables import KeyTable
from seqcrf.text.span import Span
from seqcrf.text.tags import token_ranges
from seqcrf.text.tokeniser import Tokeniser

_SHOWN = 3  # features behind a learnt value


class Ground(NamedTuple):
    """Why a mention has a value."""

    attribute: str
    value: str
    cue: str | None  # the cue or heading behind the rules' verdict, as written
    features: list[str] | None = None  # of a learnt value: those that favour it most


@dataclass(frozen=True)
class Assertion:
    """With `cues`, spans get the rules' verdicts. An attribute that is learnt takes precedence."""

    cues: Cues | None
    classifier: Classifier | None
    usual_tokens: bool  # false if batches come cut otherwise than the cues are
    label_of: Callable[[Span], str]  # the model's name for it, if the span came with the text

    def __call__(self, batch: Batch, mentions: Mentions, spans: list[Span]) -> None:
        batch, first, last, spans = self._aligned(batch, mentions, spans)
        verdicts = rules_of(self.cues or built_in()).judge(batch, first, last)
        if self.cues:
            for span, given in zip(spans, _as_attributes(verdicts), strict=True):
                span.attributes = span.attributes | given if span.attributes else given
        if self.classifier:
            labels = list(map(self.label_of, spans))
            features = self.classifier.features(batch, clues(batch, first, last, labels, verdicts))
            for number, attribute in enumerate(self.classifier.attributes):
                best = self.classifier.scores(number, features).argmax(axis=1)
                _give(spans, labels, attribute, best, self.cues.defaults if self.cues else {})

    def grounds(self, batch: Batch, mentions: Mentions, spans: list[Span]) -> list[list[Ground]]:
        """For each span that this step has been given, the ground of each of its attributes."""
        batch, first, last, ordered = self._aligned(batch, mentions, spans)
        verdicts = rules_of(self.cues or built_in()).judge(batch, first, last)
        tokens, classifier = batch.tokens, self.classifier
        learnt = (
            {each.name: i for i, each in enumerate(classifier.attributes)} if classifier else {}
        )
        if classifier:
            labels = list(map(self.label_of, ordered))
            features = classifier.features(batch, clues(batch, first, last, labels, verdicts))

        def ground(mention: int, name: str, value: str) -> Ground:
            cue = None
            if name in verdicts.names:
                cell = list(verdicts.names).index(name), mention
                if verdicts.values[cell]:
                    start = tokens.starts[verdicts.first[cell]]
                    end = tokens.ends[verdicts.last[cell] - 1]
                    cue = " ".join(tokens.text[start:end].split())
            if (
                classifier
                and name in learnt
                and value in classifier.attributes[learnt[name]].values
            ):
                best = _strongest(classifier, learnt[name], features[:, mention], value)
                return Ground(name, value, cue, best)
            return Ground(name, value, cue)

        found = {
            id(span): [ground(mention, *each) for each in (span.attributes or {}).items()]
            for mention, span in enumerate(ordered)
        }
        return [found[id(span)] for span in spans]

    def _aligned(
        self, batch: Batch, mentions: Mentions, spans: list[Span]
    ) -> tuple[Batch, Ints, Ints, list[Span]]:
        """The mentions in order, among tokens that are cut as the cues are."""
        first, last, tokens = mentions.first, mentions.last, batch.tokens
        if not self.usual_tokens:
            origins = tokens.origins.tolist()
            texts = [tokens.text[a : b - 1] for a, b in pairwise(origins)]
            cut = Tokeniser().split(texts)
            first, last = token_ranges(
                cut.starts, cut.ends, tokens.starts[first], tokens.ends[last - 1]
            )
            batch = Batch(cut, WordTypes(), batch.strings)
        if (first[1:] < first[:-1]).any():
            order = first.argsort(kind="stable")
            first, last, spans = first[order], last[order], [spans[each] for each in order.tolist()]
        return batch, first, last, spans


def _as_attributes(verdicts: Verdicts) -> Iterator[dict[str, str]]:
    """Each mention's. A dict is built once for each distinct verdict, and copied."""
    sizes = [len(verdicts.section_names) + 1, *map(len, verdicts.names.values())]
    distinct = KeyTable(np.ravel_multi_index((verdicts.sections + 1, *verdicts.values), sizes))
    sections, *values = (each.tolist() for each in np.unravel_index(distinct.keys, sizes))
    columns = map(map, (each.__getitem__ for each in verdicts.names.values()), values)
    names, headings = [*verdicts.names, SECTION], ["", *verdicts.section_names]
    rows = zip(*columns, map(headings.__getitem__, sections), strict=True)
    dicts = [dict(zip(names, row if row[-1] else row[:-1], strict=False)) for row in rows]
    return map(dict.copy, map(dicts.__getitem__, distinct.numbers.tolist()))


def _give(
    spans: list[Span], labels: list[str], attribute: Attribute, best: Ints, defaults: dict[str, str]
) -> None:
    """`defaults` are those of the rules, if the spans have their verdicts."""
    name, having, values, _ = attribute
    for span, label, value in zip(
        spans, labels, map(values.__getitem__, best.tolist()), strict=True
    ):
        if label not in having:
            continue
        attributes = span.attributes or {}
        if name in defaults and attributes[name] not in (*values, defaults[name]):
            continue  # the corpus has too few examples of this verdict to overrule it
        if value != ABSENT or name in defaults:
            attributes[name] = value or defaults[name]
        else:
            attributes.pop(name, None)
        span.attributes = attributes or None


def _strongest(classifier: Classifier, attribute: int, features: Ints, value: str) -> list[str]:
    """The features that most favour this value over the next best."""
    terms = classifier.terms(attribute, features)
    own = classifier.attributes[attribute].values.index(value)
    scores = terms.sum(axis=0)
    scores[own] = -np.inf
    margins = terms[:, own] - terms[:, scores.argmax()]
    best = features[[each for each in (-margins).argsort()[:_SHOWN] if margins[each] > 0]].tolist()
    return [f"{classifier.kinds[each]}: {classifier.strings[each]}".rstrip(": ") for each in best]
