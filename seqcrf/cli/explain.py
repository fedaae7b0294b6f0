import os

import click

from seqcrf.base.files import STANDARD_STREAM, check_writable, open_text
from seqcrf.base.tabulation import as_text
from seqcrf.cli.options import encoding_option
from seqcrf.cli.reporting import assertion_options, html_option, json_option, show, top_option
lazy from seqcrf.model.loading import load
lazy from seqcrf.reports.explanation.explainer import MOST_CHARACTERS, explain


@click.command("explain")
@click.argument("model_path", metavar="MODEL")
@click.argument("words", nargs=-1, required=True, metavar="TEXT")
@click.option("--tokens", is_flag=True, help="Explain every token, in place of each mention.")
@top_option("Features to show for each; the rest are summed. JSON has them all.")
@assertion_options
@json_option
@html_option
@encoding_option
def command(
    model_path: str,
    words: tuple[str, ...],
    tokens: bool,
    top: int,
    assertion: bool,
    cues: str | None,
    as_json: bool,
    html: str | None,
    encoding: str | None,
) -> None:
    """Show why each label was chosen: by kind of evidence, and then feature by feature.

    TEXT is the text itself, or - for standard input.
    """

    if html:
        check_writable(html, inputs=[model_path, cues])
    model, text = load(model_path), " ".join(words)
    if text == STANDARD_STREAM:
        with open_text(text, encoding) as stream:
            text = stream.read(MOST_CHARACTERS + 1)
    elif os.path.isfile(text):
        click.echo("Explaining this name as text. For the file, use: - < FILE", err=True)
    found = explain(model, text, assertion, cues)
    show(found, as_json, html, as_text(found.tables(top, tokens)), top=top)
