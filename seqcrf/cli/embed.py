from collections.abc import Callable
from typing import Any

import click

from seqcrf.base.files import check_writable, expand
from seqcrf.base.settings import FEW_DOCUMENTS, MIN_DOCUMENTS
from seqcrf.cli.options import reading_options, threads_option
from seqcrf.formats import Reading
from seqcrf.skipgram import Settings
lazy from seqcrf.embedding import embed
lazy from seqcrf.text.tokeniser import Tokeniser


def _setting(name: str, meaning: str) -> Callable[..., Any]:
    default = getattr(Settings, name.replace("-", "_"))
    flag = f"--{name}/--no-{name}" if isinstance(default, bool) else f"--{name}"
    return click.option(flag, default=default, show_default=True, help=meaning)


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="VECTORS",
    help="The word2vec file to write: binary if it ends in .bin, else text.",
)
@_setting("dim", "Numbers in a vector.")
@_setting("window", "The most words on each side that count as context.")
@_setting("epochs", "Passes over the text.")
@_setting("min-count", "Rarer words get no vector.")
@_setting("sample", "Thin words with a larger share of the text; 0 keeps all.")
@_setting("rate", "The first learning rate.")
@_setting("seed", "With one thread, a seed repeats exactly.")
@_setting("grouped", "Take one step for a window's words together; word2vec does not.")
@_setting("shuffled", "Take the text's batches in a random order; word2vec does not.")
@click.option(
    "--min-documents",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"Words in fewer documents get no vector.  [default: {MIN_DOCUMENTS} if TEXT is "
    f"{FEW_DOCUMENTS} or more files or records, else 1]",
)
@click.option("--tokenised", is_flag=True, help="Split only at white space, and change no word.")
@threads_option
@reading_options
def command(
    text: tuple[str, ...],
    output: str,
    min_documents: int | None,
    tokenised: bool,
    threads: int | None,
    reading: Reading,
    **chosen: Any,
) -> None:
    """Learn word vectors from unlabelled text.

    TEXT is plain text files, gzipped or not, or folders of them. Give a sentence, a paragraph or
    a document to a line: no context reaches across lines. A corpus file, such as .jsonl or .xml,
    gives its documents' text.
    """
    settings = Settings(**chosen)
    check_writable(output, inputs=expand(text))

    vectors = embed(
        text,
        settings,
        threads,
        None if tokenised else Tokeniser(),
        min_documents=min_documents,
        **vars(reading),
    )
    vectors.save(output)
    click.echo(f"Wrote {len(vectors):,} vectors of {settings.dim} dimensions to {output}")
    click.echo("Loss by epoch: " + " ".join(f"{loss:.4f}" for loss in vectors.losses or ()))
