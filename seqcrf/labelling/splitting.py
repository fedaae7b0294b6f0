"""`seqcrf.split`: a corpus as training, dev and test sets that share no patient and no copy."""

import logging
import shutil
from itertools import compress
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from seqcrf import formats
from seqcrf.base import files
from seqcrf.base.arrays import Ints
from seqcrf.base.checksums import file_checksum
from seqcrf.base.errors import InputError
from seqcrf.evaluation.grouping import groups
from seqcrf.formats.common.patients import patient_columns, values_of
from seqcrf.formats.dispatch.table import FORMATS
from seqcrf.labelling.given import Given, as_documents
from seqcrf.native.inputs import whole_number
from seqcrf.text import gold
from seqcrf.text.document import Document

_TRAIN, _DEV, _TEST = range(3)

_warn = logging.getLogger("seqcrf").warning


class Split(NamedTuple):
    train: list[Document]
    dev: list[Document]
    test: list[Document]

    def write(self, folder: files.PathName, format: str = "jsonl") -> formats.Losses:
        """Write train.jsonl, dev.jsonl and test.jsonl, or their like in another format, and return
        what it could not hold. A different split in the folder is never replaced or mixed in."""
        folder, losses = Path(folder), formats.Losses()
        suffix = FORMATS[format].suffix if format in FORMATS else ""  # `write` refuses the rest
        folder.mkdir(parents=True, exist_ok=True)
        draft = Path(files.draft_of(folder / "split"))
        try:
            draft.mkdir()
            for name, documents in self._asdict().items():
                if documents:
                    losses += formats.write(documents, draft / (name + suffix), format)
            if (old := _checksums(folder)) not in ({}, _checksums(draft)):
                message = f"{min(old)} is of another split, or was edited; choose a new folder"
                raise InputError(message, folder)
            for path in [] if old else list(draft.iterdir()):
                path.rename(folder / path.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return losses


def _checksums(folder: Path) -> dict[Path, str]:
    parts = sorted(path for path in folder.iterdir() if path.name.split(".")[0] in Split._fields)
    return {path.relative_to(folder): file_checksum(path) for path in files.expand(parts)}


def split(
    corpus: Given,
    *,
    by: str | None = None,
    dev: float = 0.1,
    test: float = 0.1,
    seed: int = 0,
    **reading: Any,
) -> Split:
    """Deal documents at random into three sets, of which `dev` and `test` get those shares.

    Copies and near copies of a text stay together, as do documents with one value in the column
    `by`: by default, any column whose name means a patient. Other keywords are those of `read`.
    """
    if not all(isinstance(each, Real) and each >= 0 for each in (dev, test)) or dev + test >= 1:
        raise InputError(f"dev is {dev!r} and test {test!r}; give shares that sum to less than 1")
    random = np.random.default_rng(whole_number(seed, "seed", 0))
    everything = as_documents(corpus, **reading)
    documents = list(compress(everything, gold.is_used(everything)))
    if left := len(everything) - len(documents):
        _warn("Left out: %d of %d documents, that nobody has annotated.", left, len(everything))
    for column in [] if by else patient_columns(documents):
        if blank := values_of(documents, column).count(""):
            _warn("Each taken for a patient's only note: %d documents with no %r.", blank, column)
    group_of = groups(documents, by)
    shares = {side: share for side, share in [(_TEST, test), (_DEV, dev)] if share}
    sides = _sides(np.bincount(group_of), shares, random)[group_of]
    return Split(*(list(compress(documents, sides == side)) for side in (_TRAIN, _DEV, _TEST)))


def _sides(sizes: Ints, shares: dict[int, float], random: np.random.Generator) -> Ints:
    """Each group's side. A side takes the groups that still fit in it, or else the smallest."""
    if len(sizes) <= len(shares):
        raise InputError(
            f"cannot make {len(shares) + 1} sets from these {sizes.sum():,} documents: with copies "
            f"and a patient's notes counted once, they are {len(sizes)}; add others"
        )
    sides = np.full(len(sizes), _TRAIN)
    free = random.permutation(len(sizes))
    for number, (side, share) in enumerate(shares.items()):
        room, taken = round(share * sizes.sum()), list[int]()
        most = len(free) - (len(shares) - number)  # each later side needs a group too
        for group in free.tolist():
            if sizes[group] <= room and len(taken) < most:
                room -= sizes[group]
                taken.append(group)
        sides[taken or free[sizes[free].argmin()]] = side
        free = free[sides[free] == _TRAIN]
    return sides
