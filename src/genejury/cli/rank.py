"""`genejury rank`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from genejury.cli.common import Force, Jobs, Seed, check_outputs, file_or_inside
from genejury.cli.console import print_csv, progress_bar, say, show_table
from genejury.cli.inputs import Inputs, Matrix, with_inputs
from genejury.io.output.folder import write_whole
from genejury.rankers.names import DEFAULT_JURY, RANKERS

_GENES_SHOWN = 20


@with_inputs
def rank(
    matrix: Matrix,
    inputs: Inputs,
    ranker: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            help=f"One, or several to merge: {', '.join(RANKERS)}.",
            show_default="; ".join(
                f"{kind}: {', '.join(jury)}" for kind, jury in DEFAULT_JURY.items()
            ),
        ),
    ] = None,
    aggregator: Annotated[
        str, typer.Option(metavar="NAME", help="How to merge rankings.")
    ] = "geomean",
    resamples: Annotated[
        int, typer.Option(metavar="N", help="Rank this many bootstrap samples.")
    ] = 0,
    prepare: Annotated[
        bool | None,
        typer.Option(
            "--prepare/--no-prepare",
            help="Normalise and transform first, as discover does.",
            show_default="for counts",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="CSV file, or a folder for ranking.csv.",
            show_default="standard output",
        ),
    ] = None,
    force: Force = False,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Rank all genes on all samples. For an estimate of prediction, use discover."""
    output = file_or_inside(output, "ranking.csv")
    check_outputs([output], [matrix, inputs.samples, inputs.annotation], force)
    with progress_bar("Ranking"):
        from genejury.io.output.text import csv_text
        from genejury.workflows.rank import ranking_table

        cohort = inputs.read(matrix, n_jobs=jobs)
        table, notes = ranking_table(cohort, ranker, aggregator, resamples, prepare, seed, jobs)
    for note in (*cohort.notes, *notes):
        say(note, stderr=True)
    if output is None and not sys.stdout.isatty():
        print_csv(csv_text(table))
        return
    if output is not None:
        write_whole(output, csv_text(table), force)
    show_table(table.head(_GENES_SHOWN).loc[:, ~table.columns.str.endswith("_score")])
    where = "Add -o FILE to save" if output is None else f"{output} holds"
    say(f"\n{where} the ranking of all {len(table):,} genes.")
