"""Tagging many files into a folder, with an output for each, so that a run can be resumed.

Each output gets a receipt, with checksums of itself and of all that it was made from. An output
whose receipt still holds is skipped, and one that has no receipt is someone's work, and stays.
Small files are tagged many at a time, which is what makes the tagger fast.
"""

import io
import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

from seqcrf.base import files, scheduling
from seqcrf.base.checksums import checksum, code_checksum
from seqcrf.base.errors import InputError
from seqcrf.base.progress import counted
from seqcrf.formats import Losses, Reading
from seqcrf.formats.common import receipts
from seqcrf.formats.common.receipts import Receipt, Receipts, checksum_of
from seqcrf.formats.common.source import OnError, pass_or_raise
from seqcrf.formats.dispatch import listing
from seqcrf.formats.dispatch.reading import checked_reading, read_file, say_left_out
from seqcrf.formats.dispatch.table import FORMATS
from seqcrf.formats.dispatch.writing import write_stream
from seqcrf.model import saving
from seqcrf.model.loading import load
from seqcrf.model.streaming import DocumentTagger
from seqcrf.model.tagger import Model
from seqcrf.model.tagging import Tagging
from seqcrf.native.processes import FEWEST_ITEMS, spread
from seqcrf.text.document import Document

_BATCH_FILES, _BATCH_BYTES = 250, 400_000  # so a kill costs at most this much, or one file


@dataclass
class Tally:
    """Counts of files. One with a bad document has failed, and is tagged again by the next run."""

    tagged: int = 0
    skipped: int = 0
    failed: int = 0
    losses: Losses = field(default_factory=Losses)


class _Job(NamedTuple):
    file: listing.Input
    name: str  # of its output, below the folder
    earlier: list[Receipt]


@dataclass(eq=False)
class _Outcome:
    job: _Job
    output: str
    receipt: Receipt | None = None  # of the output as it now is
    skipped: bool = False
    errors: list[InputError] = field(default_factory=list)
    left_out: Losses = field(default_factory=Losses)
    source: str | None = None  # the checksum of all that the output is made from
    found: str | None = None  # that of the output that was there
    draft: str | None = None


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
    batches = list(_batches(_Job(file, name, kept.of[name]) for name, file in named.items()))
    tagging = Tagging.of(**options)
    asked = vars(reading), to, n_best, tagging.recipe()
    recipe = checksum(code_checksum(), saving.to_tree(model), *asked)
    work = _BatchTagger(
        DocumentTagger(model, tagging, n_best), recipe, folder, reading, to, threads
    )
    results: Generator[list[_Outcome], None, None]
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


def _tallied(outcomes: Iterable[_Outcome], folder: Path, on_error: OnError | None) -> Tally:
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


def _batches(jobs: Iterable[_Job]) -> Iterator[list[_Job]]:
    batch: list[_Job] = []
    size = 0
    for job in jobs:
        batch.append(job)
        size += os.path.getsize(job.file.path)
        if size >= _BATCH_BYTES or len(batch) == _BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@dataclass(frozen=True)
