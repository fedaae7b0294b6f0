"""The step that gives each mention the identifier and name of its concept."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from seqcrf.concepts.linking.context import Context, LookedUp, Wording, looked_up, wordings
from seqcrf.concepts.linking.phrases import plain
from seqcrf.concepts.linking.ranking import Candidate, probabilities
from seqcrf.concepts.linking.search import Search
from seqcrf.concepts.linking.terminology import Terminology
from seqcrf.features.batch import Batch, Mentions
from seqcrf.text.span import Span

# The probability that a link must pass. A ranking learnt from a corpus that codes every mention
# also weighs codes that are nearly right, and there the likeliest is worth more than none.
LEAST_CONFIDENCE, LEAST_LEARNT_CONFIDENCE = 0.5, 0.3
_LEARNT = 200  # examples
_BETTER = 0.2  # in confidence, by which a later terminology must beat an earlier one
_MOST_CACHED = 50_000  # texts, for each terminology and set of groups


class Link(NamedTuple):
    identifier: str | None = None
    name: str | None = None
    confidence: float | None = None


NO_LINK = Link()
Findings = dict[str | Wording, tuple[list[Candidate], Link]]


class Ranker:
    """Ranks the concepts in some groups of a terminology. Threads may share one."""

    def __init__(self, terminology: Terminology, search: Search) -> None:
        self.terminology, self._search = terminology, search
        self._cache: dict[str, tuple[LookedUp, Link]] = {}
        self._spelt: dict[str, list[str]] = {}
        self._named: dict[tuple[int, ...], tuple[str, str | None]] = {}
        learnt = terminology.examples >= _LEARNT
        self.least_confidence = LEAST_LEARNT_CONFIDENCE if learnt else LEAST_CONFIDENCE

    def link(self, candidates: list[Candidate]) -> Link:
        if not candidates or (chance := probabilities(candidates)[0]) <= self.least_confidence:
            return NO_LINK
        if (concept := candidates[0].concept) not in self._named:
            terminology = self.terminology
            self._named[concept] = terminology.identifier(concept), terminology.name(concept)
        return Link(*self._named[concept], chance)

    def _looked_up(self, texts: set[str]) -> dict[str, tuple[LookedUp, Link]]:
        if len(self._cache) > _MOST_CACHED:
            self._cache, self._spelt = {}, {}
        cache = self._cache
        if new := [text for text in texts if text not in cache]:
            for text, found in zip(new, self._search(plain(new, self._spelt)), strict=True):
                lookup = looked_up(text, found, self.terminology)
                cache[text] = lookup, self.link(lookup.candidates)
        return cache

    def ranked(self, documents: Sequence[Sequence[str | Wording]]) -> Iterator[Findings]:
        """For each document, the candidates and the link of each of its mentions."""
        distinct: list[dict[str | Wording, Any]] = list(map(dict.fromkeys, documents))
        texts = {
            text
            for own in distinct
            for each in own
            for text in ((each,) if isinstance(each, str) else each)
        }
        known = self._looked_up(texts)
        for own in distinct:
            looked = [known[each if isinstance(each, str) else each.text] for each in own]
            context = Context([lookup for lookup, _ in looked], self.terminology)
            for each, (lookup, link) in zip(own, looked, strict=True):
                written = follows = None
                if isinstance(each, str) and not context.bears_on(lookup):
                    own[each] = lookup.candidates, link
                    continue
                if not isinstance(each, str):
                    written = known[each.written][0] if each.written != each.text else None
                    follows = known[each.follows][0] if each.follows else None
                found = context.candidates(lookup, written, follows)
                own[each] = found, link if found is lookup.candidates else self.link(found)
            yield own


class Rankings(NamedTuple):
    """What one terminology makes of the mentions of one document that it may code."""

    ranker: Ranker
    mentions: list[int]
    wordings: list[str | Wording]
    found: Findings


class Linker:
    def __init__(self, terminologies: Sequence[Terminology], labels: Sequence[str]) -> None:
        self._terminologies = terminologies
        self._rankers = dict[tuple[int, tuple[int, ...]], Ranker]()
        # The kinds of mention that take codes from the same groups. A span that came with the text
        # may be of kind -1, which a model with one label takes for its own.
        self._kinds: dict[tuple[int, tuple[int, ...]], set[int]] = {}
        kinds = [*enumerate(labels), *([(-1, labels[0])] if len(labels) == 1 else [])]
        for number, terminology in enumerate(terminologies):
            for kind, label in kinds:
                if terminology.lexicon.has_identifiers and (groups := terminology.fits.get(label)):
                    self._kinds.setdefault((number, tuple(groups)), set()).add(kind)

    def rankings(self, batch: Batch, mentions: Mentions, spans: list[Span]) -> Iterator[Rankings]:
        tokens, kinds = batch.tokens, mentions.kinds.tolist()
        edges = tokens.starts[mentions.first].tolist(), tokens.ends[mentions.last - 1].tolist()
        texts = [
            span.text or tokens.text[start:end]
            for span, start, end in zip(spans, *edges, strict=True)
        ]
        worded = wordings(batch, mentions.first, mentions.last, texts)
        cuts = list(pairwise(dict.fromkeys(mentions.first.searchsorted(tokens.documents).tolist())))
        for key, fitting in self._kinds.items():
            if fitting.isdisjoint(kinds):
                continue
            if key not in self._rankers:
                terminology = self._terminologies[key[0]]
                self._rankers[key] = Ranker(terminology, Search(terminology, key[1]))
            ranker = self._rankers[key]
            places = [[at for at in range(a, b) if kinds[at] in fitting] for a, b in cuts]
            documents = [list(map(worded.__getitem__, each)) for each in places]
            for own, words, found in zip(places, documents, ranker.ranked(documents), strict=True):
                yield Rankings(ranker, own, words, found)

    def __call__(self, batch: Batch, mentions: Mentions, spans: list[Span]) -> None:
        links: dict[int, Link] = {}
        for _, places, words, found in self.rankings(batch, mentions, spans):
            for at, each in zip(places, words, strict=True):
                link, earlier = found[each][1], links.get(at, NO_LINK).confidence
                if earlier is None or (link.confidence or 0) > earlier + _BETTER:
                    links[at] = link
        for at, link in links.items():
            span = spans[at]
            span.identifier, span.name, span.link_confidence = link
