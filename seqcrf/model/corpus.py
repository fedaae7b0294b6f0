"""A labelled corpus as training needs it: checked, tokenised, and with a label on each token.

Where mentions overlap, one chain of labels has the outermost. If enough are left, a second chain
has the innermost: those that were left, and all others that overlap none of them.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from seqcrf.base.arrays import Ints, ranges
from seqcrf.base.errors import InputError
from seqcrf.features.batch import Mentions
from seqcrf.features.privacy import patients_of
from seqcrf.model.brackets import stray_brackets
from seqcrf.model.coding import MOST_LABELS, Coding
from seqcrf.text.document import Document
from seqcrf.text.splitting import split, tokeniser_like
from seqcrf.text.tags import Alignment, align, token_ranges
from seqcrf.text.tokeniser import Tokeniser, Tokens

_STRAY_SHARE = 0.01  # of mentions, up to which an unpaired bracket in one is taken for a slip
_NESTED_SHARE, _LEAST_NESTED = 0.03, 10  # of mentions, from which a second chain is worth its time


@dataclass(frozen=True)
class Corpus:
    coding: Coding
    tokeniser: Tokeniser
    tokens: Tokens
    gold: Ints  # (chains, tokens)
    counts: dict[str, int]
    patients: Ints | None  # each document's, if the corpus names enough

    @property
    def is_nested(self) -> bool:
        return len(self.gold) > 1


def prepare(
    documents: list[Document],
    tokeniser: Tokeniser | None = None,
    kinds: Iterable[str] = (),
    nested: bool | None = None,
) -> Corpus:
    """A model that is being updated gives its `tokeniser`, and the `kinds` of label to keep.
    `nested` overrules whether there is a second chain."""
    coding = _coding(documents, kinds)
    tokens, _ = split(documents, Tokeniser(), keep_given=coding.per_token)
    starts, ends, numbers = _spans(documents, tokens, coding)
    aligned = align(tokens.starts, tokens.ends, starts, ends)
    first, last, _ = outermost = Mentions(aligned.first, aligned.last, numbers[aligned.kept])
    if not len(first):
        raise InputError("no mention in the corpus covers a word; check its offsets")
    if coding.per_token and (last - first).sum() < len(tokens):
        raise InputError("some tokens have no tag; a corpus of plain tags needs one on each")
    chains, added = [outermost], 0
    if not coding.per_token and (nested or (nested is None and aligned.overlapping)):
        innermost, count = _innermost(tokens, starts, ends, numbers, aligned)
        if nested or count >= max(_LEAST_NESTED, _NESTED_SHARE * (len(first) + count)):
            chains, added = [outermost, innermost], count
    # A mention is better evidence than the sentence splitter.
    inner = np.unique(np.concatenate([ranges(a + 1, b - a - 1) for a, b, _ in chains]))
    sentences = np.setdiff1d(tokens.sentences, inner, assume_unique=True)
    counts = {
        "documents": len(documents),
        "sentences": len(sentences) - 1,
        "tokens": len(tokens),
        "mentions": len(first) + added,
        "nested": added,
        "widened": int(aligned.widened),
        "overlapping": int(aligned.overlapping) - added,
        "empty": int(aligned.empty),
        "joined_sentences": len(tokens.sentences) - len(sentences),
    }
    tokens.sentences = sentences
    tokeniser = (
        Tokeniser(tokeniser.joiners)
        if tokeniser
        else (tokeniser_like(tokens.words()) if coding.per_token else Tokeniser())
    )
    gold = np.array([coding.encode(len(tokens), each) for each in chains])
    if not coding.per_token:
        strays = sum(1 for _ in stray_brackets(tokens, coding, gold[0]))
        coding = replace(coding, pairs_brackets=strays <= _STRAY_SHARE * len(first))
    if (patients := patients_of(documents)) is not None:
        counts["patients"] = int(patients.max()) + 1
    return Corpus(coding, tokeniser, tokens, gold, counts, patients)


def _innermost(
    tokens: Tokens, starts: Ints, ends: Ints, kinds: Ints, outermost: Alignment
) -> tuple[Mentions, int]:
    """The second chain's mentions, and how many of them the first chain lacks."""
    first, last = token_ranges(tokens.starts, tokens.ends, starts, ends)
    keys = list(zip(first.tolist(), last.tolist(), kinds.tolist(), strict=True))
    known = {keys[each] for each in outermost.kept.tolist()}
    is_new = np.array([key not in known for key in keys])
    ranks = np.where(is_new, starts - ends, -len(tokens.text) - 1)
    found = align(tokens.starts, tokens.ends, starts, ends, ranks=ranks)
    return Mentions(found.first, found.last, kinds[found.kept]), int(is_new[found.kept].sum())


def _coding(documents: list[Document], kept: Iterable[str]) -> Coding:
    if not any(document.text.strip() for document in documents):
        raise InputError("the corpus is empty; give a file of labelled documents")
    kinds = {span.label for document in documents for span in document.spans}
    if not kinds:
        raise InputError(
            "the corpus has no mentions at all, so there is nothing to learn; give a labelled "
            "one, or name its format if it was taken for plain text"
        )
    manners = {document.per_token for document in documents if document.spans}
    if len(manners) > 1:
        raise InputError("the corpus mixes mentions with plain per-token tags; train on one kind")
    coding = Coding(tuple(sorted(kinds.union(kept))), per_token=manners.pop())
    if len(coding.labels) > MOST_LABELS:
        raise InputError(
            f"the corpus has {len(kinds):,} kinds of label, such as {coding.kinds[-1]!r}, and "
            f"needs more than {MOST_LABELS:,} tags; check the label column, or merge labels"
        )
    return coding


def _spans(documents: list[Document], tokens: Tokens, coding: Coding) -> tuple[Ints, Ints, Ints]:
    """Each span's start and end in `tokens.text`, and its kind. They go by label, so that of two on
    the same words, each is always in the same chain."""
    spans = [span for each in documents for span in sorted(each.spans, key=attrgetter("label"))]
    owners = np.arange(len(documents)).repeat([len(document.spans) for document in documents])
    starts = np.array([span.start for span in spans], np.int64) + tokens.origins[owners]
    ends = np.array([span.end for span in spans], np.int64) + tokens.origins[owners]
    wrong = (
        (starts < tokens.origins[owners]) | (ends < starts) | (ends >= tokens.origins[owners + 1])
    )
    if wrong.any():
        span, document = spans[wrong.argmax()], documents[owners[wrong.argmax()]]
        raise InputError(
            f"document {document.id}: the mention at {span.start}-{span.end} lies outside its "
            f"text of {len(document.text)} characters; correct the offsets"
        )
    numbers = {kind: number for number, kind in enumerate(coding.kinds)}
    return starts, ends, np.array([numbers[span.label] for span in spans], np.int64)
