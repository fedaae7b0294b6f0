import sys
from contextlib import nullcontext
from typing import Any

import click

from seqcrf.base.files import STANDARD_STREAM, check_writable, expand, replacing
from seqcrf.cli.options import encoding_option, threads_option
lazy from seqcrf import metrics
lazy from seqcrf.estimator import crfsuite_text, storage
lazy from seqcrf.estimator.interface import CRF

_CRFSUITE_NAMES = {
    "feature.minfreq": "min_freq",
    "feature.possible_states": "all_possible_states",
    "feature.possible_transitions": "all_possible_transitions",
    "type": "pa_type",
}
_TRUTHS = {"true": True, "false": False}
_NOT_FOR_TRAINING = ("model_filename", "keep_tempfiles", "trainer_cls", "warm_start")


def _parameters(_: Any, __: Any, given: tuple[str, ...]) -> dict[str, Any]:
    parameters: dict[str, Any] = {}
    for each in given:
        name, equals, value = map(str.strip, each.partition("="))
        name = _CRFSUITE_NAMES.get(name, name).replace(".", "_")
        if not equals or name in _NOT_FOR_TRAINING:
            raise click.BadParameter(f"{each!r} sets no training parameter; write it as c2=0.1")
        try:
            parameters[name] = float(value)
        except ValueError:
            parameters[name] = _TRUTHS.get(value.lower(), value)
    return parameters


@click.group("crfsuite")
def command() -> None:
    """Train on and tag data in CRFsuite's text format."""


@command.command("learn")
@click.argument("data", nargs=-1, required=True, metavar="DATA...")
@click.option("-m", "-o", "--model", required=True, metavar="MODEL", help="The file to write.")
@click.option("-a", "--algorithm", metavar="NAME", help="lbfgs (the default), l2sgd, ap, pa, arow.")
@click.option(
    "-p",
    "--set",
    "parameters",
    multiple=True,
    callback=_parameters,
    metavar="NAME=VALUE",
    help="A parameter, by its name in CRFsuite or in seqcrf.CRF.",
)
@threads_option
@encoding_option
def learn(
    data: tuple[str, ...],
    model: str,
    algorithm: str | None,
    parameters: dict[str, Any],
    threads: int | None,
    encoding: str | None,
) -> None:
    """Train a CRF, and save it in seqcrf's format."""
    check_writable(model, inputs=expand(data))

    crf = CRF(algorithm, model_filename=model, threads=threads).set_params(**parameters)
    log = crf.fit(crfsuite_text.read(data, encoding)).training_log_
    assert log is not None
    loss = f", loss {log.iterations[-1]['loss']:.6f}" if log.iterations else ""
    click.echo(
        f"{log.featgen_num_features:,} weights{loss}; after {len(log.iterations)} iterations, "
        f"{log.stop_reason}.\nSaved {model}.",
        err=True,
    )


@command.command("tag")
@click.argument("data", nargs=-1, metavar="[DATA]...")
@click.option("-m", "--model", required=True, metavar="MODEL", help="seqcrf's, or CRFsuite's.")
@click.option("-o", "--output", metavar="FILE", help="Where to write.  [default: standard output]")
@click.option("-r", "--reference", is_flag=True, help="Put the data's own label first.")
@click.option("-i", "--marginal", is_flag=True, help="Add each label's probability.")
@click.option("-t", "--test", is_flag=True, help="Write scores against the data's labels instead.")
@encoding_option
def tag(
    data: tuple[str, ...],
    model: str,
    output: str | None,
    reference: bool,
    marginal: bool,
    test: bool,
    encoding: str | None,
) -> None:
    """Write each token's label on a line, with a blank line after each sequence."""
    paths = expand(data or STANDARD_STREAM)
    if output:
        check_writable(output, inputs=[model, *paths])

    weights, gold, predicted = storage.load(model), [], []
    with replacing(output) if output else nullcontext(sys.stdout) as stream:
        for items, given in crfsuite_text.read(paths, encoding):
            scored = weights.score_one(items)
            chances = weights.marginals(scored.copy()) if marginal else []
            labels = weights.best_path(scored)
            if test:
                gold.append(given)
                predicted.append(labels)
                continue
            for t, label in enumerate(labels):
                before = f"{given[t] or ''}\t" if reference else ""
                after = f":{chances[t][label]:.6f}" if marginal else ""
                stream.write(f"{before}{label}{after}\n")
            stream.write("\n")
        if test:
            stream.write(
                metrics.flat_classification_report(gold, predicted, digits=4, zero_division=0)
            )
