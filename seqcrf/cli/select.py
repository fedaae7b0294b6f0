from typing import Any

import click

from seqcrf import formats
from seqcrf.cli.options import by_option, output_option, reading_options, threads_option, to_option
from seqcrf.cli.reporting import say_lost
from seqcrf.formats import Reading
lazy from seqcrf.labelling.selection import select
lazy from seqcrf.model.loading import load


@click.command("select")
@click.argument("model_path", metavar="MODEL")
@click.argument("pool", nargs=-1, required=True, metavar="POOL...")
@click.option("-n", type=click.IntRange(min=1), required=True, metavar="N", help="How many.")
@click.option(
    "--labelled",
    multiple=True,
    metavar="CORPUS",
    help="Choose no copy of these documents. May be repeated.",
)
@click.option(
    "--held-out",
    multiple=True,
    metavar="CORPUS",
    help="A dev or test set: choose no copy of its documents, and none of its patients' notes. "
    "May be repeated.",
)
@by_option
@reading_options
@to_option
@output_option
@threads_option
def command(
    model_path: str,
    pool: tuple[str, ...],
    reading: Reading,
    target_format: str | None,
    output: str | None,
    **given: Any,
) -> None:
    """Choose the documents most worth labelling next, and write them with the model's mentions.

    They are those that the model is least sure of for their length, and that differ from each
    other; the best comes first. --to brat and --to label-studio suit those tools.
    """

    model = load(model_path)
    chosen = select(model, pool, **given, **vars(reading))
    inputs = [model_path, *pool, *given["labelled"], *given["held_out"]]
    losses = formats.write(chosen, output, target_format, inputs, labels=model.labels)
    mentions = sum(len(each.spans) for each in chosen)
    click.echo(f"Chose {len(chosen):,} documents, with {mentions:,} mentions to check.", err=True)
    say_lost(losses)
