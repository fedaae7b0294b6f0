"""Tagging many files into a folder, with an output for each, so that a run can be resumed.

Small files are tagged many at a time, which is what makes the tagger fast.
"""

import os
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

from seqcrf.base import files, scheduling
from seqcrf.base.checksums import checksum, code_checksum
from seqcrf.base.errors import InputError
from seqcrf.base.progress import counted
from seqcrf.formats import Losses, Reading
from seqcrf.formats.common.receipts import Receipts
from seqcrf.formats.common.source import OnError, pass_or_raise
from seqcrf.formats.dispatch import listing
from seqcrf.formats.dispatch.reading import checked_reading, say_left_out
from seqcrf.formats.dispatch.table import FORMATS
from seqcrf.model import saving
from seqcrf.model.loading import load
from seqcrf.model.outputs import BatchTagger, Job, Outcome
from seqcrf.model.streaming import DocumentTagger
from seqcrf.model.tagger import Model
from seqcrf.model.tagging import Tagging
from seqcrf.native.processes import FEWEST_ITEMS, spread

_BATCH_FILES, _BATCH_BYTES = 250, 400_000  # so a kill costs at most this much, or one file


@dataclass
class Tally:
    """Counts of files. One with a bad document has failed, and is tagged again by the next run."""

    tagged: int = 0
    skipped: int = 0
    failed: int = 0
    losses: Losses = field(default_factory=Losses)


def tag_files(
    model: Model | files.PathName,
    inputs: files.Paths,
    folder: files.PathName,
    *,
    format: str | None = None,
    encoding: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    to: str = "jsonl",
    n_best: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    on_error: OnError | None = None,
    **options: Any,
) -> Tally:
    """Tag each file of `inputs` into `folder`, as NAME.jsonl or in the format `to`.

    With the address of a Dask `scheduler`, its workers do so, and must see the same paths. A bad
    document raises InputError, or is passed to `on_error` as one and left out. The other
    `options` are those of `Model.tag`.
    """
    if to not in FORMATS or not FORMATS[to].write:
        raise InputError(f"{to} cannot be written as a file for each input; use jsonl, and convert")
    reading, folder = (
        checked_reading(Reading(format, encoding, text_column, id_column)),
        Path(folder),
    )
    model = model if isinstance(model, Model) else load(model)
    if scheduler is not None:  # its workers have their own working folders, and share the cores
        inputs = [Path(path).absolute() for path in files.each_of(inputs)]
        folder, threads = folder.absolute(), threads or 1
    named, kept = _outputs(inputs, folder, FORMATS[to].suffix), Receipts(folder)
    batches = list(_batches(Job(file, name, kept.of[name]) for name, file in named.items()))
    tagging = Tagging.of(**options)
    asked = vars(reading), to, n_best, tagging.recipe()
    recipe = checksum(code_checksum(), saving.to_tree(model), *asked)
    work = BatchTagger(DocumentTagger(model, tagging, n_best), recipe, folder, reading, to, threads)
    results: Generator[list[Outcome]]
    if scheduler is None and sum(map(len, batches)) > 2 * len(batches) >= 2 * FEWEST_ITEMS:
        results = spread(replace(work, threads=1), batches, threads)
    else:  # large files, or few: the cores share each
        results = (done for _, done in scheduling.run(work, batches, scheduler))
    try:
        with closing(results):
            outcomes = counted("Tagging", chain.from_iterable(results), len(named))
            return _tallied(outcomes, folder, on_error)
    finally:
        files.remove_drafts(os.path.join(folder, name) for name in named)


def _tallied(outcomes: Iterable[Outcome], folder: Path, on_error: OnError | None) -> Tally:
    tally, left_out, latest = Tally(), Losses(), []
    for outcome in outcomes:
        tally.skipped += outcome.skipped
        tally.failed += bool(outcome.errors)
        tally.tagged += not (outcome.skipped or outcome.errors)
        left_out.update(outcome.left_out)
        if outcome.receipt:
            latest.append(outcome.receipt)
            tally.losses.update(outcome.receipt["losses"])
        for error in outcome.errors:
            pass_or_raise(error, on_error)
    Receipts(folder).settle(latest)
    say_left_out(left_out)
    return tally


def _outputs(inputs: files.Paths, folder: Path, suffix: str) -> dict[str, listing.Input]:
    """Each input by the name of its output, which is its path below the folder that was named."""
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file; name a folder for the outputs", folder)
    tops, home = list(map(Path, files.each_of(inputs))), files.identity(folder)
    for top in tops:
        if top.is_dir() and files.identity(top) == home:
            raise InputError("this is also an input; choose another folder", folder)
        if str(top) == files.STANDARD_STREAM or (
            top.exists() and not (top.is_dir() or top.is_file())
        ):
            raise InputError("only files can be tagged into a folder; save this as one", top)
    outputs: dict[str, listing.Input] = {}
    for file in listing.inputs(tops, but=folder):
        if (other := outputs.setdefault(file.name + suffix, file)).path != file.path:
            message = f"{other.path} has the same name; give a folder that holds them both"
            raise InputError(message, file.path)
    read = {files.identity(file.path) for file in outputs.values()} if home else set()
    for output in (os.path.join(folder, name) for name in outputs if read):
        if files.identity(output) in read:
            raise InputError("this is also an input, and would be lost; write elsewhere", output)
    return outputs


def _batches(jobs: Iterable[Job]) -> Iterator[list[Job]]:
    batch: list[Job] = []
    size = 0
    for job in jobs:
        batch.append(job)
        size += os.path.getsize(job.file.path)
        if size >= _BATCH_BYTES or len(batch) == _BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
