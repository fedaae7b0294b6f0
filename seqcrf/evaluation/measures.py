"""Measures besides exact spans. The looser ones run higher, so each keeps its own name."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seqcrf.evaluation.errors import Overlaps, mentions
from seqcrf.evaluation.scores import Counts, Scores, evaluate, pair
from seqcrf.text.document import Document, Span
from seqcrf.text.normalise import fold
from seqcrf.text.splitting import split
from seqcrf.text.tags import token_ranges
from seqcrf.text.tokeniser import Tokeniser, Tokens

Documents = Iterable[Document]


@dataclass(frozen=True)
class Overlap:
    """One mention can overlap several, so precision and recall each have their own count."""

    gold: int
    predicted: int
    gold_touched: int
    predicted_touching: int

    @property
    def precision(self) -> float:
        return self.predicted_touching / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.gold_touched / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)

    def to_dict(self) -> dict[str, Any]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **vars(self)}


def overlap(gold: Documents, predicted: Documents) -> Overlap:
    """A mention counts if it shares a character with one of its label on the other side."""
    totals = np.zeros(4, np.int64)
    for sides in pair(gold, predicted):
        truth, guess = (list(mentions(side).values()) for side in sides)
        totals += len(truth), len(guess), _touching(truth, guess), _touching(guess, truth)
    return Overlap(*totals.tolist())


def _touching(spans: list[Span], others: list[Span]) -> int:
    labels = {span.label for span in spans}
    by_label = {label: Overlaps(s for s in others if s.label == label) for label in labels}
    return sum(by_label[span.label].find(span) is not None for span in spans)


def per_token(gold: Documents, predicted: Documents) -> tuple[Scores, float]:
    """Scores over the tokens inside mentions, and the share of all tokens that are right.

    Tokens are the gold corpus's own, or else the default tokeniser's. B- and I- play no part.
    """
    pairs = pair(gold, predicted)
    tokens, _ = split([truth for truth, _ in pairs], Tokeniser(), keep_given=True)
    truth, guess = (_token_labels(tokens, [each[side] for each in pairs]) for side in (0, 1))
    as_documents = (
        [Document("", "", [Span(token, token + 1, label) for token, label in side])]
        for side in (truth, guess)
    )
    scores = replace(evaluate(*as_documents), documents=len(pairs))
    return scores, 1 - len({token for token, _ in truth ^ guess}) / max(len(tokens), 1)


def _token_labels(tokens: Tokens, documents: list[Document]) -> set[tuple[int, str]]:
    spans = [span for document in documents for span in document.spans]
    origins = tokens.origins[:-1].repeat([len(document.spans) for document in documents])
    offsets = np.array([(span.start, span.end) for span in spans], np.int64).reshape(-1, 2)
    first, last = token_ranges(tokens.starts, tokens.ends, *(offsets.T + origins))
    covered = map(range, first.tolist(), last.tolist())
    return {(token, span.label) for span, own in zip(spans, covered, strict=True) for token in own}


def confusion(gold: Documents, predicted: Documents) -> Counter[tuple[str | None, str | None]]:
    """Mentions by (gold label, predicted label); None where that side has none at those offsets."""
    counts: Counter[tuple[str | None, str | None]] = Counter()
    for sides in pair(gold, predicted):
        wanted, found = map(mentions, sides)
        spare: dict[tuple[int, int], list[str]] = {}
        for start, end, label in (key for key in found if key not in wanted):
            spare.setdefault((start, end), []).append(label)
        for start, end, label in wanted:
            others = [label] if (start, end, label) in found else spare.get((start, end))
            counts[label, others.pop() if others else None] += 1
        counts.update((None, label) for labels in spare.values() for label in labels)
    return counts


def recall_by_familiarity(
    gold: Documents, predicted: Documents, training: Documents
) -> dict[str, Counts]:
    """Exact-span counts for mentions "seen" in training, under any label, and those "unseen"."""
    known = {_wording(document, span) for document in training for span in document.spans}
    totals = {"seen": np.zeros(3, np.int64), "unseen": np.zeros(3, np.int64)}
    for truth, guess in pair(gold, predicted):
        wanted, found = mentions(truth), mentions(guess)
        for key, span in (wanted | found).items():
            own = totals["seen" if _wording(truth, span) in known else "unseen"]
            own += key in wanted, key in found, key in wanted and key in found
    return {name: Counts(*counts.tolist()) for name, counts in totals.items()}


def _wording(document: Document, span: Span) -> str:
    """Without case or spaces, which a CoNLL copy of the same words would change."""
    return "".join(fold(document.text[span.start : span.end]).split())
