"""Options that several verbs share."""

import click

from seqcrf.formats import READABLE, WRITABLE

from_option = click.option(
    "--from",
    "source_format",
    type=click.Choice(READABLE, case_sensitive=False),
    metavar="FORMAT",
    help=f"The input's format: {', '.join(READABLE)}.  [default: from its name and first lines]",
)
to_option = click.option(
    "--to",
    "target_format",
    type=click.Choice(WRITABLE, case_sensitive=False),
    metavar="FORMAT",
    help=f"The output's format: {', '.join(WRITABLE)}.",
)
threads_option = click.option(
    "--threads",
    type=click.IntRange(min=1),
    metavar="N",
    help="Threads to use.  [default: the cores that this process may use]",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler."
)
