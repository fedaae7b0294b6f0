"""The options of every verb that trains. Their names are the arguments of `seqcrf.train`."""

import os
from collections.abc import Callable, Iterable
from typing import Any

import click

from seqcrf.base.files import check_writable, expand
from seqcrf.base.settings import TAGGER_PENALTY, TAGGER_STOPPING
from seqcrf.cli.options import reading_options, threads_option
from seqcrf.evaluation.file_kinds import is_model_file


def _named(_: Any, __: Any, given: tuple[str, ...]) -> list[tuple[str | None, str]]:
    """Each [NAME=]FILE as (name, file). A file's own name may hold an equals sign."""
    parts = [(each, *each.partition("=")) for each in given]
    return [
        (name, os.path.expanduser(path)) if equals and not os.path.exists(whole) else (None, whole)
        for whole, name, equals, path in parts
    ]


_OPTIONS: list[Callable[..., Any]] = [
    click.option(
        "--text", multiple=True, metavar="PATH", help="Unlabelled text to learn word clusters from."
    ),
    click.option("--vectors", multiple=True, metavar="FILE", help="Word vectors, as word2vec's."),
    click.option(
        "--lexicon",
        "lexicons",
        multiple=True,
        callback=_named,
        metavar="[NAME=]FILE",
        help="A list of terms, OBO, MEDIC, UMLS or SNOMED CT.",
    ),
    click.option("--pos", metavar="MODEL", help="A seqcrf model that tags parts of speech."),
    click.option("--merge-labels", metavar="NAME", help="Give every mention this one label."),
    click.option(
        "--c1", type=float, metavar="X", help=f"L1 penalty.  [default: {TAGGER_PENALTY.c1:g}]"
    ),
    click.option(
        "--c2", type=float, metavar="X", help=f"L2 penalty.  [default: {TAGGER_PENALTY.c2:g}]"
    ),
    click.option(
        "--max-iterations",
        type=click.IntRange(min=1),
        metavar="N",
        help=f"Of L-BFGS.  [default: {TAGGER_STOPPING.max_iterations}]",
    ),
    click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", show_default=True),
    threads_option,
    reading_options,
]


def check_output(output: str, others: Iterable[str | None], options: dict[str, Any]) -> None:
    """Refuse an output that is an input: one that these options name, or one of `others`."""
    named = [*others, *options["text"], *options["vectors"], options["pos"]]
    named += [path for _, path in options["lexicons"]]
    if os.path.isfile(output) and not is_model_file(output):  # an old model is no part of a corpus
        named += expand([path for path in named if path and os.path.isdir(path)])
    check_writable(output, inputs=named)


def training_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function
