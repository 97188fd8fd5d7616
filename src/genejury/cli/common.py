"""Options that several commands have, beside those for input."""

import shlex
import sys
from typing import Annotated

import typer

RUNNING = "Running"

Force = Annotated[bool, typer.Option("--force", help="Replace earlier results.")]
Seed = Annotated[int, typer.Option(help="Seed of all that is random.", rich_help_panel=RUNNING)]
Jobs = Annotated[
    int | None,
    typer.Option(help="Most threads to use.", show_default="all cores", rich_help_panel=RUNNING),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.", rich_help_panel=RUNNING),
]


def typed_command() -> str:
    """The command line, for the record of a run."""
    return shlex.join(["genejury", *sys.argv[1:]])
