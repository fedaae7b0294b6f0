import click

from seqcrf.base.files import check_writable, expand
from seqcrf.cli.options import reading_options
from seqcrf.cli.reporting import html_option, json_option, show, top_option
from seqcrf.formats import Reading
lazy from seqcrf.reports.inspection import inspect


@click.command("inspect")
@click.argument("path")
@top_option("Features or mentions to show for each label, or neighbours for each word.")
@click.option("--word", "words", multiple=True, help="A word whose neighbours to show, in vectors.")
@click.option("--strings", is_flag=True, help="List every string that a model's file holds.")
@click.option("--lexicon", is_flag=True, help="Read PATH as a lexicon, even a plain list.")
@json_option
@html_option
@reading_options
def command(
    path: str,
    top: int,
    words: tuple[str, ...],
    strings: bool,
    lexicon: bool,
    as_json: bool,
    html: str | None,
    reading: Reading,
) -> None:
    """Describe a model, a corpus, a lexicon or a vector file.

    A model: its settings, inputs, loss, strongest features and transitions. A corpus: its counts
    and problems. A lexicon: how it was read. Vectors: their size, and some neighbours.
    """

    if html:
        check_writable(html, inputs=expand(path))
    show(
        inspect(path, top, words, strings=strings, lexicon=lexicon, **vars(reading)), as_json, html
    )
