import csv
from importlib.resources import as_file, files
from pathlib import Path

import click

from seqcrf import formats
from seqcrf.base.files import replacing
from seqcrf.base.tabulation import Cell, Table
from seqcrf.features.groups import GROUPS, VECTORS
from seqcrf.text.document import Document
from seqcrf.text.gold import with_labels_only
from seqcrf.text.scores import evaluate
from seqcrf.text.span import USUAL, Span
lazy from seqcrf.embedding import Corpus
lazy from seqcrf.lexicons import read_lexicon
lazy from seqcrf.model.options import Options
lazy from seqcrf.model.sources import learn_vectors
lazy from seqcrf.model.training import train

_HELD_OUT = 5  # every fifth note
_SHOWN = 2
_TERMINOLOGY = "conditions.csv"
_NEXT_STEPS = """\
This is only a sample: {count} short invented notes, model-labelled. Its scores say nothing about
real text. To train on a real corpus of 593 PubMed abstracts:

    seqcrf fetch ncbi-disease -o ncbi
    seqcrf train ncbi/NCBItrainset_corpus.txt --merge-labels Disease -o disease.seqcrf
    seqcrf evaluate disease.seqcrf ncbi/NCBItestset_corpus.txt
    echo "A family with cystic fibrosis (CF)." | seqcrf tag disease.seqcrf"""


@click.command("demo")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Keep the model, the notes and the predictions in this folder.",
)
def command(output: Path | None) -> None:
    """Train on a bundled sample of clinical notes, then tag, code and score the rest."""

    if output:
        output.mkdir(parents=True, exist_ok=True)
    with as_file(files("seqcrf.data") / "notes.jsonl") as sample:
        notes = formats.read(sample)
    with as_file(files("seqcrf.data") / _TERMINOLOGY) as sample:
        conditions, table = read_lexicon(sample), sample.read_bytes()
    held_out = notes[::_HELD_OUT]
    training = [note for number, note in enumerate(notes) if number % _HELD_OUT]

    click.echo(f"Learning vectors, clusters and a CRF from {len(training)} notes.", err=True)
    with Corpus.from_texts([note.text for note in training]) as text:
        vectors = learn_vectors(text, Options(threads=1))
    features = [name for name, group in GROUPS.items() if group.needs in ("", VECTORS)]
    model = train(
        training, vectors=vectors, features=features, terminologies={"problem": conditions}
    )
    tagged = list(model.tag_many(held_out, assertion=True))

    click.echo(f"\n{_SHOWN} of the {len(held_out)} notes that it has not seen:\n")
    formats.write(list(map(with_labels_only, tagged[:_SHOWN])), None, "highlight")
    click.echo(f"\nExact-span scores on all {len(held_out)}:\n\n{evaluate(held_out, tagged)}\n")
    if output:
        model.save(output / "demo.seqcrf")
        for name, documents in {"train": training, "test": held_out, "tagged": tagged}.items():
            formats.write(documents, output / f"{name}.jsonl")
        (output / _TERMINOLOGY).write_bytes(table)
        _write_as_table(notes, output / "notes.csv")
        click.echo(f"The model, demo.seqcrf, the notes and {_TERMINOLOGY} are in {output}.\n")
    click.echo(_NEXT_STEPS.format(count=len(notes)))
    click.echo(f"\n{_problems(tagged[:_SHOWN])}")


def _problems(notes: list[Document]) -> Table:
    rows: list[list[Cell]] = [
        [note.id, span.text, span.identifier, span.name, _status(span)]
        for note in notes
        for span in note.spans
        if span.label == "problem"
    ]
    title = "The problems in the notes above, coded by a small sample of ICD-10-CM"
    return Table(title, ("note", "mention", "code", "concept", "status"), rows)


def _status(span: Span) -> str:
    given = span.attributes or {}
    unusual = [name for name, usual in USUAL.items() if given.get(name, usual) != usual]
    return ", ".join(name if given[name] == "yes" else given[name] for name in unusual) or "present"


def _write_as_table(notes: list[Document], path: Path) -> None:
    """As a hospital's export, for docs/cohort.md. Each note is another patient's."""
    with replacing(path) as stream:
        rows = ([note.id, f"P{at:02}", note.text] for at, note in enumerate(notes, 1))
        csv.writer(stream, lineterminator="\n").writerows(
            [["note_id", "patient_id", "text"], *rows]
        )
