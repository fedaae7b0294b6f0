"""An estimator's weights as plain values, for its file and its pickle. Kernels check no bounds,
so every array is checked on the way back."""

import numpy as np

from seqcrf.base import archive
from seqcrf.base.archive import (
    Damage,
    Tree,
    checked,
    checked_parts,
    checked_strings,
    checked_value,
)
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.chain import Chain
from seqcrf.estimator import crfsuite_model
from seqcrf.estimator.names import Names
from seqcrf.estimator.weights import NamedWeights

FORMAT = 1
_KEY = "estimator_format"
_LARGEST = 1e200


def to_tree(weights: NamedWeights) -> Tree:
    (words, bounds), states = weights.names.arrays(), weights.states
    chain = np.vstack([weights.chain.transitions, weights.chain.edges])
    return {
        _KEY: FORMAT,
        "labels": weights.labels,
        "names": {"words": words, "bounds": bounds},
        "states": {
            "bounds": states.indptr.astype(np.int64),
            "labels": states.indices.astype(np.int32),
            "values": states.data,
        },
        "chain": {"values": np.nan_to_num(chain, neginf=0), "allowed": chain > -np.inf},
    }


def from_tree(tree: Tree) -> NamedWeights:
    if _KEY not in tree:
        raise InputError("this is a tagger, not a CRF on features; use seqcrf tag, or seqcrf.load")
    if checked_value(tree[_KEY], int) != FORMAT:
        raise InputError(f"this model has format {tree[_KEY]}; upgrade seqcrf to read it")
    labels = checked_strings(tree["labels"])
    spelt, states, chain = checked_parts([tree["names"], tree["states"], tree["chain"]])
    if not 0 < len(labels) == len(set(labels)):
        raise Damage("its labels are missing or repeated")
    # Copies, since joblib may map arrays from their file, read-only.
    words = np.array(checked(spelt["words"], np.uint32, (None,)))
    cuts = np.array(checked(spelt["bounds"], np.int64, (None,), 0, len(words)))
    values = np.array(checked(states["values"], np.float64, (None,), -_LARGEST, _LARGEST))
    columns = np.array(checked(states["labels"], np.int32, values.shape, 0, len(labels) - 1))
    bounds = np.array(checked(states["bounds"], np.int64, cuts.shape, 0, len(values)))
    if (np.diff([cuts, bounds]) < 0).any():
        raise Damage("its bounds are out of order")
    names = Names(words, cuts)
    if len(names) != len(cuts) - 1:
        raise Damage("an attribute is repeated")
    shape = (len(labels) + 2, len(labels))
    table = np.where(
        checked(chain["allowed"], np.bool_, shape),
        checked(chain["values"], np.float64, shape, -_LARGEST, _LARGEST),
        -np.inf,
    )
    matrix = Matrix((values, columns, bounds), (len(names), len(labels)))
    return NamedWeights(labels, names, matrix, Chain(table[:-2], table[-2:]))


def save(weights: NamedWeights, path: PathName) -> None:
    archive.write(to_tree(weights), path)


def load(path: PathName) -> NamedWeights:
    """Open a file that `save` wrote, or that CRFsuite did."""
    with open(path, "rb") as stream:  # a missing file is not a damaged one
        is_crfsuites = stream.read(len(crfsuite_model.MAGIC)) == crfsuite_model.MAGIC
    with archive.opening("a CRF's model file", path):
        return crfsuite_model.read(path) if is_crfsuites else from_tree(archive.read(path))
