import os
import sys

import click

from seqcrf import formats
from seqcrf.cli.options import from_option, threads_option, to_option
from seqcrf.errors import InputError
from seqcrf.files import STANDARD_STREAM, check_writable
from seqcrf.progress import counted


@click.command("tag")
@click.argument("model_path", metavar="MODEL")
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@from_option
@to_option
@click.option("-o", "--output", metavar="PATH", help="Where to write.  [default: standard output]")
@threads_option
def command(
    model_path: str,
    inputs: tuple[str, ...],
    source_format: str | None,
    target_format: str | None,
    output: str | None,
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
    failures = 0

    def report(error: InputError) -> None:
        nonlocal failures
        failures += 1
        click.echo(f"Error: {error}", err=True)

    if not inputs and sys.stdin.isatty():
        click.echo("Type or paste text, then press Ctrl-D.", err=True)
    if not output and sys.stdout.isatty():
        target_format = target_format or "highlight"
    documents = formats.stream(inputs or STANDARD_STREAM, source_format, on_error=report)
    tagged = model.tag_many(documents, threads)
    formats.write(counted("Tagging", tagged) if output else tagged, output, target_format)
    if failures:
        sys.exit(1)
