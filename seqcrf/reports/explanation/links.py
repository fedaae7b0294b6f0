"""Why a mention has its concept, or none: the candidates, and what parts the best from the next."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from seqcrf.base.tabulation import Cell, Figure, Table
from seqcrf.concepts.linking.linker import Linker, Ranker
from seqcrf.concepts.linking.ranking import UNSUPPORTED, USUAL_WEIGHTS, Candidate, probabilities
from seqcrf.features.batch import Batch, Mentions
from seqcrf.text.span import Span

_CANDIDATES, _FEATURES = 4, 3  # shown


class Concept(NamedTuple):
    """A candidate. Its score is the sum of its terms, and "none of these" scores 0."""

    identifier: str
    name: str | None
    matched: str  # the name that is most like the mention, in its plain form
    probability: float
    score: float
    terms: dict[str, float]  # each feature's value times its weight


class Choice(NamedTuple):
    """What one terminology makes of a mention."""

    terminology: str
    looked_up: str  # with the document's abbreviations written out
    candidates: list[Concept]
    verdict: str

    def to_dict(self) -> dict[str, Any]:
        return self._asdict() | {"candidates": [each._asdict() for each in self.candidates]}

    def table(self) -> Table:
        rows: list[list[Cell]] = [
            [each.identifier, each.name, each.matched, Figure(f"{each.probability:.3f}")]
            for each in self.candidates[:_CANDIDATES]
        ]
        columns = (f"concept in {self.terminology}", "name", f"nearest to “{self.looked_up}”", "p")
        return Table("", columns, rows, self.verdict)


def choices(
    linker: Linker, batch: Batch, mentions: Mentions, spans: list[Span]
) -> list[list[Choice]]:
    """For each span, a choice in each terminology that fits its label."""
    found: list[list[Choice]] = [[] for _ in spans]
    for ranker, places, wordings, findings in linker.rankings(batch, mentions, spans):
        for at, wording in zip(places, wordings, strict=True):
            candidates, link = findings[wording]
            concepts = list(_concepts(ranker, candidates))
            if link.identifier is None:
                verdict = _why_none(candidates, ranker.least_confidence)
            elif link.identifier != spans[at].identifier:
                verdict = f"Another terminology's concept, {spans[at].identifier}, was preferred."
            else:
                verdict = _why_best(concepts)
            text = wording if isinstance(wording, str) else wording.text
            found[at].append(Choice(ranker.terminology.lexicon.name, text, concepts, verdict))
    return found


def _concepts(ranker: Ranker, candidates: list[Candidate]) -> Iterator[Concept]:
    terminology = ranker.terminology
    for each, chance in zip(candidates, probabilities(candidates), strict=True):
        amounts = zip(USUAL_WEIGHTS, (each.features * terminology.weights).tolist(), strict=True)
        yield Concept(
            terminology.identifier(each.concept),
            terminology.name(each.concept),
            terminology.shown(each.name),
            chance,
            each.score,
            {name: amount for name, amount in amounts if amount},
        )


def _why_none(candidates: list[Candidate], least: float) -> str:
    if not candidates:
        return "No code: no name is like it."
    if candidates[0].features[UNSUPPORTED]:
        return "No code: it is a short form, and nothing in the document shows this meaning."
    return f"No code: a link needs a probability above {least}."


def _why_best(concepts: list[Concept]) -> str:
    best = concepts[0]
    next_best = concepts[1] if len(concepts) > 1 and concepts[1].score > 0 else None
    rival, other = (next_best.identifier, next_best.terms) if next_best else ("no code", {})
    gains = {name: best.terms.get(name, 0) - other.get(name, 0) for name in USUAL_WEIGHTS}
    most = sorted(gains, key=lambda name: -gains[name])[:_FEATURES]
    why = "; ".join(f"{name} {gains[name]:+.1f}" for name in most if gains[name] > 0)
    return f"{best.identifier} beats {rival} by {sum(gains.values()):.1f}, mostly for: {why}."
