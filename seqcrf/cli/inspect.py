import click

from seqcrf.base.files import check_writable, expand
from seqcrf.cli.options import reading_options
from seqcrf.cli.reporting import html_option, json_option, show, top_option
from seqcrf.formats import Reading


@click.command("inspect")
@click.argument("path")
@top_option("Features or mentions to show for each label, or neighbours for each word.")
@click.option("--word", "words", multiple=True, help="A word whose neighbours to show, in vectors.")
@click.option("--strings", is_flag=True, help="List every string that a model's file holds.")
@json_option
@html_option
@reading_options
def command(
    path: str,
    top: int,
    words: tuple[str, ...],
    strings: bool,
    as_json: bool,
    html: str | None,
    reading: Reading,
) -> None:
    """Describe a model, a corpus or a vector file.

    A model: its settings, inputs, loss, strongest features and transitions. A corpus: its counts
    and problems. Vectors: their size, and some neighbours.
    """
    from seqcrf.reports.inspection import inspect

    if html:
        check_writable(html, inputs=expand(path))
    show(inspect(path, top, words, strings=strings, **vars(reading)), as_json, html)
