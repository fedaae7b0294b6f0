"""The options of every verb that trains, made from the fields of `model.options.Options`."""

import os
from collections.abc import Callable, Iterable
from dataclasses import Field, fields
from typing import Any

import click

from seqcrf.base.files import check_writable, expand
from seqcrf.cli.options import reading_options
from seqcrf.evaluation.file_kinds import is_model_file
from seqcrf.model.options import Options


def named_files(_: Any, __: Any, given: tuple[str, ...]) -> list[tuple[str | None, str]]:
    """Each [NAME=]FILE as (name, file). A file's own name may hold an equals sign."""
    parts = [(each, *each.partition("=")) for each in given]
    return [
        (name, os.path.expanduser(path)) if equals and not os.path.exists(whole) else (None, whole)
        for whole, name, equals, path in parts
    ]


def _option(field: Field[Any]) -> Callable[..., Any]:
    facts = field.metadata
    return click.option(
        facts.get("flag", f"--{field.name.replace('_', '-')}"),
        field.name,
        type=click.IntRange(facts["least"]) if "least" in facts else facts.get("type"),
        default=field.default,
        multiple=facts.get("several", False),
        callback=named_files if facts["metavar"] == "[NAME=]FILE" else None,
        metavar=facts["metavar"],
        help=facts["help"],
    )


def check_output(output: str, others: Iterable[str | None], options: dict[str, Any]) -> None:
    """Refuse an output that is an input: one that these options name, or one of `others`."""
    named = [*others, *options["text"], *options["vectors"], options["pos"], options["vocabulary"]]
    named += [options["pretrained"], *(path for _, path in options["lexicons"])]
    if os.path.isfile(output) and not is_model_file(output):  # an old model is no part of a corpus
        named += expand([path for path in named if path and os.path.isdir(path)])
    check_writable(output, inputs=named)


def training_options(function: Callable[..., None]) -> Callable[..., None]:
    function = reading_options(function)
    for field in reversed(fields(Options)):
        if field.metadata:
            function = _option(field)(function)
    return function
