import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from seqcrf.base.files import expand
from seqcrf.base.settings import FEW_DOCUMENTS
from seqcrf.base.tabulation import shown, some
from seqcrf.cli.training_options import check_output, named_files, training_options
from seqcrf.features.groups import GROUPS
from seqcrf.formats import Reading
lazy from seqcrf.model.tagger import Model
lazy from seqcrf.model.training import train

_NOTICES = {
    "nested": "Mentions learnt inside or across others",
    "widened": "Mentions widened to whole tokens",
    "overlapping": "Mentions left out for overlapping others",
    "empty": "Mentions left out for covering no token",
    "joined_sentences": "Sentence breaks removed from inside mentions",
}


@click.command("train")
@click.argument("corpus", nargs=-1, metavar="[CORPUS]...")
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@click.option("--dev", metavar="CORPUS", help="Choose c1 and c2 by F1 on this corpus.")
@click.option(
    "--features",
    metavar="GROUPS",
    help=f"Groups joined by commas ({', '.join(GROUPS)}), the papers' own, as ABCDGH or "
    "O+Nm+Un, or 'all'.  [default: 'default', the best for what is given]",
)
@click.option(
    "--start",
    metavar="MODEL",
    help="Update this model with the corpus, or go on from a checkpoint.",
)
@click.option(
    "--terminology",
    "terminologies",
    multiple=True,
    callback=named_files,
    metavar="[LABEL=]FILE",
    help="Link mentions to this lexicon's concepts.  [default: each --lexicon with identifiers]",
)
@training_options
def command(corpus: tuple[str, ...], output: str, reading: Reading, **options: Any) -> None:
    """Train a tagger on a labelled corpus, and save it as one file.

    With no corpus, the model tags each term of --lexicon LABEL=FILE as LABEL. With no corpus and
    --start, that model gains such lists, or another --terminology, and is not trained again.
    """
    started = time.perf_counter()
    terminologies = [path for _, path in options["terminologies"]]
    check_output(output, [*corpus, options["dev"], *terminologies], options)
    if any(map(os.path.isdir, corpus)):  # a folder may hold its test set too
        click.echo(f"Reading {some([path.name for path in expand(corpus)])}.", err=True)

    checkpoint = Path(f"{output}.checkpoint")
    try:
        model = train(corpus or None, **vars(reading), checkpoint=checkpoint, **options)
    except KeyboardInterrupt:
        if checkpoint.exists():
            click.echo(f"To go on: seqcrf train CORPUS --start {checkpoint} -o {output}", err=True)
        raise
    model.save(output)
    checkpoint.unlink(missing_ok=True)
    if corpus:
        click.echo(_summary(model), err=True)
    for line in _terminologies(model):
        click.echo(line, err=True)
    click.echo(f"Saved {output} after {time.perf_counter() - started:.1f} s.", err=True)


def _summary(model: Model) -> str:
    history = model.history
    counts, penalty = history["corpus"], history["penalty"]
    things = "tags" if model.coding.per_token else "mentions"
    lines = [
        f"Trained on {counts['documents']:,} documents, {counts['tokens']:,} tokens and "
        f"{counts['mentions']:,} {things}.",
        f"Labels: {some(model.labels)}.",
        *(f"{notice}: {counts[name]:,}." for name, notice in _NOTICES.items() if counts[name]),
        *_kept_out(history),
        *(
            f"Dev F1 {trial['f1']:.4f} with c1 {trial['c1']:g}, c2 {trial['c2']:g}."
            for trial in history.get("dev", ())
        ),
        f"{model.size:,} weights with c1 {penalty['c1']:g}, c2 {penalty['c2']:g}; "
        f"after {len(history['losses']) - 1} iterations, {history['stopped']}.",
    ]
    return "\n".join(lines)


def _terminologies(model: Model) -> Iterator[str]:
    for each in model.terminologies:
        name, labels = shown(each.lexicon.name), some([k for k, own in each.fits.items() if own])
        if each.listed:
            codes = "with" if each.lexicon.has_identifiers else "without"
            yield f"Tags the {len(each.lexicon):,} forms in {name} as {labels}, {codes} codes."
        elif labels:
            yield f"Links {labels} to the {each.entries:,} concepts of {name}."
        else:
            yield f"No label fits the terms of {name}; to link one, add --terminology LABEL=FILE."


def _kept_out(history: dict[str, Any]) -> Iterator[str]:
    if unmarked := history.get("labels_kept"):
        yield f"The corpus marks no {some(unmarked)}, so the old model's own mentions stood in."
    if (least := history["min_documents"]) > 1:
        unit = "documents" if history["corpus"]["documents"] >= FEW_DOCUMENTS else "sentences"
        unit = "patients' notes" if "patients" in history["corpus"] else unit
        yield f"Strings in fewer than {least} {unit} were left out; see --min-documents."
