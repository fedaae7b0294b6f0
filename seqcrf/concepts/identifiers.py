"""Giving a mention the identifier of the lexicon's term that it spells."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass

from seqcrf.features.batch import Batch, Mentions
from seqcrf.features.document import abbreviations
from seqcrf.features.terms import Terms
from seqcrf.text.span import Span


@dataclass(frozen=True)
class Identifiers:
    """The earliest lexicon wins. An abbreviation that is defined stands for its long form."""

    lexicons: Sequence[Terms]

    def __call__(self, batch: Batch, mentions: Mentions, spans: list[Span]) -> None:
        definitions, uses = batch.once(abbreviations)
        first, last = mentions.first.copy(), mentions.last.copy()
        (short,) = ((uses[first] >= 0) & (uses[first] == uses[last - 1])).nonzero()
        first[short], last[short] = definitions[uses[first[short]], 2:].T
        found = ChainMap(*(terms.identifiers(batch, first, last) for terms in self.lexicons))
        for mention, identifier in found.items():
            spans[mention].identifier = identifier
