"""A candidate's score is a weighted sum of its features. "None of these" scores 0, and a softmax
over all gives each its probability. The weights can be learnt from mentions with identifiers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqcrf.base.arrays import Bools, Floats, bounds_of, owners_of
from seqcrf.base.settings import Stopping
from seqcrf.lbfgs import minimise

# Each feature's weight until it is learnt. The first are `index.LIKENESS`, of the best name.
USUAL_WEIGHTS = {
    "same words": -0.3,
    "same order": 1.5,
    "similarity": 4.0,
    "mention covered": 0.0,
    "mention covered by any name": 2.5,
    "name covered": 2.0,
    "name covered literally": 1.5,
    "last word covered": 1.0,
    "weightiest word unmatched in mention": 0.0,
    "weightiest word unmatched in name": -3.0,
    "number or negation unmatched in mention": -1.5,
    "number or negation unmatched in name": -2.5,
    "longest name that ends the mention": 1.0,
    "any concept": -7.2,
    "main name": 1.5,
    "narrow, broad or related synonym": -3.0,
    "log of its names": 0.2,
    "this mention in training": 2.0,
    "log of this mention's documents": 0.5,
    "concept in training": 1.0,
    "log of the concept's documents": 0.0,
    "parts of a coordination": 0.0,
    "named elsewhere in the document": 1.0,
    "its short form is a name": 1.0,
    "abbreviates another mention": -2.0,
    "is its initials": 3.5,
    "follows it in brackets": 4.0,
    "short form with no evidence": -30.0,
}
# A large terminology would list "hay fever" if it were no fever. A short one might not.
FOR_FEW_CONCEPTS = USUAL_WEIGHTS | {"weightiest word unmatched in mention": -3.0}
FEATURES = {name: at for at, name in enumerate(USUAL_WEIGHTS)}
UNSUPPORTED = FEATURES["short form with no evidence"]  # its weight is never learnt
_SUREST = 100  # a score
_PENALTY = 0.5  # on the squared distance from the weights that learning starts with


class Candidate(NamedTuple):
    score: float
    concept: tuple[int, ...]  # entries: several for a coordination
    name: int  # the best of the concept's, in the index
    features: Floats

    def having(self, changes: dict[str, float], weights: Floats) -> Candidate:
        features = self.features.copy()
        for name, value in changes.items():
            features[FEATURES[name]] = value
        return Candidate(float(features @ weights), self.concept, self.name, features)


def probabilities(candidates: Sequence[Candidate]) -> list[float]:
    """What is left of 1 is the probability that none is right."""
    odds = [math.exp(min(each.score, _SUREST)) for each in candidates]
    total = sum(odds) + 1
    return [each / total for each in odds]


def fit(examples: Sequence[Sequence[Candidate]], right: Bools, start: Floats) -> Floats:
    """The weights that make the right candidates most probable. `right` has a flag for each
    candidate of each example. Where an example has none that is right, "none" is."""
    features = np.array([each.features for own in examples for each in own]).reshape(-1, len(start))
    owners = owners_of(bounds_of(list(map(len, examples))))
    kept = features[:, UNSUPPORTED] == 0
    features, owners, right = features[kept], owners[kept], right[kept]
    none_right = np.bincount(owners, right, len(examples)) == 0

    def objective(weights: Floats, gradient: Floats) -> float:
        odds, change = np.exp((features @ weights).clip(-_SUREST, _SUREST)), weights - start
        total = np.bincount(owners, odds, len(examples)) + 1
        wanted = np.bincount(owners, odds * right, len(examples)) + none_right
        gradient[:] = odds * (1 / total[owners] - right / wanted[owners]) @ features
        gradient += 2 * _PENALTY * change
        return float(np.log(total / wanted).sum() + _PENALTY * change @ change)

    return minimise(objective, start, Stopping(max_iterations=100)).x.copy()


def by_score(candidate: Candidate) -> float:
    return -candidate.score
