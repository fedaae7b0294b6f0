import os
import sys
from importlib.resources import files

import click

from seqcrf.base.errors import InputError
from seqcrf.base.files import STANDARD_STREAM, check_writable
from seqcrf.cli.options import (
    output_option,
    reading_options,
    scheduler_option,
    threads_option,
    to_option,
)
from seqcrf.cli.reporting import say_lost
from seqcrf.formats import Reading
from seqcrf.formats.dispatch.table import FORMATS
from seqcrf.formats.dispatch.writing import Destination
lazy from seqcrf.model.bulk import tag_files
lazy from seqcrf.model.loading import load
lazy from seqcrf.model.streaming import DocumentTagger, tag_into
lazy from seqcrf.model.tagging import Tagging


def _show_cues(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo((files("seqcrf.data") / "cues.txt").read_bytes(), nl=False)
        context.exit()


@click.command("tag")
@click.argument("model_path", metavar="MODEL")
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@reading_options
@to_option
@output_option
@click.option(
    "--n-best",
    type=click.IntRange(min=1),
    metavar="N",
    help="Write each document N times: its most probable taggings, with rank and probability.",
)
@click.option(
    "--assertion",
    is_flag=True,
    help="Say of each mention whether it is negated, uncertain, historical, hypothetical or "
    "someone else's, and name its section.",
)
@click.option("--cues", metavar="FILE", help="The same, by this file's cues.")
@click.option(
    "--show-cues",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_cues,
    help="Print the built-in cues, and exit.",
)
@click.option(
    "--keep-spans", is_flag=True, help="Find no mentions: link and assert the input's own."
)
@click.option(
    "--min-confidence",
    type=click.FloatRange(0, 1),
    metavar="X",
    help="Give every mention with this confidence or more, in place of the best tagging: high for "
    "precision, or low for recall. They may overlap.",
)
@threads_option
@scheduler_option
def command(
    model_path: str,
    inputs: tuple[str, ...],
    reading: Reading,
    target_format: str | None,
    output: str | None,
    n_best: int | None,
    assertion: bool,
    cues: str | None,
    keep_spans: bool,
    min_confidence: float | None,
    threads: int | None,
    scheduler: str | None,
) -> None:
    """Find entities in files, folders or standard input.

    Writes JSON Lines in a pipe, and highlighted text on a terminal. If PATH is a folder, or ends in
    a slash, each input gets its own output there, and a second run skips those that are finished.
    A document that cannot be read is reported and skipped, and the exit status is then 1.
    """
    if len(inputs) == 1 and " " in inputs[0] and not os.path.exists(inputs[0]):
        remedy = "check the name, or pipe text in: echo TEXT | seqcrf tag MODEL"
        raise InputError(f"no such file or folder; {remedy}", inputs[0])

    if keep_spans and n_best:
        raise click.UsageError("Spans that are kept have no alternatives: leave out --n-best.")
    if n_best and min_confidence is not None:
        raise click.UsageError("Give --n-best or --min-confidence, not both.")
    tagging = Tagging.of(assertion, cues, keep_spans, min_confidence)
    errors, names = _Errors(), inputs or [STANDARD_STREAM]
    is_folder = output and (output.endswith(("/", os.sep)) or os.path.isdir(output))
    if output and is_folder and (scheduler or not FORMATS[target_format or "jsonl"].files):
        tally = tag_files(
            model_path,
            names,
            output,
            **vars(reading),
            to=target_format or "jsonl",
            n_best=n_best,
            threads=threads,
            scheduler=scheduler,
            on_error=errors.report,
            **vars(tagging),
        )
        counts = f"{tally.tagged:,} tagged, {tally.skipped:,} already done, {tally.failed:,} failed"
        click.echo(f"Files: {counts}.", err=True)
        losses = tally.losses
    elif scheduler is not None:
        raise InputError("--scheduler writes an output for each input; add -o FOLDER/")
    else:
        if output and not is_folder:
            check_writable(output, inputs=[model_path, cues])
        model = load(model_path)
        if not inputs and sys.stdin.isatty():
            click.echo("Type or paste text, then press Ctrl-D.", err=True)
        if not output and sys.stdout.isatty():
            target_format = target_format or "highlight"
        tagger = DocumentTagger(model, tagging, n_best)
        destination = Destination(output, target_format, names, model.labels)
        losses = tag_into(tagger, names, reading, destination, threads, errors.report)
    say_lost(losses)
    if errors.failures:
        sys.exit(1)


class _Errors:
    """Reports each bad document and goes on."""

    def __init__(self) -> None:
        self.failures = 0

    def report(self, error: InputError) -> None:
        self.failures += 1
        click.echo(f"Error: {error}", err=True)
