"""Tagging many files into a folder, with an output for each, so that a run can be resumed.

Each whole output gets a receipt, with checksums of itself and of all that it was made from. Only
an output whose receipt still holds is skipped.
"""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from seqcrf import formats
from seqcrf.base import files, scheduling
from seqcrf.base.checksums import checksum, code_checksum, file_checksum
from seqcrf.base.errors import InputError
from seqcrf.base.progress import counted
from seqcrf.formats import Losses, Reading
from seqcrf.formats.common import standoff
from seqcrf.formats.common.source import OnError, report
from seqcrf.formats.dispatch.table import FORMATS
from seqcrf.model import saving
from seqcrf.model.loading import load
from seqcrf.model.tagger import Model
from seqcrf.model.tagging import Tagging
from seqcrf.text.document import Document

RECEIPTS = ".seqcrf"  # a folder beside the outputs


@dataclass
class Tally:
    """Counts of files. One with a bad document has failed, and is tagged again by the next run."""

    tagged: int = 0
    skipped: int = 0
    failed: int = 0
    losses: Losses = field(default_factory=Losses)


class _Outcome(NamedTuple):
    skipped: bool
    losses: dict[str, int]
    errors: list[InputError]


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
    model = model if isinstance(model, Model) else load(model)
    jobs = _jobs(inputs, Path(folder), [*FORMATS[to].suffixes.split(), ".txt"][0])
    if scheduler is not None:  # its workers have their own working folders, and share the cores
        jobs, threads = [(a.absolute(), b.absolute()) for a, b in jobs], threads or 1
    reading = Reading(format, encoding, text_column, id_column)
    tagging = Tagging.of(**options)
    asked = vars(reading), to, n_best, tagging.recipe()
    recipe = checksum(code_checksum(), saving.to_tree(model), *asked)
    tagger, tally = _FileTagger(model, recipe, reading, to, n_best, threads, tagging), Tally()
    for _, outcome in counted("Tagging", scheduling.run(tagger, jobs, scheduler), len(jobs)):
        tally.skipped += outcome.skipped
        tally.failed += bool(outcome.errors)
        tally.tagged += not (outcome.skipped or outcome.errors)
        tally.losses.update(outcome.losses)
        for error in outcome.errors:
            report(error, on_error)
    files.remove_drafts(output for _, output in jobs)
    return tally


def tagged(
    model: Model,
    documents: Iterable[Document],
    n_best: int | None,
    threads: int | None,
    tagging: Tagging,
) -> Iterator[Document]:
    """Each document tagged, or with `n_best` that many times, with rank and probability."""
    if not n_best:
        yield from model.tag_many(documents, threads, **vars(tagging))
        return
    for document in documents:
        for rank, (each, chance) in enumerate(model.n_best(document, n_best, **vars(tagging)), 1):
            fields = each.meta.get("fields", {}) | {"rank": rank, "probability": chance}
            yield replace(each, meta=each.meta | {"fields": fields})


def _jobs(inputs: files.Paths, folder: Path, suffix: str) -> list[tuple[Path, Path]]:
    """Each input and its output, which keeps the input's path below the folder that was named."""
    if folder.exists() and not folder.is_dir():
        raise InputError("this is a file; name a folder for the outputs", folder)
    outputs, home = {}, folder.resolve()
    for named in map(Path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs):
        if named.resolve() == home:
            raise InputError("this is also an input; choose another folder", folder)
        holds_outputs = home.is_relative_to(named.resolve())
        for path in files.expand(named):
            if not path.is_file():
                raise InputError("only files can be tagged into a folder; save this as one", path)
            if not (holds_outputs and path.resolve().is_relative_to(home)):
                name = path.relative_to(named) if named.is_dir() else path.name
                outputs[path] = folder / f"{name}{suffix}"
    jobs = [(path, outputs[path]) for path in standoff.one_of_each_pair(list(outputs))]
    read, owners = {path.resolve() for path in outputs}, dict[Path, Path]()
    for path, output in jobs:
        if output.resolve() in read:
            raise InputError("this is also an input, and would be lost; write elsewhere", output)
        if owners.setdefault(output, path) != path:
            message = f"{owners[output]} has the same name; give a folder that holds them both"
            raise InputError(message, path)
    return jobs


@dataclass(frozen=True)
class _FileTagger:
    model: Model
    recipe: str  # a checksum of all that an output depends on besides its input
    reading: Reading
    to: str
    n_best: int | None
    threads: int | None
    tagging: Tagging

    def __call__(self, job: tuple[Path, Path]) -> _Outcome:
        path, output = job
        try:
            read = [(each.name, file_checksum(each)) for each in standoff.with_partners([path])]
        except OSError as error:
            return _Outcome(False, {}, [InputError(f"{error.strerror}", error.filename)])
        source, receipt = checksum(self.recipe, read), output.parent / RECEIPTS / output.name
        try:
            old = json.loads(receipt.read_bytes())
            if (old["source"], old["output"]) == (source, file_checksum(output)):
                return _Outcome(True, old["losses"], [])
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            pass  # no output, or no whole receipt
        receipt.parent.mkdir(parents=True, exist_ok=True)
        outcome = self._tag(path, output)
        if not outcome.errors:
            new = {"source": source, "output": file_checksum(output), "losses": outcome.losses}
            receipt.write_text(json.dumps(new))
        return outcome

    def _tag(self, path: Path, output: Path) -> _Outcome:
        errors: list[InputError] = []
        documents = formats.stream(path, on_error=errors.append, **vars(self.reading))
        first = list(islice(documents, 1))
        if errors and not first:  # an empty result must not replace a good file
            return _Outcome(False, {}, errors)
        found = tagged(self.model, chain(first, documents), self.n_best, self.threads, self.tagging)
        try:
            return _Outcome(False, dict(formats.write(found, output, self.to)), errors)
        except InputError as error:
            return _Outcome(False, {}, [*errors, InputError(str(error), path)])
