"""The `inspect` command."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from genejury.cli.console import say
from genejury.cli.inputs import Inputs, Matrix, with_inputs

if TYPE_CHECKING:
    from genejury.discovery.inspection import Inspection


@with_inputs
def inspect(
    matrix: Matrix,
    inputs: Inputs,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
) -> None:
    """Show what is understood of a file, before anything is fitted."""
    from genejury.discovery import inspection

    found = inspection.inspect(inputs.read(matrix))
    if as_json:
        typer.echo(json.dumps(found.to_dict(), indent=2))
    else:
        _show(found)


def _counted(counts: dict[str, int], most: int) -> str:
    shown = ", ".join(f"{name} {count:,}" for name, count in list(counts.items())[:most])
    return shown + (f" and {len(counts) - most:,} more" if len(counts) > most else "")


def _show(found: "Inspection") -> None:
    share = found.n_missing / (found.n_samples * found.n_features)
    empty = f"; {found.n_empty_features:,} genes have no value" if found.n_empty_features else ""
    facts = {
        "Format": f"{found.format}, genes in {found.genes_in}",
        "Shape": f"{found.n_samples:,} samples x {found.n_features:,} genes",
        "Classes": _counted(found.classes, 20) or "none yet: give --label or --label-pattern",
        "Groups": found.n_groups,
        "Batches": _counted(found.batches, 20),
        "Values": found.kind if found.kind_declared else f"look like {found.kind}",
        "Missing": f"{found.n_missing:,} ({share:.1%}){empty}",
    }
    for name, fact in facts.items():
        if fact:
            say(f"{name:<9}{fact}")
    if found.levels:
        say("\nColumns that could serve", style="bold")
    for name, levels in found.levels.items():
        roles = [f"--{role}" for role, columns in found.candidates.items() if name in columns]
        say(f"  {name} ({', '.join(roles)}): {_counted(levels, 4)}")
    if found.notes:
        say("\nNotes", style="bold")
    for note in found.notes:
        say(f"  {note}")
