"""Reading CRFsuite's binary model. All of it is little-endian.

    header  "lCRF", size, "FOMC", version, three counts, five offsets
    FEAT    size, count, then records of kind (0 state, 1 transition), source, label and weight
    CQDB    the labels, and the attributes: size, flags, byte order, then the count and offset of
            an array that gives each name's record of number, length and bytes, ended by a NUL

The format has no checksum, so only damage that breaks its structure can be noticed.
"""

import struct
from pathlib import Path

import numpy as np

from seqcrf.base.archive import Damage
from seqcrf.base.files import PathName
from seqcrf.crf.attributes import Matrix
from seqcrf.crf.chain import Chain
from seqcrf.estimator.examples import MOST_LABELS
from seqcrf.estimator.names import Names
from seqcrf.estimator.weights import NamedWeights

MAGIC = b"lCRF"
_KIND, _VERSION = b"FOMC", 100
_FEATURE = np.dtype([("kind", "<u4"), ("source", "<u4"), ("label", "<u4"), ("weight", "<f8")])
_LARGEST = 1e100


def read(path: PathName) -> NamedWeights:
    """Raises Damage for a damaged file."""
    try:
        return _parse(Path(path).read_bytes())
    except struct.error:
        raise Damage("a part of it lies past its end") from None


def _parse(content: bytes) -> NamedWeights:
    _, size, kind, version, _, *counts = struct.unpack_from("<4sI4s7I", content)
    label_count, attribute_count, features_at, labels_at, attributes_at = counts
    if (kind, version) != (_KIND, _VERSION):
        raise Damage("its kind or version is unknown")
    if size != len(content):
        raise Damage(f"it has {len(content):,} bytes, and should have {size:,}")
    if not 0 < label_count <= MOST_LABELS:
        raise Damage(f"it has {label_count:,} labels")
    labels = _strings(content, labels_at, label_count)
    attributes = _strings(content, attributes_at, attribute_count)

    tag, size, count = struct.unpack_from("<4sII", content, features_at)
    if tag != b"FEAT" or size != 12 + count * _FEATURE.itemsize:
        raise Damage("its weights are not where it says")
    if features_at + size > len(content):
        raise Damage("its weights lie past its end")
    features = np.frombuffer(content, _FEATURE, count, features_at + 12)
    if (features["kind"] > 1).any() or not (abs(features["weight"]) <= _LARGEST).all():
        raise Damage("a weight is out of range")

    def matrix(kind: int, sources: int) -> Matrix:
        own = features[features["kind"] == kind]
        if (own["source"] >= sources).any() or (own["label"] >= label_count).any():
            raise Damage("a weight belongs to no attribute or label")
        places = (own["source"].astype(np.int64), own["label"].astype(np.int64))
        return Matrix((own["weight"].astype(np.float64), places), (sources, label_count))

    chain = Chain(matrix(1, label_count).toarray())
    return NamedWeights(labels, Names.of(attributes), matrix(0, attribute_count), chain)


def _strings(content: bytes, start: int, count: int) -> list[str]:
    tag, size, _, _, listed, array_at = struct.unpack_from("<4s5I", content, start)
    if tag != b"CQDB" or listed != count:
        raise Damage("its names are not where it says")
    table, strings, unread = content[start : start + size], [], size
    for number, at in enumerate(struct.unpack_from(f"<{count}I", table, array_at)):
        found, length = struct.unpack_from("<II", table, at)
        name, unread = table[at + 8 : at + 8 + length], unread - length
        if found != number or len(name) != length or name[-1:] != b"\0" or unread < 0:
            raise Damage("a name is damaged")
        strings.append(name[:-1].decode("utf-8", "surrogateescape"))
    if len(set(strings)) != count:
        raise Damage("a name is repeated")
    return strings
