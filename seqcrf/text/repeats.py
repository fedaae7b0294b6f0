"""Where a document repeats some of its own phrases."""

import numpy as np

from seqcrf.base.arrays import Ints, filled
from seqcrf.base.errors import InputError
from seqcrf.native.inputs import whole_numbers
from seqcrf.native.jit import inline, kernel

_MOST_RIVALS = 64  # phrases with one first word that are tried; a book may hold thousands


@inline
def _repeats(words: Ints, first: int, last: int, token: int, end: int) -> bool:
    size = 0
    while size < min(last - first, end - token) and words[token + size] == words[first + size]:
        size += 1
    return size == last - first and first != token


@inline
def _are_valid(words: Ints, documents: Ints, first: Ints, last: Ints, kinds: int) -> bool:
    """Checked here, since NumPy would take longer over it than a short text takes to search."""
    if len(first) != len(last) or len(documents) < 2:
        return False
    valid = documents[0] == 0 and documents[-1] == len(words)
    for word in words:
        valid &= 0 <= word < kinds
    for i in range(1, len(documents)):
        valid &= documents[i - 1] <= documents[i]
    for i in range(len(first)):
        valid &= 0 <= first[max(i - 1, 0)] <= first[i] < last[i] <= len(words)
    return valid


@kernel
def _find(
    words: Ints, documents: Ints, first: Ints, last: Ints, latest: Ints, earlier: Ints, out: Ints
) -> int:
    """latest[word] and earlier[phrase] chain the phrases that start with a word. -1 if invalid."""
    if not _are_valid(words, documents, first, last, len(latest)):
        return -1
    count = following = 0
    for document in range(len(documents) - 1):
        token, end, own = documents[document], documents[document + 1], following
        while following < len(first) and first[following] < end:
            word = words[first[following]]
            earlier[following], latest[word] = latest[word], following
            following += 1
        while following > own and token < end:
            rival, winner, longest, tried = latest[words[token]], -1, 0, 0
            while rival >= own and tried < _MOST_RIVALS:
                size = last[rival] - first[rival]
                better = size > longest or (size == longest and first[winner] > token)
                if better and _repeats(words, first[rival], last[rival], token, end):
                    winner, longest = rival, size
                rival, tried = earlier[rival], tried + 1
            if longest:
                out[0, count], out[1, count], out[2, count] = token, token + longest, winner
                count += 1
            token += max(longest, 1)
    return count


def find_repeats(words: Ints, documents: Ints, first: Ints, last: Ints) -> Ints:
    """Rows (first, last, phrase) of the other places in its document where a phrase stands.

    `words` numbers the tokens, and phrase i is tokens first[i] to last[i] - 1, in text order.
    Repeats are leftmost and longest; of equal phrases the last one before wins, or else the first.
    """
    if not len(first):
        return np.zeros((3, 0), np.int64)
    words, documents = whole_numbers(words, "words"), whole_numbers(documents, "documents")
    first, last = whole_numbers(first, "first"), whole_numbers(last, "last")
    out = np.empty((3, len(words)), np.int64)
    chains = (
        filled(max(words[words.argmax()], 0) + 1 if len(words) else 0, -1),
        np.empty(len(first), np.int64),
    )
    if (count := _find(words, documents, first, last, *chains, out)) < 0:
        raise InputError(
            "number the words from 0, and give the documents and phrases in order, "
            f"between 0 and {len(words)}"
        )
    return out[:, :count]
