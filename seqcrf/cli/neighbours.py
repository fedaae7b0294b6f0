import click

lazy from seqcrf.base.tabulation import harmless
lazy from seqcrf.embedding import read_vectors


@click.command()
@click.argument("vectors")
@click.argument("words", nargs=-1, required=True)
@click.option("-n", default=10, show_default=True, help="Neighbours for each word.")
def command(vectors: str, words: tuple[str, ...], n: int) -> None:
    """List the words nearest to each of WORDS.

    VECTORS is a word2vec file. Each row has the word, a neighbour and their cosine.
    """

    known = read_vectors(vectors)
    for word in words:
        for neighbour, cosine in known.neighbours(word, n):
            click.echo(f"{word}\t{harmless(neighbour)}\t{cosine:.3f}")
