import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

import click

from seqcrf import formats
from seqcrf.cli.options import from_option, threads_option, to_option
from seqcrf.errors import InputError
from seqcrf.files import STANDARD_STREAM, check_writable
from seqcrf.progress import counted
from seqcrf.text.document import Document

if TYPE_CHECKING:
    from seqcrf.model.tagger import Model


@click.command("tag")
@click.argument("model_path", metavar="MODEL")
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@from_option
@to_option
@click.option("-o", "--output", metavar="PATH", help="Where to write.  [default: standard output]")
@click.option(
    "--n-best",
    type=click.IntRange(min=1),
    metavar="N",
    help="Write each document N times: its most probable taggings, with rank and probability.",
)
@threads_option
def command(
    model_path: str,
    inputs: tuple[str, ...],
    source_format: str | None,
    target_format: str | None,
    output: str | None,
    n_best: int | None,
    threads: int | None,
) -> None:
    """Find entities in files, folders or standard input.

    Writes JSON Lines in a pipe, and highlighted text on a terminal. A document that cannot be read
    is reported and skipped, and the exit status is then 1.
    """
    from seqcrf.model.saving import load

    if output and not os.path.isdir(output):
        check_writable(output, inputs=[model_path, *inputs])
    model = load(model_path)
    if not inputs and sys.stdin.isatty():
        click.echo("Type or paste text, then press Ctrl-D.", err=True)
    if not output and sys.stdout.isatty():
        target_format = target_format or "highlight"
    reading = _Reading()
    documents = reading.documents(inputs or [STANDARD_STREAM], source_format)
    tagged = _ranked(model, documents, n_best) if n_best else model.tag_many(documents, threads)
    losses = formats.write(counted("Tagging", tagged) if output else tagged, output, target_format)
    if losses:
        click.echo(f"Not kept in this format: {losses}.", err=True)
    if reading.failures:
        sys.exit(1)


class _Reading:
    """Reports each bad document and goes on."""

    def __init__(self) -> None:
        self.failures = 0

    def documents(self, inputs: Sequence[str], format: str | None) -> Iterator[Document]:
        stream = formats.stream(inputs, format, on_error=self._report)
        first = list(islice(stream, 1))
        if self.failures and not first:  # an empty result must not replace a good file
            sys.exit(1)
        return chain(first, stream)

    def _report(self, error: InputError) -> None:
        self.failures += 1
        click.echo(f"Error: {error}", err=True)


def _ranked(model: "Model", documents: Iterable[Document], n: int) -> Iterator[Document]:
    for document in documents:
        for rank, (tagged, chance) in enumerate(model.n_best(document, n), 1):
            fields = tagged.meta.get("fields", {}) | {"rank": rank, "probability": chance}
            yield replace(tagged, meta=tagged.meta | {"fields": fields})
