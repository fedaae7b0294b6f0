"""A corpus's own attributes, as learnt: a multinomial logistic regression for each."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from seqcrf.base.archive import Damage, Tree, checked, checked_parts, checked_strings
from seqcrf.base.arrays import Floats, Ints
from seqcrf.concepts.assertion.cues import built_in
from seqcrf.concepts.assertion.evidence import Clue
from seqcrf.features.batch import Batch
from seqcrf.text.normalise import normalise
from seqcrf.text.tokeniser import Tokeniser

ABSENT = ""  # the value of a mention that does not have the attribute
MOST_VALUES = 30


def words_in(value: str) -> list[str]:
    """Those that a vocabulary must have. A value that the built-in rules give is public."""
    is_public = any(value in rule.values.values() for rule in built_in().rules)
    return [] if is_public else Tokeniser().split([value]).words()


class Attribute(NamedTuple):
    name: str
    labels: list[str]  # of the mentions that can have it
    values: list[str]
    weights: Floats  # (features, values)


@dataclass(eq=False)
class Classifier:
    """Feature i is the clue of kinds[i] whose word or name is strings[i]."""

    kinds: list[str]
    strings: list[str]
    attributes: list[Attribute]

    def __post_init__(self) -> None:
        self._numbers = {string: i for i, string in enumerate(dict.fromkeys(self.strings))}
        self._features = {kind: np.full(len(self._numbers) + 1, -1) for kind in set(self.kinds)}
        for feature, (kind, string) in enumerate(zip(self.kinds, self.strings, strict=True)):
            self._features[kind][self._numbers[string]] = feature
        # Feature -1, which is none, takes the last row.
        self._weights = [np.pad(each.weights, ((0, 1), (0, 0))) for each in self.attributes]

    def _numbers_of_words(self, words: list[str]) -> Ints:
        return np.array([self._numbers.get(normalise(word), -1) for word in words], np.int64)

    def features(self, batch: Batch, clues: Iterable[Clue]) -> Ints:
        """(clues, mentions) feature numbers, or -1."""
        words, rows = np.append(batch.per_token(self._numbers_of_words), -1), []
        for kind, which, names, _ in clues:
            if kind not in self._features:
                rows.append(np.full(len(which), -1))
            elif names is None:
                rows.append(self._features[kind].take(words.take(which)))
            else:
                numbers = [self._numbers.get(name, -1) for name in names]
                rows.append(self._features[kind][[*numbers, -1]].take(which))
        return np.array(rows)

    def terms(self, attribute: int, features: Ints) -> Floats:
        """What each of these features adds to the score of each value, along a new last axis."""
        return self._weights[attribute].take(features, axis=0)

    def scores(self, attribute: int, features: Ints) -> Floats:
        """(mentions, values)"""
        return self.terms(attribute, features).sum(axis=0)

    def words(self) -> set[str]:
        """The words of its corpus that it holds, as features and in values."""
        seen = {each for kind, each in zip(self.kinds, self.strings, strict=True) if "word" in kind}
        return seen.union(*(words_in(value) for each in self.attributes for value in each.values))

    def to_tree(self) -> Tree:
        attributes = [each._asdict() for each in self.attributes]
        return {"kinds": self.kinds, "strings": self.strings, "attributes": attributes}

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        kinds, strings = checked_strings(tree["kinds"]), checked_strings(tree["strings"])
        if len(kinds) != len(strings) or len(set(kinds)) > 1000:
            raise Damage("the features of its attributes are wrong")
        attributes = []
        for part in checked_parts(tree["attributes"]):
            (name,), values = checked_strings([part["name"]]), checked_strings(part["values"])
            if not values:
                raise Damage("an attribute has no values")
            weights = checked(part["weights"], np.float64, (len(kinds), len(values)))
            attributes.append(Attribute(name, checked_strings(part["labels"]), values, weights))
        return cls(kinds, strings, attributes)
