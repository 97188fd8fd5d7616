"""`genejury aggregate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from genejury.cli.common import Force, check_outputs, file_or_inside
from genejury.cli.console import say, show_table

_SHOWN = 20


def _layout(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="Lists that are tables")


def aggregate(
    lists: Annotated[
        list[Path],
        typer.Argument(
            metavar="LISTS...",
            help="A file for each list, best gene first; or one file with a column for each.",
            show_default=False,
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="CSV file for all genes, or a folder."),
    ] = None,
    method: Annotated[
        str,
        typer.Option(metavar="NAME", help="min, median, mean, geomean, stuart, rra or svm_rank."),
    ] = "rra",
    n_genes: Annotated[
        int | None,
        typer.Option(metavar="N", help="Genes measured, if the lists are only their tops."),
    ] = None,
    full: Annotated[
        bool,
        typer.Option("--full", help="A gene that a list lacks was not measured, not ranked last."),
    ] = False,
    gene_column: Annotated[str | None, _layout("Column of gene names.", metavar="COLUMN")] = None,
    by: Annotated[str | None, _layout("Column to rank by, lowest first.", metavar="COLUMN")] = None,
    descending: Annotated[bool, _layout("Rank by --by, highest first.", "--descending")] = False,
    as_listed: Annotated[bool, _layout("Take the rows in their order.", "--as-listed")] = False,
    force: Force = False,
) -> None:
    """Merge ranked gene lists from other tools or studies, with RRA's p-values."""
    from genejury.io.lists.ranked import ListRequest, read_ranked_lists
    from genejury.io.output.folder import write_whole
    from genejury.io.output.text import csv_text
    from genejury.workflows.aggregate import merge_lists

    output = file_or_inside(output, "consensus.csv")
    check_outputs([output], lists, force)
    ranks, notes = read_ranked_lists(lists, ListRequest(gene_column, by, descending, as_listed))
    merged = merge_lists(ranks, method.lower(), n_genes, full)
    if output is not None:
        write_whole(output, csv_text(merged.table), force)
    say(f"{len(ranks)} lists of {len(merged.table):,} genes in all, merged by {method}.", "bold")
    show_table(merged.table.iloc[:_SHOWN, :6])
    for note in [*notes, *merged.notes]:
        say(f"Note: {note}")
    say("RRA's p-values assume independent lists. Lists made from the same samples are not.")
    say(f"Wrote {output}." if output else "Add -o FILE to write the whole table.")
