"""Templates from a lexicon: De Vine et al.'s semantic groups, and how its terms use each word."""

from functools import partial

import numpy as np

from seqcrf.arrays import Ints, ranges
from seqcrf.features.batch import Batch
from seqcrf.features.templates import Marks, Template, TokenTemplate, WordTemplate, as_one_of
from seqcrf.text.lexicon import Lexicon, Matches

_PLACES = ["inside", "first", "last", "whole"]
_USES = ["in", "ending", "being"]
_SIZES = 8  # counts are told apart up to 2^7


class Terms:
    """Template names carry the lexicon's place in the model's list, since names may repeat."""

    def __init__(self, lexicon: Lexicon, number: int) -> None:
        self.lexicon, self._number = lexicon, number

    def matches(self, batch: Batch) -> Matches:
        return self.lexicon.match(batch.tokens, batch.per_token(self.lexicon.keys))

    def templates(self) -> dict[str, Template]:
        counts = [f"{use} {2**size}+ terms" for use in _USES for size in range(_SIZES)]
        found: dict[str, Template] = {
            f"lexicon{self._number} word": WordTemplate(self._uses, as_one_of(counts))
        }
        for group, name in enumerate(self.lexicon.groups):
            read = partial(self._places, group)
            found[f"lexicon{self._number}:{name}"] = TokenTemplate(read, as_one_of(_PLACES))
        return found

    def _places(self, group: int, batch: Batch) -> Ints:
        matches = batch.once(self.matches)
        first, last = matches.first[matches.group == group], matches.last[matches.group == group]
        codes = np.full(len(batch), -1)
        codes[ranges(first, last - first)] = 0
        codes[first] += 1
        codes[last - 1] += 2
        return codes

    def _uses(self, words: list[str], _: list[str]) -> Marks:
        counts = self.lexicon.word_counts(words)
        owners, uses = (each.copy() for each in counts.nonzero())
        sizes = np.minimum(np.log2(counts[owners, uses]).astype(np.int64), _SIZES - 1)
        return Marks(uses * _SIZES + sizes, owners)

    def identifiers(self, batch: Batch, first: Ints, last: Ints) -> dict[int, str]:
        """For each i where tokens first[i]..last[i] are a term that has one, its identifier."""
        matches = batch.once(self.matches)
        wanted, held = first << 32 | last, matches.first << 32 | matches.last
        order = held.argsort(kind="stable")
        places = held[order].searchsorted(wanted)
        (spans,) = (np.append(held[order], -1)[places] == wanted).nonzero()
        names = map(self.lexicon.identifier, matches.entry[order[places[spans]]].tolist())
        return {span: name for span, name in zip(spans.tolist(), names, strict=True) if name}
