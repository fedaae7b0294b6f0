"""The command line. Each verb is a module of this package, imported only when it is needed."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import click

from seqcrf import progress
from seqcrf.errors import InputError
from seqcrf.version import VERSION

VERBS = (
    *("demo", "fetch", "train", "tag", "evaluate", "convert"),
    *("embed", "neighbours", "clusters", "explain", "inspect", "compare", "audit"),
    *("export", "crfsuite"),
)
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [verb for verb in VERBS if find_spec(f"{__name__}.{verb}")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in VERBS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with progress.shown():
                return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the last flush
            ctx.exit(_PIPE_CLOSED)
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None
        except KeyboardInterrupt:
            click.echo("Interrupted. No file was left half written.", err=True)
            ctx.exit(_INTERRUPTED)


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="seqcrf")
def main() -> None:
    """Train an entity tagger on a labelled corpus, and find entities in raw text."""
