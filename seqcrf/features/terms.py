"""Templates from a lexicon: De Vine et al.'s semantic groups, and how its terms use each word."""

import numpy as np

from seqcrf.base.arrays import Ints
from seqcrf.features.batch import Batch, Words
from seqcrf.features.templates import (
    PLACES,
    Marks,
    Template,
    TokenTemplate,
    WordTemplate,
    as_one_of,
)
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.lexicons.matching import Matches
from seqcrf.native.jit import kernel

_USES = ["in", "ending", "being"]
_SIZES = 8  # counts are told apart up to 2^7


@kernel
def _two_longest(first: Ints, last: Ints, groups: Ints, codes: Ints, lengths: Ints) -> None:
    """Of the matches over each token, note the group and place of the longest and the next."""
    for match in range(len(first)):
        length = last[match] - first[match]
        for t in range(first[match], last[match]):
            opens, closes = t == first[match], t == last[match] - 1
            code, size = 4 * groups[match] + (2 + opens if closes else 1 - opens), length
            for layer in range(2):
                if size > lengths[layer, t] or (
                    size == lengths[layer, t] and code < codes[layer, t]
                ):
                    code, codes[layer, t] = codes[layer, t], code
                    size, lengths[layer, t] = lengths[layer, t], size


class Terms:
    """Template names carry the lexicon's place in the model's list, since names may repeat."""

    def __init__(self, lexicon: Lexicon, number: int) -> None:
        self.lexicon, self._number = lexicon, number

    def matches(self, batch: Batch) -> Matches:
        return self.lexicon.match(batch.tokens, batch.as_typed(self.lexicon.keys))

    def templates(self) -> dict[str, Template]:
        counts = [f"{use} {2**size}+ terms" for use in _USES for size in range(_SIZES)]
        spots = as_one_of(
            [f"{group}, {place}" for group in self.lexicon.groups for place in PLACES]
        )
        name = f"lexicon{self._number}"
        found: dict[str, Template] = {
            f"{name} word": WordTemplate(self._uses, as_one_of(counts), private=False),
            f"{name} match": TokenTemplate(lambda batch: batch.once(self._layers)[0], spots),
        }
        if len(self.lexicon.groups) > 1:
            found[f"{name} second match"] = TokenTemplate(lambda b: b.once(self._layers)[1], spots)
        return found

    def _layers(self, batch: Batch) -> Ints:
        first, last, groups, _ = batch.once(self.matches)
        codes = np.full((2, len(batch)), -1)
        _two_longest(first, last, groups, codes, np.zeros_like(codes))
        return codes

    def _uses(self, words: Words) -> Marks:
        counts = self.lexicon.word_counts(words.written)
        owners, uses = (each.copy() for each in counts.nonzero())
        sizes = np.minimum(np.log2(counts[owners, uses]).astype(np.int64), _SIZES - 1)
        return Marks(uses * _SIZES + sizes, owners)
