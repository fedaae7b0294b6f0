"""`seqcrf.select`: the documents to label next, with a model's mentions to start from."""

import logging
from itertools import compress
from typing import Any

import numpy as np

from seqcrf.base.arrays import Bools
from seqcrf.base.errors import InputError
from seqcrf.base.files import PathName
from seqcrf.evaluation.grouping import copies, groups
from seqcrf.labelling import ranking
from seqcrf.labelling.given import Given, as_documents
from seqcrf.model.loading import load
from seqcrf.model.tagger import Model
from seqcrf.native.inputs import whole_number
from seqcrf.text import gold
from seqcrf.text.document import Document

# Of a larger pool, a random sample is weighed: this many documents, or so many for each wanted.
MOST_WEIGHED, WEIGHED_FOR_EACH = 10_000, 20

_warn = logging.getLogger("seqcrf").warning


def select(
    model: Model | PathName,
    pool: Given,
    n: int,
    *,
    labelled: Given = (),
    held_out: Given = (),
    by: str | None = None,
    threads: int | None = None,
    **reading: Any,
) -> list[Document]:
    """The n documents of the pool that are most worth labelling, best first, tagged by the model.

    None is a copy or near copy of another, or of one in `labelled` or `held_out`. None shares a
    patient with `held_out`, which is for the dev and test sets; `by` is as for `split`. If only
    some of the pool is annotated, that part counts as `labelled`. Other keywords are those of
    `read`, for the pool.
    """
    n = whole_number(n, "n", 1)
    model = model if isinstance(model, Model) else load(model)
    offered, done = as_documents(pool, **reading), as_documents(labelled)
    done = list(compress(done, gold.is_used(done)))
    if 0 < (count := sum(each.annotated for each in offered)) < len(offered):
        _warn("Passed over: %d of %d documents, that are annotated already.", count, len(offered))
        done += [each for each in offered if each.annotated]
    # A format such as brat keeps no patient, but the pool's copy of the note may.
    tested = as_documents(held_out)
    tested += compress(offered, _is_among(offered, tested))
    offered = list(compress(offered, ~_is_among(offered, done)))
    offered = _sample([each for each in offered if each.text.strip()], n)
    if tested:
        group_of = groups([*offered, *tested], by)
        offered = list(compress(offered, ~np.isin(group_of, group_of[len(offered) :])))
    kin = copies([*offered, *done])
    is_new = ~np.isin(kin, kin[len(offered) :])
    if not (offered := list(compress(offered, is_new))):
        raise InputError(
            "the pool has no text that is not already labelled or held out; give more documents"
        )
    chosen = ranking.best(model, offered, kin[is_new], n, threads)
    if len(chosen) < n:
        _warn("The pool has only %d documents that are new, and not copies.", len(chosen))
    return list(model.tag_many([offered[at] for at in chosen], threads))


def _is_among(documents: list[Document], others: list[Document]) -> Bools:
    texts = {each.text for each in others}
    return np.array([each.text in texts for each in documents], bool)


def _sample(documents: list[Document], n: int) -> list[Document]:
    places = np.random.default_rng(0).permutation(len(documents))
    return [documents[at] for at in sorted(places[: max(MOST_WEIGHED, WEIGHED_FOR_EACH * n)])]
