"""The command line. Each verb is a module of this package, imported only when it is needed."""

import atexit
import gc
import io
import os
import sys
from difflib import get_close_matches
from importlib import import_module
from typing import Any

import click
from click.shell_completion import CompletionItem

from seqcrf.base import progress
from seqcrf.base.errors import InputError
from seqcrf.base.version import VERSION

VERBS = (
    *("demo", "fetch", "train", "tag", "evaluate", "convert", "split", "select"),
    *("embed", "pretrain", "neighbours", "clusters", "explain", "inspect", "compare", "audit"),
    *("export", "crfsuite"),
)
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


class _Name(click.types.StringParamType):
    """Text that the shell completes as a file's name, which click otherwise stops it doing."""

    def shell_complete(self, ctx: Any, param: Any, incomplete: str) -> list[CompletionItem]:
        return [CompletionItem(incomplete, type="file")]


def _completing_files(command: click.Command) -> click.Command:
    for parameter in command.params:
        if parameter.type is click.STRING:
            parameter.type = _Name()
    for each in getattr(command, "commands", {}).values():
        _completing_files(each)
    return command


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in VERBS:
            return _completing_files(import_module(f"{__name__}.{cmd_name}").command)
        if not ctx.resilient_parsing and (near := get_close_matches(cmd_name.lower(), VERBS, 1)):
            ctx.fail(f"No such command {cmd_name!r}. Did you mean {near[0]!r}?")
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each verb's whole first sentence, which click would cut short."""
        commands = {verb: self.get_command(ctx, verb) for verb in self.list_commands(ctx)}
        with formatter.section("Commands"):
            formatter.write_dl([(v, c.get_short_help_str(200)) for v, c in commands.items() if c])

    def main(self, *args: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows would be cp1252
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        return super().main(*args, **options)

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


@click.group(
    cls=_Verbs,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Start with 'seqcrf demo'. For a command's options: seqcrf COMMAND --help",
)
@click.version_option(VERSION, prog_name="seqcrf")
def main() -> None:
    """Train an entity tagger on a labelled corpus, and find entities in raw text."""


def run() -> None:
    """`main`, in a process of its own."""
    # Looking for cycles among Numba's objects, as they load and again at exit, takes a fifth of a
    # short run. And BLAS, which no hot loop uses, would start threads that compete with ours.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    main()
