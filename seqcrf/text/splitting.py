"""The tokens of documents, some of which may come with tokens and sentences of their own."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from seqcrf.base.arrays import Ints, bounds_of
from seqcrf.base.errors import InputError
from seqcrf.text.capitals import lower_shouted
from seqcrf.text.document import Document
from seqcrf.text.tokeniser import Tokeniser, Tokens

_NONE = np.zeros(0, np.int64)


def _given(documents: Sequence[Document], origins: Ints) -> tuple[Ints, Ints, Ints]:
    """The starts and ends of the documents' own tokens, and the starts of their own sentences."""
    sentences = [each for document in documents for each in document.sentences or () if each]
    counts = [sum(map(len, document.sentences or ())) for document in documents]
    flat = np.fromiter(chain.from_iterable(chain.from_iterable(sentences)), np.int64)
    starts, ends = flat.reshape(-1, 2).T + origins[:-1].repeat(counts)
    wrong = (starts >= ends) | (starts < origins[:-1].repeat(counts))
    wrong |= ends >= origins[1:].repeat(counts)
    wrong[1:] |= starts[1:] < ends[:-1]
    if wrong.any():
        document = documents[bounds_of(counts).searchsorted(wrong.argmax(), "right") - 1]
        raise InputError(
            f"document {document.id}: its tokens must lie in its text, in order, without overlap"
        )
    return starts, ends, starts[bounds_of(list(map(len, sentences)))[:-1]]


def split(
    documents: Sequence[Document], tokeniser: Tokeniser, keep_given: bool
) -> tuple[Tokens, Ints]:
    """The tokens, and those of them that only continue one of a document's own.

    Given sentences are always kept, and given tokens if `keep_given`. Otherwise the tokeniser
    cuts them further, so that a model meets the same tokens in a corpus as in raw text.
    """
    tokens, joined = _cut(documents, tokeniser, keep_given)
    lower_shouted(documents, tokens)
    return tokens, joined


def _cut(
    documents: Sequence[Document], tokeniser: Tokeniser, keep_given: bool
) -> tuple[Tokens, Ints]:
    tokens = tokeniser.split([document.text for document in documents])
    fixed = [document.sentences is not None for document in documents]
    if not any(fixed):
        return tokens, _NONE
    starts, ends, openings = _given(documents, tokens.origins)
    free = ~np.repeat(fixed, np.diff(tokens.documents))
    found = tokens.sentences[:-1]
    openings = np.concatenate([openings, tokens.starts[found[free[found]]]])
    if keep_given:
        starts = np.sort(np.concatenate([starts, tokens.starts[free]]), kind="stable")
        ends = np.sort(np.concatenate([ends, tokens.ends[free]]), kind="stable")
        tokens = replace(tokens, starts=starts, ends=ends)
        tokens.documents = starts.searchsorted(tokens.origins)
    tokens.sentences = np.union1d(tokens.starts.searchsorted(openings), tokens.documents)
    if keep_given or not len(starts):
        return tokens, _NONE
    holder = starts.searchsorted(tokens.starts[:-1], "right") - 1
    return tokens, ((holder >= 0) & (tokens.starts[1:] < ends[holder])).nonzero()[0] + 1


def tokeniser_like(words: Sequence[str]) -> Tokeniser:
    """One that keeps inside words each symbol that these tokens keep there more often than not."""
    balance: Counter[str] = Counter()
    for word, count in Counter(words).items():
        if len(word) == 1:
            balance[word] -= count
        elif not word.isalnum():
            for before, symbol, after in zip(word, word[1:], word[2:], strict=False):
                if before.isalnum() and after.isalnum() and not symbol.isalnum():
                    balance[symbol] += count
    return Tokeniser("".join(sorted(symbol for symbol in +balance if not symbol.isspace())))
