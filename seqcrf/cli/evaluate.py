from pathlib import Path
from typing import Any

import click

from seqcrf import formats
from seqcrf.base.errors import InputError
from seqcrf.base.files import check_writable, expand
from seqcrf.base.progress import counted
from seqcrf.base.tabulation import shown
from seqcrf.cli.options import reading_options, threads_option
from seqcrf.cli.reporting import assertion_options, html_option, json_option, show
from seqcrf.evaluation.file_kinds import is_model_file
from seqcrf.formats import Reading
from seqcrf.text.document import Document, merged
from seqcrf.text.gold import announce, tidied, with_labels_only
from seqcrf.text.scores import evaluate
from seqcrf.text.span import USUAL
lazy from seqcrf.base.checksums import file_checksum
lazy from seqcrf.concepts.linking.identifiers import with_main_identifiers
lazy from seqcrf.evaluation.report import errors_table, report
lazy from seqcrf.model.loading import load

_USES = {"corpus": "trained on", "dev": "tuned on"}  # by an input's role in a model's history


@click.command("evaluate")
@click.argument("model_path", metavar="MODEL")
@click.argument("gold_paths", nargs=-1, metavar="GOLD...")
@click.option(
    "--full",
    is_flag=True,
    help="Add intervals, overlap and per-token scores, confusion, calibration and kinds of error.",
)
@click.option(
    "--training",
    multiple=True,
    metavar="CORPUS",
    help="What the model was trained on, to score seen and unseen mentions apart.",
)
@click.option(
    "--errors", type=click.IntRange(min=1), metavar="N", help="List the N commonest errors."
)
@assertion_options
@click.option(
    "--keep-spans", is_flag=True, help="Give the model the gold spans, to score only the rest."
)
@json_option
@html_option
@click.option("--merge-labels", metavar="NAME", help="Score as if every mention had this label.")
@reading_options
@threads_option
def command(
    model_path: str,
    gold_paths: tuple[str, ...],
    full: bool,
    training: tuple[str, ...],
    errors: int | None,
    assertion: bool,
    cues: str | None,
    keep_spans: bool,
    as_json: bool,
    html: str | None,
    merge_labels: str | None,
    reading: Reading,
    threads: int | None,
) -> None:
    """Score a model against a labelled corpus, by exact spans.

    A file of predictions may stand in place of MODEL. With no GOLD, it is a CoNLL file whose last
    two columns are the gold and the predicted tags. --training, --errors and --html imply --full.
    """
    if html:
        check_writable(html, inputs=[model_path, cues, *expand([*gold_paths, *training])])
    if (assertion or cues or keep_spans) and not is_model_file(model_path):
        raise click.UsageError(
            "--assertion, --cues and --keep-spans need a model, not a file of predictions."
        )
    tagging = {"assertion": assertion, "cues": cues, "keep_spans": keep_spans}
    gold, predicted = _both_sides(model_path, gold_paths, reading, threads, tagging)
    gold, predicted = ([merged(each, merge_labels) for each in side] for side in (gold, predicted))
    announce(gold)
    _check_labels(gold, predicted)
    _check_attributes(gold, predicted)
    if not (full or training or errors or html):
        return show(evaluate(gold, predicted), as_json, None)

    found = report(gold, predicted, formats.read(training, **vars(reading)) if training else None)
    listed = f"\n\n{errors_table(found.errors, errors)}" if errors else ""
    show(found, as_json, html, f"{found}{listed}")


def _both_sides(
    path: str,
    gold_paths: tuple[str, ...],
    reading: Reading,
    threads: int | None,
    tagging: dict[str, Any],
) -> tuple[list[Document], list[Document]]:
    if not is_model_file(path):
        if not gold_paths:
            return _both_columns(path, reading.encoding)
        return formats.read(gold_paths, **vars(reading)), formats.read(path)
    if not gold_paths:
        raise click.UsageError("Name a labelled corpus, GOLD, to score the model against.")

    model = load(path)
    gold = [
        merged(each, model.merge_labels, model.labels)
        for each in formats.read(gold_paths, **vars(reading))
    ]
    roles = {each["sha256"]: each["role"] for each in model.history.get("inputs", ())}
    for file in filter(Path.is_file, expand(gold_paths)):
        if use := _USES.get(roles.get(file_checksum(file), "")):
            name = shown(file.name)
            click.echo(f"The model was {use} {name}, so new text will score lower.", err=True)
    gold = with_main_identifiers(gold, [each.lexicon for each in model.terminologies])
    given = map(with_labels_only, gold)  # else a kept span would keep its gold identifier too
    return gold, list(counted("Tagging", model.tag_many(given, threads, **tagging), len(gold)))


def _both_columns(path: str, encoding: str | None) -> tuple[list[Document], list[Document]]:
    expand(path)  # a missing file needs no advice on columns
    try:
        return formats.read_gold_and_predicted(path, encoding)
    except InputError as error:
        raise InputError(
            f"{error}\nA file by itself is read as CoNLL, with gold and predicted tags. To score a "
            "model, name it first: seqcrf evaluate MODEL GOLD"
        ) from None


def _check_attributes(gold: list[Document], predicted: list[Document]) -> None:
    names = {name.lower() for each in gold for s in each.spans for name in s.attributes or ()}
    if names & USUAL.keys() and not any(s.attributes for each in predicted for s in each.spans):
        click.echo(
            "Only the gold side has attributes. To score the rules, add --assertion", err=True
        )


def _check_labels(gold: list[Document], predicted: list[Document]) -> None:
    both = tidied(gold + predicted)
    sides = both[: len(gold)], both[len(gold) :]
    wanted, found = ({s.label for each in side for s in each.spans} for side in sides)
    if not wanted:
        raise InputError("the gold corpus has no mentions to score against; give a labelled one")
    if found and wanted.isdisjoint(found):
        click.echo(
            f"No gold label, such as {min(wanted)!r}, is among those predicted, such as "
            f"{min(found)!r}. To score the offsets alone, add --merge-labels Entity",
            err=True,
        )
