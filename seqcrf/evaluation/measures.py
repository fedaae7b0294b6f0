"""Measures besides exact spans. The looser ones run higher, so each keeps its own name."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqcrf.base.arrays import ranges
from seqcrf.evaluation.error_analysis import Overlaps
from seqcrf.text.document import Document
from seqcrf.text.normalise import fold
from seqcrf.text.scores import Counts, Key, Scores, mentions, pair, tally
from seqcrf.text.span import Span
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
        truth, guess = map(mentions, sides)
        totals += len(truth), len(guess), _touching(truth, guess), _touching(guess, truth)
    return Overlap(*totals.tolist())


def _touching(spans: dict[Key, Span], others: dict[Key, Span]) -> int:
    doubtful = [spans[key] for key in spans.keys() - others.keys()]
    labels = {span.label for span in doubtful}
    by_label = {label: Overlaps(s for s in others.values() if s.label == label) for label in labels}
    return len(spans) - sum(by_label[span.label].find(span) is None for span in doubtful)


def per_token(gold: Documents, predicted: Documents) -> tuple[Scores, float]:
    """Scores over the tokens inside mentions, and the share of all tokens that are right.

    Tokens are the gold corpus's own, or else the default tokeniser's. B- and I- play no part.
    """
    pairs = pair(gold, predicted)
    tokens, _ = split([truth for truth, _ in pairs], Tokeniser(), keep_given=True)
    truth, guess = (_token_labels(tokens, [each[side] for each in pairs]) for side in (0, 1))
    wanted, found, right = ([label for _, label in each] for each in (truth, guess, truth & guess))
    scores = tally(wanted, found, right, len(pairs))
    return scores, 1 - len({token for token, _ in truth ^ guess}) / max(len(tokens), 1)


def _token_labels(tokens: Tokens, documents: list[Document]) -> set[tuple[int, str]]:
    spans = [span for document in documents for span in document.spans]
    origins = tokens.origins[:-1].repeat([len(document.spans) for document in documents])
    offsets = np.array([(span.start, span.end) for span in spans], np.int64).reshape(-1, 2)
    first, last = token_ranges(tokens.starts, tokens.ends, *(offsets.T + origins))
    lengths = np.maximum(last - first, 0)
    labels = np.array([span.label for span in spans], object).repeat(lengths)
    return set(zip(ranges(first, lengths).tolist(), labels.tolist(), strict=True))


def confusion(gold: Documents, predicted: Documents) -> Counter[tuple[str | None, str | None]]:
    """Mentions by (gold label, predicted label); None where that side has none at those offsets."""
    cells: list[tuple[str | None, str | None]] = []
    for sides in pair(gold, predicted):
        wanted, found = map(mentions, sides)
        cells += [(key[2], key[2]) for key in wanted if key in found]
        spare: dict[tuple[int, int], list[str]] = {}
        for start, end, label in sorted(found.keys() - wanted.keys()):
            spare.setdefault((start, end), []).append(label)
        for start, end, label in sorted(wanted.keys() - found.keys()):
            others = spare.get((start, end))
            cells.append((label, others.pop() if others else None))
        cells += [(None, label) for labels in spare.values() for label in labels]
    return Counter(cells)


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
