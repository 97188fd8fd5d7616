"""The `genejury` command: its subcommands, and how it ends on an error."""

import io
import sys
from typing import Annotated, NoReturn

import typer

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


app.command()(demo)
app.command()(inspect)
app.command()(discover)
app.command()(predict)
app.command()(rank)
app.command()(compare)
app.command()(aggregate)
app.command()(reproduce)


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
