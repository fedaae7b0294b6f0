"""seqcrf pretrain"""

import time
from pathlib import Path
from typing import Any

import click

from seqcrf.base.files import check_writable, expand
from seqcrf.base.settings import MIN_DOCUMENTS
from seqcrf.cli.options import reading_options, threads_option
from seqcrf.formats import Reading
from seqcrf.language_model.settings import STRIDE, Settings
lazy from seqcrf.model.pretraining import pretrain


@click.command("pretrain")
@click.argument("text", nargs=-1, required=True, metavar="TEXT...")
@click.option("-o", "--output", required=True, metavar="FILE", help="The file to write.")
@click.option(
    "--units",
    default=Settings.units,
    show_default=True,
    metavar="N",
    help=f"The size of the state in each direction, a multiple of {STRIDE}. More are slower, in "
    "tagging too.",
)
@click.option(
    "--epochs",
    default=Settings.epochs,
    show_default=True,
    metavar="X",
    help="The language model's passes over the text, or the share of it to read.",
)
@click.option(
    "--min-documents",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Keep no word seen in fewer documents.  [default: {MIN_DOCUMENTS}]",
)
@click.option("--seed", default=0, metavar="N", help="With one thread, a seed repeats exactly.")
@threads_option
@reading_options
def command(text: tuple[str, ...], output: str, reading: Reading, **options: Any) -> None:
    """Learn vectors and a language model from unlabelled text, for train --pretrained.

    TEXT is as for embed: millions of words like those that you will tag. If a run is interrupted,
    the same command goes on from FILE.checkpoint.
    """
    started, checkpoint = time.perf_counter(), Path(f"{output}.checkpoint")
    check_writable(output, inputs=expand(text))

    try:
        learnt = pretrain(text, checkpoint=checkpoint, **vars(reading), **options)
    except KeyboardInterrupt:
        if checkpoint.exists():
            click.echo(f"The same command will go on from {checkpoint}.", err=True)
        raise
    learnt.save(output)
    checkpoint.unlink(missing_ok=True)
    tokens, losses = learnt.history["tokens"], learnt.history["losses"]
    click.echo(
        f"Read {tokens:,} tokens, and kept vectors for {len(learnt.spaces[0]):,} words.\n"
        f"The language model's held-out loss is {losses[-1]:.3f} nats a token.\n"
        f"Saved {output} after {time.perf_counter() - started:.1f} s.",
        err=True,
    )
