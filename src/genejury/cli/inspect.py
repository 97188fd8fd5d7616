"""The `inspect` command."""

import json
from typing import Annotated

import typer

from genejury.cli.console import say
from genejury.cli.inputs import Inputs, Matrix, with_inputs


@with_inputs
def inspect(
    matrix: Matrix,
    inputs: Inputs,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Show what is understood of a file, before anything is fitted."""
    from genejury.workflows import inspect as inspection

    found = inspection.inspect(inputs.read(matrix))
    if as_json:
        typer.echo(json.dumps(found.to_dict(), indent=2))
        return
    for title, lines in found.sections().items():
        if title:
            say(f"\n{title}", style="bold")
        for line in lines:
            say(line)
