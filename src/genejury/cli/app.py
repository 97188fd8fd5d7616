"""The `genejury` command: its subcommands, and how it ends on an error."""

import sys

import typer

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


def main() -> None:
    try:
        app(prog_name="genejury")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
