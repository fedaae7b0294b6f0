"""Sets of word vectors as a model holds them: choosing their words, looking up, and saving."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from seqcrf.base.archive import Damage, Tree, checked, checked_part, checked_strings
from seqcrf.base.arrays import Floats
from seqcrf.base.errors import InputError
from seqcrf.embedding.guessing import Guesser, fit_guesser
from seqcrf.embedding.vectors import Vectors
lazy from seqcrf.features.privacy import Vocabulary

MOST_WORDS = 200_000  # of a set of vectors that a model keeps, besides its training words


def wanted_by(groups: list[str], spaces: list[Vectors]) -> list[Vectors]:
    """With the positional set, and with guesses, only if these groups of features use them."""
    positional, guesses = (
        "states" in groups or each in groups for each in ("positional", "guesses")
    )
    kept = [each for each in spaces if positional or not each.positional]
    return [replace(each, guesser=_guesser_of(each) if guesses else None) for each in kept]


def _guesser_of(space: Vectors) -> Guesser:
    return space.guesser or fit_guesser(space.words[:MOST_WORDS], space.matrix[:MOST_WORDS])


def unit_vectors(vectors: Vectors, needed: list[str], vocabulary: Vocabulary | None) -> Vectors:
    """The common and the needed words' vectors, of length 1, rounded as a model file holds them."""
    rows = np.union1d(np.arange(min(len(vectors), MOST_WORDS)), vectors.rows(needed).clip(0))
    if vocabulary:
        rows = rows[vocabulary.allows([vectors.words[row] for row in rows.tolist()])]
        if not len(rows):
            raise InputError("no word of the vocabulary has a vector; give other vectors, or none")
    matrix = vectors.matrix[rows]
    matrix /= np.maximum(abs(matrix).max(axis=1, keepdims=True), 1e-30)  # squares must not overflow
    matrix /= np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-30)
    words, guesser = [vectors.words[row] for row in rows.tolist()], vectors.guesser
    guesser = guesser.within(words) if guesser and vocabulary else guesser
    return Vectors(words, matrix.astype(np.float16), guesser=guesser, positional=vectors.positional)


def lookups(spaces: list[Vectors]) -> list[Callable[[list[str]], Floats]]:
    """For each set, a function from words to their vectors, or guesses, or else rows of zeros."""
    # Sets learnt from one text list the same words, and one index serves them all.
    indexes = [next(each for each in spaces if each.words == space.words) for space in spaces]
    return [partial(_embedded, *each) for each in zip(indexes, spaces, strict=True)]


def _embedded(index: Vectors, space: Vectors, words: list[str]) -> Floats:
    rows = index.rows(words)
    points, (unknown,) = space.matrix.take(rows, axis=0), (rows < 0).nonzero()
    points[unknown] = space.guesser([words[i] for i in unknown.tolist()]) if space.guesser else 0
    return points


def space_to_tree(space: Vectors) -> Tree:
    guesser = space.guesser and {"ngrams": space.guesser.ngrams, "matrix": space.guesser.matrix}
    return {"words": space.words, "matrix": space.matrix.astype(np.float16), "guesser": guesser}


def space_from_tree(tree: Tree) -> Vectors:
    matrix, guesser = checked(tree["matrix"], np.float16, (None, None)), None
    if part := checked_part(tree.get("guesser")):
        ngrams = checked_strings(part["ngrams"])
        if len(set(ngrams)) < len(ngrams):
            raise Damage("it repeats an n-gram")
        guesser = Guesser(
            ngrams, checked(part["matrix"], np.float16, (len(ngrams), matrix.shape[1]))
        )
    return Vectors(checked_strings(tree["words"]), matrix, guesser=guesser)
