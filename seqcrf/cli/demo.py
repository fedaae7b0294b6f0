from importlib.resources import as_file, files
from pathlib import Path

import click

from seqcrf import formats
from seqcrf.features.groups import GROUPS, VECTORS
from seqcrf.text.scores import evaluate

_HELD_OUT = 5  # every fifth note
_SHOWN = 2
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
    """Train on a bundled sample of clinical notes, then tag and score the rest."""
    from seqcrf.embedding import Corpus
    from seqcrf.model.options import Options
    from seqcrf.model.sources import learn_vectors
    from seqcrf.model.training import train

    if output:
        output.mkdir(parents=True, exist_ok=True)
    with as_file(files("seqcrf.data") / "notes.jsonl") as sample:
        notes = formats.read(sample)
    held_out = notes[::_HELD_OUT]
    training = [note for number, note in enumerate(notes) if number % _HELD_OUT]

    click.echo(f"Learning vectors, clusters and a CRF from {len(training)} notes.", err=True)
    with Corpus.from_texts([note.text for note in training]) as text:
        vectors = learn_vectors(text, Options(threads=1))
    features = [name for name, group in GROUPS.items() if group.needs in ("", VECTORS)]
    model = train(training, vectors=vectors, features=features)
    tagged = list(model.tag_many(held_out))

    click.echo(f"\n{_SHOWN} of the {len(held_out)} notes that it has not seen:\n")
    formats.write(tagged[:_SHOWN], None, "highlight")
    click.echo(f"\nExact-span scores on all {len(held_out)}:\n\n{evaluate(held_out, tagged)}\n")
    if output:
        model.save(output / "demo.seqcrf")
        for name, documents in {"train": training, "test": held_out, "tagged": tagged}.items():
            formats.write(documents, output / f"{name}.jsonl")
        click.echo(f"The model, demo.seqcrf, and the notes are in {output}.\n")
    click.echo(_NEXT_STEPS.format(count=len(notes)))
