"""Views: for each token, the token whose templates it sees, or -1 for none."""

from collections.abc import Sequence

import numpy as np

from seqcrf.arrays import Ints
from seqcrf.features.batch import Batch
from seqcrf.features.groups import LONG_FIRST, LONG_LAST, View
from seqcrf.native.jit import kernel
from seqcrf.text.abbreviations import find_definitions

_LONG_FORM_ENDS = {LONG_FIRST: (2, 0), LONG_LAST: (3, -1)}  # a definition's column, and a step
FARTHEST = 8


def is_view(view: object) -> bool:
    return abs(view) <= FARTHEST if isinstance(view, int) else view in _LONG_FORM_ENDS


@kernel
def _shift(sentences: Ints, offset: int, sources: Ints) -> None:
    for sentence in range(len(sentences) - 1):
        first, last = sentences[sentence], sentences[sentence + 1]
        for token in range(first, last):
            sources[token] = token + offset if first <= token + offset < last else -1


@kernel
def _find_uses(
    words: Ints, documents: Ints, definitions: Ints, latest: Ints, earlier: Ints, uses: Ints
) -> None:
    """latest[word] and earlier[] chain a document's short forms that start with that word."""
    following = 0
    for document in range(len(documents) - 1):
        token, end, own = documents[document], documents[document + 1], following
        while following < len(definitions) and definitions[following, 0] < end:
            word = words[definitions[following, 0]]
            earlier[following], latest[word] = latest[word], following
            following += 1
        while following > own and token < end:
            candidate, winner, longest = latest[words[token]], -1, 0
            for _ in range(32):  # a document may define one short form thousands of times
                if candidate < own:
                    break
                first, size = definitions[candidate, 0], 0
                full = definitions[candidate, 1] - first
                while size < min(full, end - token) and words[token + size] == words[first + size]:
                    size += 1
                if size == full and (
                    size > longest or (size == longest and definitions[winner, 0] > token)
                ):
                    winner, longest = candidate, size
                candidate = earlier[candidate]
            for at in range(token, token + longest):
                uses[at] = winner
            token += max(longest, 1)


def abbreviations(batch: Batch) -> tuple[Ints, Ints]:
    """The batch's definitions, and for each token the one whose short form it is part of, or -1.

    Of several definitions of a short form, the last before the token holds, or else the first.
    """
    definitions = find_definitions(batch.tokens)
    uses = np.full(len(batch), -1)
    if len(definitions):
        latest, earlier = np.full(batch.words.max() + 1, -1), np.empty(len(definitions), np.int64)
        _find_uses(batch.words, batch.tokens.documents, definitions, latest, earlier, uses)
    return definitions, uses


def sources(batch: Batch, views: Sequence[View]) -> Ints:
    """(views, tokens)"""
    found = np.empty((len(views), len(batch)), np.int64)
    for row, view in zip(found, views, strict=True):
        if isinstance(view, int):
            _shift(batch.tokens.sentences, view, row)
        else:
            definitions, uses = batch.once(abbreviations)
            column, step = _LONG_FORM_ENDS[view]
            row[:] = np.append(definitions[:, column] + step, -1)[uses] if len(definitions) else -1
    return found
