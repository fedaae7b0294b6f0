"""Where a document repeats some of its own phrases, by trying each phrase at each token."""

from itertools import pairwise

import numpy as np
from numpy import ndarray

MOST_RIVALS = 64  # only the last so many phrases with one first word are tried


def find_repeats(words: ndarray, documents: ndarray, first: ndarray, last: ndarray) -> ndarray:
    """Rows (first, last, phrase). Phrase i is words[first[i]:last[i]].

    Repeats are leftmost and longest; of equal phrases the last one before wins, or else the first.
    """
    phrases, found = [list(words[a:b]) for a, b in zip(first, last, strict=True)], []
    for start, end in pairwise(documents):
        own, t = [i for i in range(len(phrases)) if start <= first[i] < end], start
        while t < end:
            rivals = [i for i in own if phrases[i][0] == words[t]][-MOST_RIVALS:]
            ranked = [
                (-len(phrases[i]), first[i] > t, abs(first[i] - t), i)
                for i in rivals
                if first[i] != t and list(words[t:end][: len(phrases[i])]) == phrases[i]
            ]
            if ranked:
                winner = min(ranked)[-1]
                found.append((t, t + len(phrases[winner]), winner))
            t = found[-1][1] if ranked else t + 1
    return np.array(found, int).reshape(-1, 3).T
