"""A lexicon with identifiers, with all that the linker has learnt about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from seqcrf.base.arrays import Floats, Ints, bounds_of
from seqcrf.concepts.linking.phrases import IGNORED, QUALIFIERS, Phrase, abbreviates, plain
from seqcrf.concepts.linking.ranking import FOR_FEW_CONCEPTS, USUAL_WEIGHTS
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.lexicons.names import Names
from seqcrf.lexicons.source import EXACT
from seqcrf.native.tables import StringTable, packed
lazy from seqcrf.concepts.linking.index import Index  # SciPy is slow to import

SHORT_LIST = 1000  # concepts


class Remembered(NamedTuple):
    """A mention of the training corpus that enough documents hold."""

    phrase: str
    concept: tuple[int, ...]
    documents: int


@dataclass(frozen=True)
class Memory:
    """What is kept of a training corpus's identifiers."""

    mentions: Sequence[Remembered] = ()
    concepts: dict[int, int] = field(default_factory=dict)  # each entry's number of documents
    foreign: Sequence[str] = ()  # identifiers that the lexicon lacks, as the entries after its own


@dataclass(eq=False, repr=False)
class Terminology:
    lexicon: Lexicon
    fits: dict[str, list[int]]  # for each label, the groups that it takes codes from
    memory: Memory = field(default_factory=Memory)
    weights: Floats = field(default_factory=lambda: np.zeros(0))  # the usual ones, if not given
    examples: int = 0  # that the weights were learnt from
    listed: bool = False  # whether each of its terms is a mention, of the label that it fits

    def __post_init__(self) -> None:
        if not len(self.weights):
            usual = USUAL_WEIGHTS if self.entries > SHORT_LIST else FOR_FEW_CONCEPTS
            self.weights = np.array(list(usual.values()))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy builds its own index."""
        return Terminology, tuple(getattr(self, each.name) for each in fields(self))

    @property
    def trusts_short_forms(self) -> bool:
        """A short list was chosen for its purpose, so its short forms mean what it says."""
        return self.listed and self.entries <= SHORT_LIST

    @property
    def entries(self) -> int:
        return len(self.lexicon.identifiers.bounds) - 1

    def identifier(self, concept: tuple[int, ...]) -> str:
        own, foreign, size = self.lexicon.identifiers, self.memory.foreign, self.entries
        return "|".join([own.at(at) if at < size else foreign[at - size] for at in concept])

    def name(self, concept: tuple[int, ...]) -> str | None:
        names = [self.lexicon.preferred.at(at) if at < self.entries else "" for at in concept]
        return "|".join(names) if any(names) else None

    def spelt(self, name: int) -> Phrase:
        """A name of the index, in the form that is matched."""
        names = self.index.names
        words = names.words[names.bounds[name] : names.bounds[name + 1]]
        return tuple(map(self._strings.__getitem__, words.tolist()))

    def shown(self, name: int) -> str:
        """The same for people, who would find "diabete melliti" odd."""
        words = self.spelt(name)
        written = re.findall(r"\w+", self.name((self.index.names.entry.item(name),)) or "")
        known = dict(zip(plain(written), map(str.lower, written), strict=True))
        return " ".join(known.get((word,), word) for word in words)

    def spells_out(self, entry: int, short: str) -> bool:
        """Whether the concept has a longer name that this short form may stand for."""
        order, bounds = self._by_entry
        names = map(self.spelt, order[slice(*bounds[entry : entry + 2])].tolist())
        return any(len("".join(each)) > len(short) and abbreviates(short, each) for each in names)

    @cached_property
    def _by_entry(self) -> tuple[Ints, Ints]:
        entries = self.index.names.entry
        return entries.argsort(kind="stable"), bounds_of(np.bincount(entries, None, self.entries))

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self._strings)

    @cached_property
    def _strings(self) -> list[str]:
        return self.index.vocabulary.strings()

    @cached_property
    def index(self) -> Index:
        """The remembered mentions follow the lexicon's names, in a group of their own. Each of the
        `joined` concepts is one more entry."""

        names, mentions = self.lexicon.names, self.memory.mentions
        vocabulary = StringTable(self.lexicon.vocabulary.strings())
        vocabulary.add(*packed([*IGNORED, *sorted(QUALIFIERS)]))  # they have weights of their own
        if not mentions:
            return Index(vocabulary, names)
        phrases = [each.phrase.split() for each in mentions]
        words = vocabulary.add(*packed(list(chain.from_iterable(phrases))))
        numbers = {concept: entry for entry, concept in self.joined.items()}
        entries = [numbers.get(each.concept, each.concept[0]) for each in mentions]
        facts = [np.full(len(mentions), each) for each in (len(self.lexicon.groups), EXACT, 0)]
        own = names.words, np.diff(names.bounds), *names[2:]
        added = words, list(map(len, phrases)), entries, *facts
        both: list[Ints] = [np.append(a, np.array(b)) for a, b in zip(own, added, strict=True)]
        return Index(vocabulary, Names.of(*both))

    @cached_property
    def joined(self) -> dict[int, tuple[int, ...]]:
        several = dict.fromkeys(
            each.concept for each in self.memory.mentions if len(each.concept) > 1
        )
        return dict(enumerate(several, self.entries + len(self.memory.foreign)))

    @cached_property
    def sizes(self) -> Floats:
        return np.log1p(np.bincount(self.index.names.entry))

    def counts_of(self, memory: Memory) -> tuple[Ints, Ints]:
        """The documents of each remembered mention (after a 0 for other names) and each entry."""
        concepts = np.zeros(len(self.sizes) + self.entries + len(memory.foreign), np.int32)
        concepts[list(memory.concepts)] = list(memory.concepts.values())
        return np.array([0, *(each.documents for each in memory.mentions)]), concepts

    @cached_property
    def counts(self) -> tuple[Ints, Ints]:
        return self.counts_of(self.memory)
