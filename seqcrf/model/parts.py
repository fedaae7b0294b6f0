"""What a model is made of: all that its file holds."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from seqcrf.concepts.assertion.classifier import Classifier
from seqcrf.concepts.linking.terminology import Terminology
from seqcrf.crf import Chain
from seqcrf.features.groups import Plan
from seqcrf.features.knowledge import Knowledge
from seqcrf.model.calibrator import Calibrator
from seqcrf.model.coding import Coding
from seqcrf.model.weights import Weights
from seqcrf.text.tokeniser import Tokeniser


class Inner(NamedTuple):
    """The second chain of a nested model. Its weights have the same strings as the first's."""

    weights: Weights
    chain: Chain


@dataclass(eq=False, repr=False)
class Parts:
    coding: Coding
    tokeniser: Tokeniser
    plan: Plan
    knowledge: Knowledge
    weights: Weights
    chain: Chain
    merge_labels: str | None = None
    history: dict[str, Any] = field(default_factory=dict)  # how it was made
    origin: Parts | None = None  # only in the checkpoint of an update: the model being updated
    classifier: Classifier | None = None  # of its corpus's attributes, such as negation
    terminologies: tuple[Terminology, ...] = ()  # to link to; the lists to report come first
    calibrator: Calibrator | None = None  # without one, confidences are the CRF's probabilities
    inner: Inner | None = None  # for the innermost mentions, where they nest or overlap

    @property
    def labels(self) -> list[str]:
        """The CRF's, and then any others that its lists have."""
        listed = (label for each in self.lists for label in each.fits)
        return list(dict.fromkeys([*self.coding.kinds, *listed]))

    @property
    def lists(self) -> list[Terminology]:
        return [each for each in self.terminologies if each.listed]
