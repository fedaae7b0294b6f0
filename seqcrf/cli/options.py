"""Options that several verbs share."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from seqcrf.formats import READABLE, WRITABLE, Reading

encoding_option = click.option(
    "--encoding", metavar="NAME", help="Of the input's text, as cp1252 or utf-16.  [default: utf-8]"
)
_READING_OPTIONS = [
    click.option(
        "--from",
        "format",
        type=click.Choice(READABLE, case_sensitive=False),
        metavar="FORMAT",
        help=f"The input's format: {', '.join(READABLE)}.  "
        "[default: from its name and first lines]",
    ),
    encoding_option,
    click.option("--text-column", metavar="NAME", help="The column, or JSON key, with the text."),
    click.option("--id-column", metavar="NAME", help="The one with each document's id."),
]


def reading_options(verb: Callable[..., None]) -> Callable[..., None]:
    """The options of every verb that reads documents. The verb gets them as one, `reading`."""

    @wraps(verb)
    def with_reading(**options: Any) -> None:
        reading = Reading(*(options.pop(each.name) for each in fields(Reading)))
        verb(reading=reading, **options)

    for option in reversed(_READING_OPTIONS):
        option(with_reading)
    return with_reading


to_option = click.option(
    "--to",
    "target_format",
    type=click.Choice(WRITABLE, case_sensitive=False),
    metavar="FORMAT",
    help=f"The output's format: {', '.join(WRITABLE)}.",
)
output_option = click.option(
    "-o", "--output", metavar="PATH", help="Where to write.  [default: standard output]"
)
by_option = click.option(
    "--by",
    metavar="COLUMN",
    help="The column, or JSON key, that names each document's patient or other group.  "
    "[default: any named like patient_id, subject_id or mrn]",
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
