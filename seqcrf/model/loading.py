"""Opening a model file. Kernels check no bounds, so every array that they index is checked."""

import numpy as np

from seqcrf.base import archive
from seqcrf.base.archive import Tree, checked, checked_bounds, checked_strings
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.base.version import VERSION
from seqcrf.crf import Chain
from seqcrf.features.extractor import MOST_SLOTS
from seqcrf.features.groups import Plan
from seqcrf.features.knowledge import Knowledge
from seqcrf.features.templates import CODE_BITS
from seqcrf.features.views import is_view
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.model.coding import MOST_LABELS, Coding
from seqcrf.model.saving import FORMAT
from seqcrf.model.tagger import Model
from seqcrf.model.weights import Weights
from seqcrf.text.tokeniser import Tokeniser


def load(path: PathName) -> Model:
    """Open a model that `Model.save` wrote."""
    with open(path, "rb"):  # a missing file is not a damaged one
        pass
    try:
        tree = archive.read(path)
        if "estimator_format" in tree:
            problem = "this is a CRF on features; use seqcrf crfsuite tag, or seqcrf.CRF"
        elif (found := tree["format"]) != FORMAT:
            problem = f"this model has format {int(found)}; upgrade seqcrf {VERSION} to read it"
        else:
            return _from_tree(tree)
    except archive.DAMAGE as error:
        problem = f"not a seqcrf model, or a damaged one ({error}); copy or train it again"
    raise InputError(problem, path)


def _from_tree(tree: Tree) -> Model:
    coding = Coding(tuple(checked_strings(tree["kinds"])), bool(tree["per_token"]))
    labels = len(coding.labels)
    if not coding.kinds or labels > MOST_LABELS:
        raise ValueError(f"it has {len(coding.kinds)} labels")
    rules = coding.rules()
    transitions = checked(tree["transitions"], np.float64, (labels, labels))
    knowledge = _knowledge(tree)
    plan = _plan(tree["plan"], knowledge)
    return Model(
        coding,
        Tokeniser(str(tree["joiners"])[:100]),
        plan,
        knowledge,
        _weights(tree["weights"], labels, slots=sum(map(len, plan.values()))),
        Chain(transitions + rules.transitions, rules.edges),
        None if tree["merge_labels"] is None else str(tree["merge_labels"]),
        dict(tree["history"]),
    )


def _knowledge(tree: Tree) -> Knowledge:
    clusters = None
    if tree["clusters"]:
        from seqcrf.features.clusters import Clusters

        clusters = Clusters.from_tree(tree["clusters"])
    lexicons = tuple(map(Lexicon.from_tree, tree["lexicons"]))
    return Knowledge(clusters, lexicons, _from_tree(tree["pos"]) if tree["pos"] else None)


def _plan(rows: list[tuple[str, list[int | str]]], knowledge: Knowledge) -> Plan:
    plan = dict(rows)
    if unknown := plan.keys() - knowledge.templates().keys():
        raise ValueError(f"seqcrf {VERSION} has no feature {min(unknown)!r}")
    views = [view for seen in plan.values() for view in seen]
    if len(views) > MOST_SLOTS or not all(map(is_view, views)):
        raise ValueError("its list of features is wrong")
    if any(len(set(seen)) < len(seen) for seen in plan.values()):
        raise ValueError("it repeats a feature")
    return plan


def _weights(tree: Tree, labels: int, slots: int) -> Weights:
    keys = checked(tree["keys"], np.int64, (None,), 0, slots << CODE_BITS)
    values = checked(tree["values"], np.float64, (None,))
    bounds = checked_bounds(tree["bounds"], np.int32, len(keys), 0, len(values))
    if (keys[1:] <= keys[:-1]).any():
        raise ValueError("its attributes are out of order")
    own_labels = checked(tree["labels"], np.int16, (len(values),), 0, labels - 1)
    return Weights(keys, bounds, own_labels, values, checked_strings(tree["strings"]))
