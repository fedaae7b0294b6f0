"""Writing a model file."""

from dataclasses import asdict, replace

import numpy as np

from seqcrf.base import archive
from seqcrf.base.archive import Tree
from seqcrf.base.files import PathName
from seqcrf.concepts.linking import storing
from seqcrf.crf import Chain
from seqcrf.model.parts import Parts
from seqcrf.model.weights import Weights

FORMAT = 2


def save(model: Parts, path: PathName) -> None:
    archive.write({"format": FORMAT, **to_tree(model)}, path)


def to_tree(model: Parts) -> Tree:
    knowledge = model.knowledge
    return {
        "history": model.history,
        "kinds": list(model.coding.kinds),
        "per_token": model.coding.per_token,
        "merge_labels": model.merge_labels,
        "joiners": model.tokeniser.joiners,
        "edition": model.tokeniser.edition,
        "pairs_brackets": model.coding.pairs_brackets,
        "plan": [[name, list(views)] for name, views in model.plan.items()],
        **_learnt(model.weights, model.chain),
        "inner": model.inner
        and _learnt(replace(model.inner.weights, strings=[]), model.inner.chain),
        "clusters": knowledge.clusters and knowledge.clusters.to_tree(),
        "language_model": knowledge.language_model and knowledge.language_model.to_tree(),
        "lexicons": [lexicon.to_tree() for lexicon in knowledge.lexicons],
        "terminologies": [storing.to_tree(t, knowledge.lexicons) for t in model.terminologies],
        "pos": to_tree(knowledge.pos) if isinstance(knowledge.pos, Parts) else None,
        "span_attributes": model.classifier and model.classifier.to_tree(),
        "calibration": model.calibrator and asdict(model.calibrator),
        "origin": model.origin and to_tree(model.origin),
    }


def _learnt(weights: Weights, chain: Chain) -> Tree:
    allowed = np.isfinite(chain.transitions)
    return {"transitions": np.where(allowed, chain.transitions, 0), "weights": vars(weights)}
