"""The rule on rare strings: a model keeps nothing of its corpus that only a few documents hold.

Copies of a sentence count once, in the first document that has it. Where a corpus has only a few
documents, its sentences are counted in their place. Where it names many patients, they are.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seqcrf.base.arrays import Bools, Ints, owners_of
from seqcrf.base.settings import FEW_DOCUMENTS
from seqcrf.crf.attributes import Matrix
from seqcrf.features.batch import Batch
from seqcrf.formats.common.patients import patient_columns, patients_by
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.native.tables import StringTable, packed
from seqcrf.text.copies import sentence_hashes
from seqcrf.text.document import Document
from seqcrf.text.normalise import NUMBER, fold, normalise


@dataclass(frozen=True)
class Vocabulary:
    """The only words that a model may hold, besides punctuation and the lexicons' words."""

    folded: frozenset[str]
    lexicons: Sequence[Lexicon] = ()

    def allows(self, words: Sequence[str]) -> Bools:
        allowed = np.array(
            [
                fold(word) in self.folded or word == NUMBER or not any(map(str.isalnum, word))
                for word in words
            ],
            bool,
        )
        for lexicon in self.lexicons:
            allowed |= lexicon.word_counts(words)[:, 0] > 0
        return allowed


def patients_of(documents: Sequence[Document]) -> Ints | None:
    """A number for each document's patient, if a column names enough of them to count."""
    found = (patients_by(documents, column) for column in patient_columns(documents))
    enough = [each for each in found if max(each) + 1 >= FEW_DOCUMENTS]
    return np.array(min(enough, key=max)) if enough else None


class Privacy:
    """Which strings of a training batch may be kept.

    `documents[t]` is the document that token t counts towards, or -1 for none: it is in a copy of
    a sentence, or its word is outside the vocabulary. Given `patients`, a patient's notes are one
    document; the batch's documents beyond them are copies.
    """

    def __init__(
        self, batch: Batch, min_documents: int, vocabulary: Vocabulary | None, patients: Ints | None
    ) -> None:
        self.min_documents, tokens = min_documents, batch.tokens
        forms = StringTable().add(*packed(list(map(normalise, batch.types.words))))
        hashes = sentence_hashes(forms[batch.words], tokens.sentences)
        original = np.zeros(len(hashes), bool)
        original[np.unique(hashes, return_index=True)[1]] = True
        counted = (original | (min_documents == 1))[owners_of(tokens.sentences)]
        self.documents = owners_of(tokens.documents)
        if np.count_nonzero(np.bincount(self.documents[counted])) < FEW_DOCUMENTS:
            self.documents = owners_of(tokens.sentences)
        elif patients is not None and min_documents > 1:
            counted &= self.documents < len(patients)
            self.documents = patients.take(self.documents, mode="clip")
        self._count = int(self.documents.max()) + 1
        if vocabulary:
            counted &= batch.per_token(vocabulary.allows)
        self.documents[~counted] = -1

    def occurrences(self, items: Ints, tokens: Ints, count: int) -> Matrix:
        """items x documents, where items[i], a number below `count`, was seen at tokens[i]."""
        documents = self.documents[tokens]
        kept = (items >= 0) & (documents >= 0)
        places = items[kept].astype(np.int32), documents[kept].astype(np.int32)
        return Matrix((np.ones(len(places[0]), bool), places), (count, self._count))

    def is_common(self, occurrences: Matrix) -> Bools:
        """For each item, whether enough documents hold it."""
        return np.diff(occurrences.indptr) >= self.min_documents

    def common(self, items: Ints, count: int) -> Bools:
        """The same, given an item for each token, or -1 where it has none."""
        return self.is_common(self.occurrences(items, np.arange(len(items)), count))

    def common_words(self, batch: Batch) -> list[str]:
        common = self.common(batch.words, len(batch.types.words))
        return [batch.types.words[word] for word in common.nonzero()[0].tolist()]
