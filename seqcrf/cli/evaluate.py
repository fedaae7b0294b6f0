import json
import zipfile

import click

from seqcrf import formats
from seqcrf.cli.options import from_option, threads_option
from seqcrf.errors import InputError
from seqcrf.evaluation.scores import evaluate
from seqcrf.progress import counted
from seqcrf.text.document import Document, merged


@click.command("evaluate")
@click.argument("model_path", metavar="MODEL")
@click.argument("gold_paths", nargs=-1, metavar="GOLD...")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
@click.option("--merge-labels", metavar="NAME", help="Score as if every mention had this label.")
@from_option
@threads_option
def command(
    model_path: str,
    gold_paths: tuple[str, ...],
    as_json: bool,
    merge_labels: str | None,
    source_format: str | None,
    threads: int | None,
) -> None:
    """Score a model against a labelled corpus, by exact spans.

    A file of predictions may stand in place of MODEL. With no GOLD, it is a CoNLL file whose last
    two columns are the gold and the predicted tags.
    """
    gold, predicted = _both_sides(model_path, gold_paths, source_format, threads)
    if not any(document.spans for document in gold):
        raise InputError("the gold corpus has no mentions to score against; give a labelled one")
    scores = evaluate(
        *([merged(each, merge_labels) for each in side] for side in (gold, predicted))
    )
    click.echo(json.dumps(scores.to_dict(), indent=2) if as_json else scores)


def _both_sides(
    path: str, gold_paths: tuple[str, ...], source_format: str | None, threads: int | None
) -> tuple[list[Document], list[Document]]:
    if not (path.lower().endswith(".seqcrf") or zipfile.is_zipfile(path)):
        if not gold_paths:
            return formats.read_gold_and_predicted(path)
        return formats.read(gold_paths, source_format), formats.read(path)
    if not gold_paths:
        raise click.UsageError("Name a labelled corpus, GOLD, to score the model against.")
    from seqcrf.model.saving import load

    model = load(path)
    gold = [merged(each, model.merge_labels) for each in formats.read(gold_paths, source_format)]
    return gold, list(counted("Tagging", model.tag_many(gold, threads), len(gold)))
