"""What the verbs that report share: a table or JSON on standard output, and perhaps a page."""

import json
from typing import Any

import click

from seqcrf.base.tabulation import TOP
from seqcrf.formats import Losses
lazy from seqcrf import pages

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
html_option = click.option("--html", metavar="FILE", help="Also write a self-contained page.")


def top_option(meaning: str) -> Any:
    return click.option(
        "--top",
        default=TOP,
        type=click.IntRange(min=1),
        metavar="N",
        show_default=True,
        help=meaning,
    )


def assertion_options(verb: Any) -> Any:
    meaning = "Give the mentions attributes by rules, as `tag --assertion` does."
    verb = click.option("--cues", metavar="FILE", help="The same, by this file's cues.")(verb)
    return click.option("--assertion", is_flag=True, help=meaning)(verb)


def say_lost(losses: Losses) -> None:
    if losses:
        click.echo(f"Not kept in this format: {losses}.", err=True)


def show(
    result: Any, as_json: bool, html: str | None, text: str | None = None, **page: int
) -> None:
    """The page comes first, so that a closed pipe does not cost it."""
    if html:
        pages.save(result, html, **page)
    shown = json.dumps(result.to_dict(), indent=2) if as_json else text or str(result)
    click.echo(shown.encode(errors="backslashreplace").decode())
