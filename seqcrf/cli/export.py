import click

from seqcrf.base.files import check_writable, expand
from seqcrf.cli.options import reading_options
from seqcrf.formats import Reading
lazy from seqcrf.model.export import export
lazy from seqcrf.model.loading import load


@click.command("export")
@click.argument("model_path", metavar="MODEL")
@click.argument("corpus", nargs=-1, required=True, metavar="CORPUS...")
@click.option("-o", "--output", required=True, metavar="FILE", help="The data file to write.")
@reading_options
def command(model_path: str, corpus: tuple[str, ...], output: str, reading: Reading) -> None:
    """Write a labelled corpus, with MODEL's features, as CRFsuite's data.

    Export the training and the test corpus with the same model, and CRFsuite can train and be
    scored on the very attributes that seqcrf uses. The file spells out the corpus's text.
    """
    check_writable(output, inputs=[model_path, *expand(corpus)])

    tokens, attributes = export(load(model_path), corpus, output, reading)
    click.echo(f"Wrote {tokens:,} tokens with {attributes:,} attributes to {output}.", err=True)
