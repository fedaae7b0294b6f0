"""Which words of an unlabelled text are in enough documents to be kept in vectors or a model.

Copies of a sentence count once. Lines stand in for documents where there are only a few, and
sentences for lines. Memory grows with the distinct words, not with the text.
"""

from itertools import pairwise

import numpy as np

from seqcrf.base.arrays import Bools, Ints
from seqcrf.base.settings import FEW_DOCUMENTS
from seqcrf.skipgram import BREAK
from seqcrf.text.copies import sentence_hashes

LONGEST_DOCUMENT = 200_000  # tokens; a longer one is taken for a collection ...
PASSAGE = 5_000  # ... in which this many tokens count as a document


class DocumentCounter:
    """Give `add` the text's word numbers in order, with BREAK after each line."""

    def __init__(
        self, words: int, full_stop: int, documents: Ints, lines: int, enough: int
    ) -> None:
        """`documents` are the bounds of the documents among the numbers. Counting a word stops
        at `enough`, and one numbered `words` or higher is not counted."""
        starts = [
            np.arange(start, end, PASSAGE if end - start > LONGEST_DOCUMENT else LONGEST_DOCUMENT)
            for start, end in pairwise(documents.tolist())
        ]
        self._starts: Ints = np.concatenate(starts)
        self._by_line = lines >= FEW_DOCUMENTS
        self._full_stop, self._enough = full_stop, enough
        self._counts = np.zeros(words + 1, np.int64)
        self._counts[-1] = enough  # stands for BREAK and for every word that is not counted
        self._latest = np.full(words + 1, -1)  # the last document that each word counted in
        self._met: set[int] = set()  # sentences that held a word which was still rare
        self._tokens = self._units = 0

    @property
    def common(self) -> Bools:
        return self._counts[:-1] >= self._enough

    def add(self, numbers: Ints) -> int:
        """Returns how many were taken. Those of an unfinished sentence are to be given again."""
        ends = (numbers == BREAK) | (numbers == self._full_stop)
        whole = len(ends) - int(ends[::-1].argmax())
        numbers, ends = numbers[:whole], ends[:whole]
        sentence_of = ends.cumsum() - ends
        words = np.minimum(numbers, len(self._counts) - 1)  # BREAK, -1, stays the last
        (rare,) = (self._counts[words] < self._enough).nonzero()
        sentences = np.unique(sentence_of[rare])
        bounds = np.append(0, np.union1d(ends.nonzero()[0] + 1, [len(numbers)]))
        hashes = sentence_hashes(np.where(ends, BREAK, numbers), bounds)[sentences]
        original = np.zeros(len(bounds), bool)
        for sentence, code in zip(sentences.tolist(), hashes.tolist(), strict=True):
            original[sentence] = code not in self._met
            self._met.add(code)
        rare = rare[original[sentence_of[rare]]]

        if len(self._starts) >= FEW_DOCUMENTS:
            documents = self._starts.searchsorted(self._tokens + rare, "right")
        else:
            closing = numbers == BREAK if self._by_line else ends
            documents = self._units + (closing.cumsum() - closing)[rare]
            self._units += int(closing.sum())
        self._tokens += len(numbers)
        documents, own = np.divmod(np.unique(documents << 32 | words[rare]), 1 << 32)
        np.add.at(self._counts, own[documents > self._latest[own]], 1)
        np.maximum.at(self._latest, own, documents)
        return whole
