import hashlib
import os
import shutil
from itertools import chain
from pathlib import Path
from typing import Any

import click

from seqcrf.base.errors import InputError
from seqcrf.cli.options import scheduler_option
from seqcrf.cli.reporting import html_option, json_option, show
from seqcrf.cli.training_options import check_output, training_options
from seqcrf.evaluation.folds import FOLDS
from seqcrf.formats import Reading
lazy from seqcrf.evaluation.compare import compare


def _by_name(_: Any, __: Any, given: tuple[str, ...]) -> dict[str, list[str]]:
    named: dict[str, list[str]] = {}
    for each in given:
        name, _, path = each.partition("=")
        if not name or not path:
            raise click.BadParameter(f"{each!r} needs a name and a path, as in pubmed=text/")
        named.setdefault(name, []).append(os.path.expanduser(path))
    return named


def _scratch(*arguments: Any) -> Path | None:
    """A private folder that the same command, run again from here, will find."""
    name = hashlib.sha256(ascii((os.getcwd(), arguments)).encode()).hexdigest()[:16]
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(home, "seqcrf", f"compare-{name}")
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError:
        click.echo(f"Cannot write in {home}, so this run cannot resume; see --cache.", err=True)
        return None
    return folder


@click.command("compare")
@click.argument("corpus", nargs=-1, required=True, metavar="CORPUS...")
@click.option(
    "--features",
    multiple=True,
    metavar="GROUPS",
    help="A set of features, as for train, or 'default'. Repeat it; the first is the baseline.",
)
@click.option(
    "--embedding",
    "embeddings",
    multiple=True,
    callback=_by_name,
    metavar="NAME=PATH",
    help="Unlabelled text, a vector file, or @corpus for CORPUS's own text. Each set of features "
    "that uses vectors runs with each NAME.",
)
@click.option("--test", metavar="CORPUS", help="Score on this, in place of cross-validation.")
@click.option(
    "--folds", type=click.IntRange(min=2), metavar="N", help=f"By document.  [default: {FOLDS}]"
)
@click.option("--no-t-test", is_flag=True, help="Skip the 5x2 test's ten fits of each system.")
@click.option(
    "--cache",
    metavar="DIR",
    help="Keep vectors and finished fits here.  [default: in ~/.cache/seqcrf, until the run ends]",
)
@scheduler_option
@json_option
@html_option
@training_options
def command(
    corpus: tuple[str, ...],
    no_t_test: bool,
    cache: str | None,
    as_json: bool,
    html: str | None,
    reading: Reading,
    **options: Any,
) -> None:
    """Compare sets of features, or embeddings, with tests of significance.

    If a run is interrupted, the same command goes on from the last fit that finished.
    """
    if html:
        embedded = chain.from_iterable(options["embeddings"].values())
        check_output(html, [*corpus, options["test"], *embedded], options)

    decisive = {**options, "threads": None, "scheduler": None}
    scratch = None if cache else _scratch(corpus, reading, sorted(decisive.items()))
    try:
        found = compare(
            corpus, t_test=not no_t_test, cache=cache or scratch, **vars(reading), **options
        )
    except InputError:
        if scratch and not any(scratch.iterdir()):
            scratch.rmdir()
        raise
    show(found, as_json, html)
    if len(found.results) == 1:
        click.echo("To compare, give several sets: --features word --features default", err=True)
    if scratch:
        shutil.rmtree(scratch, ignore_errors=True)
