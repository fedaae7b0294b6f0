"""A labelled corpus as training needs it: checked, tokenised, and with a label on each token."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from seqcrf.base.arrays import Ints, ranges
from seqcrf.base.errors import InputError
from seqcrf.features.batch import Mentions
from seqcrf.model.brackets import stray_brackets
from seqcrf.model.coding import MOST_LABELS, Coding
from seqcrf.text.document import Document
from seqcrf.text.splitting import split, tokeniser_like
from seqcrf.text.tags import align
from seqcrf.text.tokeniser import Tokeniser, Tokens

_STRAY_SHARE = 0.01  # of mentions, up to which an unpaired bracket in one is taken for a slip


@dataclass(frozen=True)
class Corpus:
    coding: Coding
    tokeniser: Tokeniser
    tokens: Tokens
    gold: Ints
    counts: dict[str, int]


def prepare(
    documents: list[Document], tokeniser: Tokeniser | None = None, kinds: Iterable[str] = ()
) -> Corpus:
    """A model that is being updated gives its `tokeniser`, and the `kinds` of label to keep."""
    coding = _coding(documents, kinds)
    tokens, _ = split(documents, Tokeniser(), keep_given=coding.per_token)
    starts, ends, numbers = _spans(documents, tokens, coding)
    aligned = align(tokens.starts, tokens.ends, starts, ends)
    first, last = aligned.first, aligned.last
    if not len(first):
        raise InputError("no mention in the corpus covers a word; check its offsets")
    if coding.per_token and (last - first).sum() < len(tokens):
        raise InputError("some tokens have no tag; a corpus of plain tags needs one on each")
    # A mention is better evidence than the sentence splitter.
    inner = ranges(first + 1, last - first - 1)
    sentences = np.setdiff1d(tokens.sentences, inner, assume_unique=True)
    counts = {
        "documents": len(documents),
        "sentences": len(sentences) - 1,
        "tokens": len(tokens),
        "mentions": len(first),
        "widened": int(aligned.widened),
        "overlapping": int(aligned.overlapping),
        "empty": int(aligned.empty),
        "joined_sentences": len(tokens.sentences) - len(sentences),
    }
    tokens.sentences = sentences
    tokeniser = (
        Tokeniser(tokeniser.joiners)
        if tokeniser
        else (tokeniser_like(tokens.words()) if coding.per_token else Tokeniser())
    )
    gold = coding.encode(len(tokens), Mentions(first, last, numbers[aligned.kept]))
    if not coding.per_token:
        strays = sum(1 for _ in stray_brackets(tokens, coding, gold))
        coding = replace(coding, pairs_brackets=strays <= _STRAY_SHARE * len(first))
    return Corpus(coding, tokeniser, tokens, gold, counts)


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
    """Each span's start and end in `tokens.text`, and its kind."""
    spans = [span for document in documents for span in document.spans]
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
