"""The `genejury` command: its subcommands, and how it ends on an error."""

import io
import sys
from collections import Counter
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

from genejury import __version__
from genejury.cli.aggregate import aggregate
from genejury.cli.compare import compare
from genejury.cli.console import printable
from genejury.cli.discover import demo, discover
from genejury.cli.inspect import inspect
from genejury.cli.predict import predict
from genejury.cli.rank import rank
from genejury.cli.reproduce import reproduce
from genejury.errors import InputError, Interface

_INTERRUPTED = 130
# By an option's name, or by the word that stands for its value in the help.
_GIVEN_ONCE: dict[str | None, str] = {
    **dict.fromkeys(
        ("NAMES", "COLUMNS", "LIST", "VALUES", "TIMES"),
        "Give it once, with commas between the values.",
    ),
    **dict.fromkeys(("group", "batch"), "Give it once, with one column that combines them."),
    "SETS": "Join the files into one, and give that.",
}

app = typer.Typer(
    help="Small, stable gene signatures with an honest estimate of how well they predict.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"genejury {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    Interface.is_command = True
    context.call_on_close(lambda: setattr(Interface, "is_command", False))


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a second use of an option that seems to add up: only the last would count."""
        uses = Counter(self.make_parser(ctx).parse_args(list(args))[2])
        for own in uses:
            remedy = _GIVEN_ONCE.get(own.name) or _GIVEN_ONCE.get(own.metavar)
            if remedy and uses[own] > 1 and not own.multiple:
                raise InputError(f"{own.opts[0]} is given more than once. {remedy}")
        return super().parse_args(ctx, args)


for command in demo, inspect, discover, predict, rank, compare, aggregate, reproduce:
    app.command(cls=_Command)(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot carry a Greek letter
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="genejury")
    except InputError as error:
        _end(f"Error: {error}", 2)
    except MemoryError:
        _end(
            "Error: There is not enough memory for this job. Use fewer genes or samples, or a "
            "machine with more memory.",
            2,
        )
    except OSError as error:  # a full disk behind standard output, say
        _end(f"Error: {error}.", 2)
    except SystemExit as ending:
        if ending.code == _INTERRUPTED:  # Typer's answer to Ctrl-C
            _end("Interrupted.", _INTERRUPTED)
        raise


def _end(message: str, status: int) -> NoReturn:
    print(printable(message).replace("\n", " "), file=sys.stderr)
    sys.exit(status)
