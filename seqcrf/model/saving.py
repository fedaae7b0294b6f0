"""Writing a model file."""

from dataclasses import asdict

import numpy as np

from seqcrf.base import archive
from seqcrf.base.archive import Tree
from seqcrf.base.files import PathName
from seqcrf.concepts.linking import storing
from seqcrf.model.parts import Parts

FORMAT = 2


def save(model: Parts, path: PathName) -> None:
    archive.write({"format": FORMAT, **to_tree(model)}, path)


def to_tree(model: Parts) -> Tree:
    allowed, knowledge = np.isfinite(model.chain.transitions), model.knowledge
    return {
        "history": model.history,
        "kinds": list(model.coding.kinds),
        "per_token": model.coding.per_token,
        "merge_labels": model.merge_labels,
        "joiners": model.tokeniser.joiners,
        "edition": model.tokeniser.edition,
        "pairs_brackets": model.coding.pairs_brackets,
        "plan": [[name, list(views)] for name, views in model.plan.items()],
        "transitions": np.where(allowed, model.chain.transitions, 0),
        "weights": vars(model.weights),
        "clusters": knowledge.clusters and knowledge.clusters.to_tree(),
        "lexicons": [lexicon.to_tree() for lexicon in knowledge.lexicons],
        "terminologies": [storing.to_tree(t, knowledge.lexicons) for t in model.terminologies],
        "pos": to_tree(knowledge.pos) if isinstance(knowledge.pos, Parts) else None,
        "span_attributes": model.classifier and model.classifier.to_tree(),
        "calibration": model.calibrator and asdict(model.calibrator),
        "origin": model.origin and to_tree(model.origin),
    }
