"""The `genejury` command: its subcommands, and how it ends on an error."""

import sys

import typer

from genejury.cli.aggregate import aggregate
from genejury.cli.compare import compare
from genejury.cli.discover import demo, discover
from genejury.cli.inspect import inspect
from genejury.cli.predict import predict
from genejury.cli.rank import rank
from genejury.cli.reproduce import reproduce
from genejury.errors import InputError

app = typer.Typer(
    help="Small, stable gene signatures with an honest estimate of how well they predict.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def _options() -> None:
    pass


app.command()(demo)
app.command()(inspect)
app.command()(discover)
app.command()(predict)
app.command()(rank)
app.command()(compare)
app.command()(aggregate)
app.command()(reproduce)


def main() -> None:
    try:
        app(prog_name="genejury")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
