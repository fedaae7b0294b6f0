"""Tagging a batch of files, and putting each one's output in place.

Each output gets a receipt, with checksums of itself and of all that it was made from. An output
whose receipt still holds is skipped, and one that has no receipt is someone's work, and stays.
"""

import io
import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, repeat
from pathlib import Path
from typing import NamedTuple

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.formats import Losses, Reading
from seqcrf.formats.common import receipts
from seqcrf.formats.common.receipts import Receipt, Receipts, checksum_of
from seqcrf.formats.dispatch import listing
from seqcrf.formats.dispatch.reading import read_file
from seqcrf.formats.dispatch.table import FORMATS
from seqcrf.formats.dispatch.writing import write_stream
from seqcrf.model.streaming import DocumentTagger
from seqcrf.text.document import Document


class Job(NamedTuple):
    file: listing.Input
    name: str  # of its output, below the folder
    earlier: list[Receipt]


@dataclass(eq=False)
class Outcome:
    job: Job
    output: str
    receipt: Receipt | None = None  # of the output as it now is
    skipped: bool = False
    errors: list[InputError] = field(default_factory=list)
    left_out: Losses = field(default_factory=Losses)
    source: str | None = None  # the checksum of all that the output is made from
    found: str | None = None  # that of the output that was there
    draft: str | None = None


@dataclass(frozen=True)
class BatchTagger:
    tagger: DocumentTagger
    recipe: str  # a checksum of all that an output depends on besides its input
    folder: Path
    reading: Reading
    to: str
    threads: int | None

    def __call__(self, jobs: list[Job]) -> list[Outcome]:
        outcomes = list(map(self._begun, jobs))
        waiting = [each for each in outcomes if not (each.skipped or each.errors)]
        for folder in {os.path.dirname(each.output) for each in waiting}:
            os.makedirs(folder, exist_ok=True)
        failures: list[InputError] = []
        try:
            for outcome, pairs in groupby(self._tagged(waiting, failures), lambda pair: pair[0]):
                self._draft(outcome, (document for _, document in pairs))
            if failures:
                raise failures[0]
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

    def _begun(self, job: Job) -> Outcome:
        outcome = Outcome(job, os.path.join(self.folder, job.name))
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

    def _tagged(
        self, outcomes: list[Outcome], failures: list[InputError]
    ) -> Iterator[tuple[Outcome, Document]]:
        """It raises no InputError, which would be blamed on whichever output was being written.
        `failures` gains one that is no single file's."""
        owners: deque[Outcome] = deque()  # of the documents that the tagger has read ahead

        def documents(some: list[Outcome]) -> Iterator[Document]:
            for each in some:
                found = read_file(each.job.file, self.reading, each.errors.append, each.left_out)
                for document, _ in found:
                    owners.append(each)
                    yield document

        if self.tagger.n_best:  # a document then gives any number of results
            for each in outcomes:
                try:
                    yield from zip(repeat(each), self.tagger(documents([each]), self.threads))
                except InputError as error:
                    each.errors.append(InputError(str(error), each.job.file.path))
            return
        try:
            for result in self.tagger(documents(outcomes), self.threads):
                yield owners.popleft(), result
        except InputError as error:
            failures.append(error)

    def _draft(self, outcome: Outcome, documents: Iterable[Document]) -> None:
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

    def _move(self, drafted: list[Outcome]) -> None:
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


def _may_replace(outcome: Outcome, known: list[Receipt]) -> bool:
    return checksum_of(outcome.output) in (None, *(each.get("checksum") for each in known))


def _is_cut_short(output: str, draft: str) -> bool:
    """Whether an output is the draft, or just its start, as a power cut or a bad copy leaves it."""
    old = Path(output).read_bytes().rstrip(b"\0")
    with open(draft, "rb") as stream:
        new = stream.read(len(old) + 1)
    return new == old or (new[:-1] == old and not old.endswith(b"\n"))
