"""Opening a model file. Kernels check no bounds, so every array that they index is checked."""

from dataclasses import replace
from typing import Any

import numpy as np

from seqcrf.base import archive
from seqcrf.base.archive import (
    Damage,
    Tree,
    checked,
    checked_bounds,
    checked_part,
    checked_parts,
    checked_strings,
    checked_value,
)
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.base.version import VERSION
from seqcrf.concepts.assertion.classifier import Classifier
from seqcrf.concepts.linking import storing
from seqcrf.concepts.linking.terminology import Terminology
from seqcrf.crf import Chain
from seqcrf.features.extractor import MOST_SLOTS
from seqcrf.features.groups import Plan
from seqcrf.features.knowledge import Knowledge
from seqcrf.features.templates import CODE_BITS
from seqcrf.features.views import is_view
from seqcrf.lexicons.lexicon import Lexicon
from seqcrf.model.calibrator import Calibrator
from seqcrf.model.coding import MOST_LABELS, Coding
from seqcrf.model.parts import Inner
from seqcrf.model.saving import FORMAT
from seqcrf.model.tagger import Model
from seqcrf.model.weights import Weights
from seqcrf.text.tokeniser import Tokeniser
lazy from seqcrf.features.clusters import Clusters
lazy from seqcrf.features.states import LanguageModel


def load(path: PathName) -> Model:
    """Open a model that `Model.save` wrote."""
    with archive.opening("a seqcrf model", path):
        tree = archive.read(path)
        if "estimator_format" in tree:
            raise InputError("this is a CRF on features; use seqcrf crfsuite tag, or seqcrf.CRF")
        if "pretrained_format" in tree:
            raise InputError("this is no tagger yet; give it to seqcrf train, as --pretrained")
        found = checked_value(tree["format"], int)
        if not 1 <= found <= FORMAT:
            raise InputError(f"this model has format {found}; upgrade seqcrf {VERSION} to read it")
        return _from_tree(tree if found == FORMAT else _from_format_1(tree))


def history_of(tree: Tree) -> dict[str, Any]:
    """How a file was made, with the lists that reports go through checked."""
    history = dict(checked_value(tree["history"], dict))
    for loss in checked_value(history.get("losses", []), list):
        checked_value(loss, float)
    for each in checked_parts(history.get("inputs", [])):
        checked_strings([each["role"], each["sha256"]])
    checked_parts(history.get("dev", []))
    return history


def _from_format_1(tree: Tree) -> Tree:
    """The same model, in today's format."""
    pos = checked_part(tree["pos"])
    tree |= {"pos": pos and _from_format_1(pos), "origin": None, "span_attributes": None}
    tree |= {"edition": 1, "pairs_brackets": False, "terminologies": None}
    tree |= {"calibration": None, "inner": None, "language_model": None}
    checked_value(tree["weights"], dict)["rarities"] = None
    return tree


def _from_tree(tree: Tree) -> Model:
    flags = (checked_value(tree[name], bool) for name in ("per_token", "pairs_brackets"))
    coding = Coding(tuple(checked_strings(tree["kinds"])), *flags)
    labels = len(coding.labels)
    if not coding.kinds or labels > MOST_LABELS:
        raise Damage(f"it has {len(coding.kinds)} labels")
    knowledge = _knowledge(tree)
    plan = _plan(tree["plan"], knowledge)
    learnt = checked_part(tree["span_attributes"])
    calibration, second = checked_part(tree["calibration"]), checked_part(tree["inner"])
    (weights, chain), inner = _learnt(tree, coding, plan), None
    if second:
        if coding.per_token:
            raise Damage("it has plain tags, and a chain for nested mentions")
        own, inner_chain = _learnt(second, coding, plan)
        inner = Inner(replace(own, strings=weights.strings), inner_chain)
    return Model(
        coding,
        Tokeniser(str(tree["joiners"])[:100], checked_value(tree["edition"], int)),
        plan,
        knowledge,
        weights,
        chain,
        None if tree["merge_labels"] is None else str(tree["merge_labels"]),
        history_of(tree),
        _held(tree["origin"]),
        Classifier.from_tree(learnt) if learnt else None,
        _terminologies(tree, knowledge.lexicons, coding),
        Calibrator.from_tree(calibration) if calibration else None,
        inner,
    )


def _learnt(tree: Tree, coding: Coding, plan: Plan) -> tuple[Weights, Chain]:
    rules, slots = coding.rules(), sum(map(len, plan.values()))
    transitions = checked(tree["transitions"], np.float64, rules.transitions.shape)
    weights = _weights(checked_value(tree["weights"], dict), rules.labels, slots)
    return weights, Chain(transitions + rules.transitions, rules.edges)


def _terminologies(
    tree: Tree, lexicons: tuple[Lexicon, ...], coding: Coding
) -> tuple[Terminology, ...]:
    """A model of format 1 has none, and links any label to any group of its lexicons."""
    if tree["terminologies"] is not None:
        return tuple(storing.from_tree(t, lexicons) for t in checked_parts(tree["terminologies"]))
    return tuple(
        Terminology(each, {kind: list(range(len(each.groups))) for kind in coding.kinds})
        for each in lexicons
        if each.has_identifiers
    )


def _held(tree: Any) -> Model | None:
    return None if tree is None else _from_tree(checked_value(tree, dict))


def _knowledge(tree: Tree) -> Knowledge:
    clusters = language_model = None
    if part := checked_part(tree["clusters"]):
        clusters = Clusters.from_tree(part)
    if part := checked_part(tree["language_model"]):
        language_model = LanguageModel.from_tree(part, clusters.spaces if clusters else [])
    lexicons = tuple(map(Lexicon.from_tree, checked_parts(tree["lexicons"])))
    return Knowledge(clusters, lexicons, _held(tree["pos"]), language_model)


def _plan(rows: Any, knowledge: Knowledge) -> Plan:
    if any(len(checked_value(row, list)) != 2 for row in checked_value(rows, list)):
        raise Damage("its list of features is wrong")
    plan = {checked_value(name, str): checked_value(seen, list) for name, seen in rows}
    if unknown := plan.keys() - knowledge.templates().keys():
        raise Damage(f"seqcrf {VERSION} has no feature {min(unknown)!r}")
    views = [view for seen in plan.values() for view in seen]
    if len(views) > MOST_SLOTS or not all(map(is_view, views)):
        raise Damage("its list of features is wrong")
    if any(len(set(seen)) < len(seen) for seen in plan.values()):
        raise Damage("it repeats a feature")
    return plan


def _weights(tree: Tree, labels: int, slots: int) -> Weights:
    keys = checked(tree["keys"], np.int64, (None,), 0, slots << CODE_BITS)
    values = checked(tree["values"], np.float64, (None,))
    bounds = checked_bounds(tree["bounds"], np.int32, len(keys), 0, len(values))
    if (keys[1:] <= keys[:-1]).any():
        raise Damage("its attributes are out of order")
    own_labels = checked(tree["labels"], np.int16, (len(values),), 0, labels - 1)
    known = tree["rarities"] is not None
    rarities = checked(tree["rarities"], np.int8, keys.shape, 0) if known else None
    return Weights(keys, bounds, own_labels, values, checked_strings(tree["strings"]), rarities)
