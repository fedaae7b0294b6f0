"""Tagging any inputs into one output. Each core reads, tags and formats a part at a time."""

from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from seqcrf.base import files
from seqcrf.base.errors import InputError
from seqcrf.base.progress import Bar
from seqcrf.formats import Losses, Reading
from seqcrf.formats.common.source import OnError
from seqcrf.formats.dispatch import listing
from seqcrf.formats.dispatch.parts import Part, parts
from seqcrf.formats.dispatch.reading import checked_reading, say_left_out
from seqcrf.formats.dispatch.writing import Destination
from seqcrf.model.tagger import Model
from seqcrf.model.tagging import Tagging
from seqcrf.native.processes import spread
from seqcrf.text.document import Document


@dataclass(frozen=True)
class DocumentTagger:
    """A model, with what it has been asked for."""

    model: Model
    tagging: Tagging
    n_best: int | None = None

    def __call__(self, documents: Iterable[Document], threads: int | None) -> Iterator[Document]:
        """Each document tagged, or with `n_best` that many times, with rank and probability."""
        if not self.n_best:
            yield from self.model.tag_many(documents, threads, **vars(self.tagging))
            return
        for document in documents:
            ranked = self.model.n_best(document, self.n_best, **vars(self.tagging))
            for rank, (each, chance) in enumerate(ranked, 1):
                fields = each.meta.get("fields", {}) | {"rank": rank, "probability": chance}
                yield replace(each, meta=each.meta | {"fields": fields})


class _Done(NamedTuple):
    documents: int
    errors: list[InputError]
    left_out: Losses
    piece: Any  # of the output
    losses: Losses


def tag_into(
    tagger: DocumentTagger,
    inputs: files.Paths,
    reading: Reading,
    destination: Destination,
    threads: int | None,
    on_error: OnError,
) -> Losses:
    """Returns what the format could not hold. If all the input is bad, nothing is written."""
    left_out, losses = Losses(), Losses()

    def work(part: Part) -> _Done:
        errors, unread = list[InputError](), Losses()
        tagged = list(tagger(part.documents(errors, unread), 1))
        return _Done(len(tagged), errors, unread, *destination.piece_of(tagged))

    def reported(results: Iterable[_Done]) -> Iterator[_Done]:
        count = 0
        with Bar("Tagging") if destination.target else nullcontext() as bar:
            for done in results:
                for error in done.errors:
                    on_error(error)
                left_out.update(done.left_out)
                losses.update(done.losses)
                yield done
                if bar:
                    bar.update(count := count + done.documents)
        say_left_out(left_out)

    cut = parts(listing.inputs(inputs), checked_reading(reading), left_out)
    with closing(spread(work, cut, threads)) as working:
        results, failed = reported(working), False
        for first in results:
            if first.documents:
                results = chain([first], results)
                break
            failed |= bool(first.errors)
        else:
            if failed:  # an empty result must not replace a good file
                return losses
        pieces = (done.piece for done in results)
        losses.update(destination.join(pieces, partial(spread, cores=threads)))
        return losses
