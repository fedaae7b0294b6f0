import click

from seqcrf import formats
from seqcrf.cli.options import output_option, reading_options, to_option
from seqcrf.cli.reporting import say_lost
from seqcrf.formats import Reading


@click.command("convert")
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@reading_options
@to_option
@output_option
def command(
    inputs: tuple[str, ...],
    reading: Reading,
    target_format: str | None,
    output: str | None,
) -> None:
    """Convert a corpus to another format, and say what that format could not hold.

    INPUT is a file, a folder, or - for standard input. Without --to, the output's suffix gives the
    format, else it is jsonl.
    """
    documents = formats.stream(inputs, **vars(reading))
    say_lost(formats.write(documents, output, target_format, inputs=inputs))
