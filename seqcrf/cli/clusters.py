import json

import click

from seqcrf import formats
from seqcrf.base.errors import InputError
from seqcrf.base.tabulation import shown
from seqcrf.cli.options import reading_options
from seqcrf.formats import Reading
lazy from seqcrf.model.loading import load
lazy from seqcrf.reports.explanation.membership import list_clusters


@click.command("clusters")
@click.argument("model_path", metavar="MODEL")
@click.argument("corpus", nargs=-1, metavar="[CORPUS]...")
@click.option(
    "--set",
    "names",
    multiple=True,
    metavar="NAME",
    help="A set of clusters, as words1/256.  [default: the largest of each kind]",
)
@click.option("--word", help="Only the clusters with a member that is, or holds, this word.")
@click.option(
    "-n", default=10, type=click.IntRange(min=1), show_default=True, help="Members to show of each."
)
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each cluster.")
@reading_options
def command(
    model_path: str,
    corpus: tuple[str, ...],
    names: tuple[str, ...],
    word: str | None,
    n: int,
    as_json: bool,
    reading: Reading,
) -> None:
    """List a model's clusters with their commonest members.

    Each row has the set, the cluster's number, its size and its members. They are the model's own
    words, or else the words, bigrams and sentences of CORPUS, which needs no labels.
    """

    documents = formats.read(corpus, **vars(reading)) if corpus else None
    clusters = list_clusters(load(model_path), documents, names)
    if word is not None:
        clusters = [each for each in clusters if each.holds(word)]
        if not clusters:
            raise InputError(f"no cluster holds {word!r}; try a single, commoner word")
    for cluster in clusters:
        size, members = len(cluster.members), cluster.members[:n]
        if as_json:
            click.echo(json.dumps({**vars(cluster), "size": size, "members": members}))
        else:
            click.echo(f"{cluster.name}\t{cluster.number}\t{size}\t{shown(' | '.join(members))}")
