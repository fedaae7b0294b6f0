from collections import Counter
from typing import Any

import click

from seqcrf.base.tabulation import harmless, some
from seqcrf.cli.options import by_option, reading_options, to_option
from seqcrf.cli.reporting import say_lost
from seqcrf.formats import Reading
from seqcrf.formats.common.patients import patient_columns
lazy from seqcrf.labelling.splitting import split

_SHARE: Any = {
    "type": click.FloatRange(0, 1),
    "default": 0.1,
    "show_default": True,
    "metavar": "SHARE",
}


@click.command("split")
@click.argument("corpus", nargs=-1, required=True, metavar="CORPUS...")
@click.option("-o", "--output", required=True, metavar="FOLDER", help="Where to write the sets.")
@by_option
@click.option("--dev", help="Of the documents, for the dev set.", **_SHARE)
@click.option("--test", help="The same for the test set.", **_SHARE)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, metavar="N")
@reading_options
@to_option
def command(
    corpus: tuple[str, ...], output: str, reading: Reading, target_format: str | None, **given: Any
) -> None:
    """Split a corpus into training, dev and test sets that share no patient and no copy of a text.

    Writes train.jsonl, dev.jsonl and test.jsonl, or their like in the format of --to.
    """

    sets = split(corpus, **given, **vars(reading))
    losses = sets.write(output, target_format or "jsonl")
    documents = [document for each in sets for document in each]
    columns = [given["by"]] if given["by"] else patient_columns(documents)
    together = "".join(f", and those with one {harmless(name)}" for name in columns)
    lines = [f"Kept together: documents that are copies or near copies{together}."]
    lines += [] if columns else ["No column names a patient; if one does, give it as --by."]
    labels = {span.label for each in documents for span in each.spans}
    for name, own in sets._asdict().items():
        counts = Counter(span.label for each in own for span in each.spans)
        absent = f"; none of {some(sorted(labels - counts.keys()))}" * (len(counts) < len(labels))
        if own:
            lines.append(f"{name}: {len(own):,} documents, {counts.total():,} mentions{absent}.")
    click.echo("\n".join(lines), err=True)
    say_lost(losses)
