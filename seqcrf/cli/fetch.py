import shlex

import click

lazy from seqcrf.base.fetch import CORPORA, fetch


@click.command("fetch")
@click.argument("name", metavar="CORPUS")
@click.option("-o", "--output", metavar="DIR", help="The folder to fill.  [default: CORPUS]")
def command(name: str, output: str | None) -> None:
    """Download a public corpus (ncbi-disease) and check its checksums."""

    paths = fetch(name, output)
    click.echo("\n".join(map(str, paths)))
    next_step = f"seqcrf train {shlex.quote(str(paths[0]))} -o model.seqcrf"
    click.echo(f"{CORPORA[name].credit}.\nNext: {next_step}", err=True)