class _BatchTagger:
    tagger: DocumentTagger
    recipe: str  # a checksum of all that an output depends on besides its input
    folder: Path
    reading: Reading
    to: str
    threads: int | None

    def __call__(self, jobs: list[_Job]) -> list[_Outcome]:
        outcomes = list(map(self._begun, jobs))
        waiting = [each for each in outcomes if not (each.skipped or each.errors)]
        for folder in {os.path.dirname(each.output) for each in waiting}:
            os.makedirs(folder, exist_ok=True)
        try:
            for outcome, pairs in groupby(self._tagged(waiting), lambda pair: pair[0]):
                self._draft(outcome, (document for _, document in pairs))
            for outcome in waiting:
                # A file may hold no documents; if that is for errors, its old output stays.
                if not (outcome.draft or outcome.errors):
                    self._draft(outcome, [])
            self._move([each for each in waiting if each.receipt])
        finally:
            for outcome in waiting:
                if outcome.draft:
                    Path(outcome.draft).unlink(missing_ok=True)
        return outcomes

    def _begun(self, job: _Job) -> _Outcome:
        outcome = _Outcome(job, os.path.join(self.folder, job.name))
        try:
            read = [
                f"{each.name} {checksum_of(each)}" for each in (job.file.path, *job.file.partners)
            ]
            outcome.source = " ".join([self.recipe, *read])
            outcome.found = checksum_of(outcome.output)
        except OSError as error:
            outcome.errors.append(InputError(f"{error.strerror}", error.filename))
        for each in job.earlier if outcome.found else ():
            if (each.get("source"), each.get("checksum")) == (outcome.source, outcome.found):
                outcome.skipped, outcome.receipt = True, each
        return outcome

    def _tagged(self, outcomes: list[_Outcome]) -> Iterator[tuple[_Outcome, Document]]:
        owners: deque[_Outcome] = deque()  # of the documents that the tagger has read ahead

        def documents(some: list[_Outcome]) -> Iterator[Document]:
            for each in some:
                found = read_file(each.job.file, self.reading, each.errors.append, each.left_out)
                for document, _ in found:
                    owners.append(each)
                    yield document

        if self.tagger.n_best:  # a document then gives any number of results
            for each in outcomes:
                for result in self.tagger(documents([each]), self.threads):
                    yield each, result
        else:
            for result in self.tagger(documents(outcomes), self.threads):
                yield owners.popleft(), result

    def _draft(self, outcome: _Outcome, documents: Iterable[Document]) -> None:
        draft = outcome.draft = files.draft_of(outcome.output)
        format = FORMATS[self.to]
        try:
            with files.naming(outcome.output), files.create(draft, outcome.output) as raw:
                out = raw if format.binary else io.TextIOWrapper(raw, "utf-8", newline="")
                losses = write_stream(documents, out, format)
                out.flush()
                if outcome.found:  # it must be on the disk before it takes a good file's place
                    os.fsync(raw.fileno())
        except InputError as error:
            outcome.errors.append(InputError(str(error), outcome.job.file.path))
            return
        outcome.receipt = {
            "name": outcome.job.name,
            "checksum": checksum_of(draft),
            "source": None if outcome.errors else outcome.source,  # so the next run tries again
            "losses": dict(losses),
        }

    def _move(self, drafted: list[_Outcome]) -> None:
        """Put the drafts in place, except over files that are not as seqcrf left them."""
        doubtful = [each for each in drafted if not _may_replace(each, each.job.earlier)]
        # Another worker may have done the same job since the run began.
        latest = Receipts(self.folder).of if doubtful else {}
        for outcome in doubtful:
            is_ours = _may_replace(outcome, latest[outcome.job.name])
            if not is_ours and not _is_cut_short(outcome.output, outcome.draft or ""):
                message = "this was edited, or not written here by tag, so it is kept; move it away"
                outcome.errors.append(
                    InputError(f"{message} to tag its input again", outcome.output)
                )
                outcome.receipt = None
        if ready := [each.receipt for each in drafted if each.receipt]:
            receipts.save(self.folder, ready)
        for outcome in drafted:
            if outcome.receipt and outcome.draft:
                os.replace(outcome.draft, outcome.output)
                outcome.draft = None


def _may_replace(outcome: _Outcome, known: list[Receipt]) -> bool:
    return checksum_of(outcome.output) in (None, *(each.get("checksum") for each in known))


def _is_cut_short(output: str, draft: str) -> bool:
    """Whether an output is the draft, or just its start, as a power cut or a bad copy leaves it."""
    old = Path(output).read_bytes().rstrip(b"\0")
    with open(draft, "rb") as stream:
        new = stream.read(len(old) + 1)
    return new == old or (new[:-1] == old and not old.endswith(b"\n"))
