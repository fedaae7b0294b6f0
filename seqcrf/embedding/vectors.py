"""Words with their vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from seqcrf.base.arrays import Floats, Ints
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.embedding import word2vec
from seqcrf.text.normalise import fold, normalise

if TYPE_CHECKING:  # it loads Numba, and a dataclass would evaluate a lazy import
    from seqcrf.embedding.guessing import Guesser

NO_ROW = -1


@dataclass(eq=False)
class Vectors:
    """Treat the words and the matrix as fixed: what a search learns of them is kept."""

    words: list[str] = field(repr=False)  # by falling frequency
    matrix: Floats  # (words, dim) float32
    counts: Ints | None = None  # a file holds neither counts nor losses
    losses: list[float] | None = None  # by epoch, in nats a pair
    guesser: Guesser | None = None  # of other words' vectors
    positional: bool = False  # whether they are those of positional.py

    def __post_init__(self) -> None:
        self.words = list(self.words)
        self.matrix = np.ascontiguousarray(self.matrix, np.float32)
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words) or not self.matrix.size:
            raise InputError(
                f"{len(self.words)} words came with a matrix of shape {self.matrix.shape}; "
                "give one or more words, and a row of numbers for each"
            )
        finite = np.isfinite(self.matrix).all(axis=1)
        if not finite.all():
            word = self.words[finite.argmin()]
            raise InputError(f"the vector of {word!r} holds NaN or infinity; mend or remove it")

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def _row_of(self) -> dict[str, int]:
        """Of a repeated word, the first row counts."""
        return dict(zip(reversed(self.words), reversed(range(len(self))), strict=True))

    @cached_property
    def _lengths(self) -> Floats:
        """A zero vector counts as of length 1, so that its cosines are 0."""
        lengths = np.sqrt(np.einsum("ij,ij->i", self.matrix, self.matrix, dtype=np.float64))
        return np.where(lengths > 0, lengths, 1).astype(np.float32)

    def row(self, word: str) -> int:
        """The row of the word as written, or else folded, or else normalised, or else -1."""
        find = self._row_of.get
        if (row := find(word)) is None and (row := find(fold(word))) is None:
            return find(normalise(word), NO_ROW)
        return row

    def rows(self, words: Sequence[str]) -> Ints:
        return np.fromiter(map(self.row, words), np.int64, len(words))

    def neighbours(self, word: str, n: int = 10) -> list[tuple[str, float]]:
        """The n other words with the highest cosine to this one, and those cosines."""
        row = self.row(word)
        if row == NO_ROW:
            raise InputError(
                f"{word!r} has no vector; try a single word that is common in the text"
            )
        if n < 0:
            raise InputError(f"n is {n}; ask for 0 or more neighbours")
        cosines = self.matrix @ (self.matrix[row] / self._lengths[row])
        cosines /= self._lengths
        cut = max(len(self) - n - 1, 0)
        (near,) = (cosines >= np.partition(cosines, cut)[cut]).nonzero()
        nearest = near[(-cosines[near]).argsort(kind="stable")][: n + 1]
        found = zip(nearest.tolist(), cosines[nearest].tolist(), strict=True)
        return [(self.words[at], cosine) for at, cosine in found if at != row][:n]

    def save(self, path: PathName) -> None:
        """Write word2vec's binary form if the name ends in .bin or .bin.gz, else its text form."""
        word2vec.write(path, self.words, self.matrix)


def read_vectors(path: PathName) -> Vectors:
    """Read a word2vec file, text or binary, gzipped or not."""
    words, matrix = word2vec.read(path)
    try:
        return Vectors(words, matrix)
    except InputError as error:
        raise InputError(str(error), path) from None
