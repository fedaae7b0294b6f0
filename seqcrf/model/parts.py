"""What a model is made of: all that its file holds."""

from dataclasses import dataclass, field
from typing import Any

from seqcrf.concepts.assertion.classifier import Classifier
from seqcrf.crf import Chain
from seqcrf.features.groups import Plan
from seqcrf.features.knowledge import Knowledge
from seqcrf.model.coding import Coding
from seqcrf.model.weights import Weights
from seqcrf.text.tokeniser import Tokeniser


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
    origin: "Parts | None" = None  # only in the checkpoint of an update: the model being updated
    classifier: Classifier | None = None  # of its corpus's attributes, such as negation

    @property
    def labels(self) -> list[str]:
        return list(self.coding.kinds)
