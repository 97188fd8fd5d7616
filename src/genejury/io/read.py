"""Read a matrix, with what is known of its samples, into a Cohort."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from genejury.arrays import Flags, Floats
from genejury.errors import InputError, check_choice, counted, listed
from genejury.io.annotation import annotate, best_name_first
from genejury.io.cohort import Cohort
from genejury.io.formats.attributes import GAPS
from genejury.io.layout.label_copies import set_aside_copies
from genejury.io.lists.plain import read_names
from genejury.io.matrix import Matrix
from genejury.io.names import distinct, find_name, repeated, turned_into_dates
from genejury.io.request import Request
from genejury.io.samples import roster
from genejury.io.samples.design import groups_of_patients, take_batches, take_groups
from genejury.io.samples.join import join, join_in_order
from genejury.io.samples.labels import Classes, compiled, role_values, take_classes
from genejury.io.samples.pseudobulk import sum_cells
from genejury.io.samples.sheet import SheetSource, read_sheets, stacked
from genejury.io.sources import load_source
from genejury.io.stored import make_dense
from genejury.io.tables.cells import NO_TEXT, Spelling
from genejury.io.tables.source import existing
from genejury.io.tables.text_frames import typed
from genejury.io.text_tables import read_text_tables
from genejury.parallel.threads import thread_limit

Names: TypeAlias = str | Path | Iterable[str]
Roles: TypeAlias = dict[str, tuple[str | None, re.Pattern[str] | None]]


def read(
    path: str | Path | pd.DataFrame | Any,
    *,
    samples: SheetSource | Sequence[SheetSource] | None = None,
    label: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    classes: Classes | None = None,
    label_pattern: str | None = None,
    group_pattern: str | None = None,
    batch_pattern: str | None = None,
    sample_column: str | None = None,
    exclude_samples: Names | None = None,
    where: roster.Where | None = None,
    pseudobulk: str | Sequence[str] | None = None,
    genes_in: str | None = None,
    id_column: str | None = None,
    data_columns: Names | None = None,
    include_columns: Names | None = None,
    exclude_columns: Names | None = None,
    layer: str | None = None,
    decimal: str | None = None,
    missing: Names | None = None,
    annotation: str | Path | None = None,
    known_genes: Iterable[str] | None = None,
    keep_unlabelled: bool = False,
    n_jobs: int | None = None,
) -> Cohort:
    """Read a matrix of any supported format, either way round.

    Whatever was matched, renamed or left out is told in `Cohort.notes`. Arguments that take names
    take a list, text with commas, or a file.

    Parameters
    ----------
    path : a file, a folder with a file for each sample, a data frame or an AnnData.
    samples : a sheet of samples or of patients, joined by name through its `sample_column`
        (default: the column that matches best); a CLS file; or a list of such.
    label, group, batch : columns of the sheet, or columns or rows of the matrix file. A `group` or
        `batch` of "none" says that there is none, so that none is looked for.
    label_pattern, group_pattern, batch_pattern : regular expressions over that column or, without
        one, over the sample names. The value is the part in brackets, or else the whole match.
    classes : the classes to keep, merge and rename: ``"case=GC,control=BN+HE"``, or a dict.
    exclude_samples : samples to leave out.
    where : keep only the samples with these values: ``"tissue=liver,lung"``, a list of such
        conditions, or a dict.
    pseudobulk : sum the counts of the cells that share a value in this column, or these columns.
    genes_in : "rows" or "columns", where the file does not show it.
    id_column : the column that names the matrix's rows.
    data_columns, include_columns, exclude_columns : the only columns that are data; columns that
        are data though they look like annotation; and the reverse. ``*`` is a wildcard, and
        ``FIRST:LAST`` a range.
    layer : an Excel sheet, an AnnData layer or "raw", an R object or assay, or a quantity.
    decimal : "point" or "comma", where the numbers do not show it.
    missing : further spellings of a missing value, such as ``"<LOD"``.
    annotation : a table of gene symbols or descriptions, or a GEO platform file.
    known_genes : the genes that a model expects. They show the orientation, and are never taken
        for annotation; `classes` and columns that the file lacks, and a blank batch, are then no
        error.
    keep_unlabelled : keep samples with no label, or one outside `classes`; their `y` is missing.
    n_jobs : the most threads to use.
    """
    roles: Roles = {
        "label": (label, compiled(label_pattern, "label")),
        "group": (group, compiled(group_pattern, "group")),
        "batch": (batch, compiled(batch_pattern, "batch")),
    }
    said = {"group": group, "batch": batch}
    declined = frozenset(role for role, name in said.items() if name and name.lower() == "none")
    for role in declined:
        if roles[role][1]:
            raise InputError(f"--{role} none and --{role}-pattern disagree. Give only one.")
        roles[role] = None, None
    design = {role: column for role, (column, _) in roles.items() if column is not None}
    conditions = roster.conditions(where)
    summed_by = pseudobulk.split(",") if isinstance(pseudobulk, str) else list(pseudobulk or ())
    request = Request(
        Spelling(
            decimal and check_choice("--decimal", decimal, ("point", "comma")), _names(missing)
        ),
        wanted=(*design.values(), *summed_by, *(column for column, _ in conditions)),
        patterns=tuple(pattern for column, pattern in roles.values() if pattern and not column),
        genes_in=genes_in and check_choice("--genes-in", genes_in, ("rows", "columns")),
        id_column=id_column,
        data_columns=_names(data_columns),
        include_columns=_names(include_columns),
        exclude_columns=_names(exclude_columns),
        layer=layer,
        known_genes=frozenset(() if known_genes is None else map(str, known_genes)),
    )
    given = [] if samples is None else samples if isinstance(samples, list | tuple) else [samples]
    sheets = read_sheets(given, request.wanted, sample_column)
    named = [sheet for sheet in sheets if not sheet.by_position]
    # Counting the cores takes longer than reading a small file, which needs no threads.
    with nullcontext() if n_jobs is None else thread_limit(n_jobs):
        loaded = load_source(path, request, stacked(named or sheets) if sheets else None)
    if not sheets and loaded.sheet:
        named = [loaded.sheet]
    matrix = loaded.matrix
    name = Path(path).name if isinstance(path, str | os.PathLike) else f"The {matrix.format}"
    excluded_genes = _exclude_columns(matrix, request)
    _check_left(matrix, name)

    # The samples are settled first, so that only those in use are fetched from a sparse array.
    for sheet in sheets:
        if sheet.by_position:
            join_in_order(matrix, sheet)
    if not summed_by:  # cells may share a barcode, and it is their sums that have names
        roster.drop_named_samples(matrix, _names(exclude_samples))
        roster.name_samples(matrix, may_repeat=roles["label"][1] is not None and not named)
    patients = join(matrix, named, request.wanted)
    for condition in conditions:
        roster.keep_where(matrix, *condition)
    if summed_by:
        matrix.check_faults()
        patients.append(sum_cells(matrix, summed_by, design))
        roster.drop_named_samples(matrix, _names(exclude_samples))
    make_dense(matrix)

    matrix.set_aside(excluded_genes, "gene", "named in --exclude-columns")
    _check_left(matrix, name)
    if annotation is not None:
        annotate(matrix, read_text_tables(annotation), Path(annotation).name, needed=True)
    if loaded.other_tables:
        annotate(matrix, loaded.other_tables, f"another sheet of {name}", needed=False)
    _name_genes(matrix)
    roster.drop_empty_samples(matrix)
    _check_left(matrix, name)
    new = known_genes is not None
    y = _classes(matrix, request, roles["label"], classes, new, keep_unlabelled)
    _check_left(matrix, name)
    groups = take_groups(matrix.samples, *roles["group"], matrix.notes)
    if groups is None and "group" not in declined:
        groups = groups_of_patients(matrix.samples, patients, matrix.notes)
    batches = take_batches(matrix.samples, *roles["batch"], matrix.notes, new_samples=new)
    others = [existing(p) for p in (*given, annotation) if isinstance(p, str | Path)]
    return _cohort(matrix, request, [y, groups, batches], loaded.sources + others, declined)


def _names(source: Names | None) -> tuple[str, ...]:
    return () if source is None else tuple(read_names(source))


def _check_left(matrix: Matrix, name: str) -> None:
    if not len(matrix.samples) or not len(matrix.features):
        raise InputError(
            f"{name} gives {counted(len(matrix.samples), 'sample')} x "
            f"{counted(len(matrix.features), 'gene')}. "
            + "".join(
                f"{note} " for note in matrix.notes if note.startswith(("Left", "Genes", "Took"))
            )
            + "Check that it is a table of numbers with a header, and check the options."
        )


def _exclude_columns(matrix: Matrix, request: Request) -> Flags:
    """Drop the named samples, and return the named genes. A general table has had this done."""
    if matrix.tabular or not request.exclude_columns:
        return np.zeros(len(matrix.features), bool)
    genes = matrix.features.index.tolist()
    chosen = request.chosen("exclude_columns", genes + list(matrix.samples.index))
    matrix.drop_samples(chosen[len(genes) :], "named in --exclude-columns")
    return chosen[: len(genes)]


def _name_genes(matrix: Matrix) -> None:
    genes = [gene or "unnamed" for gene in matrix.features.index.tolist()]
    if dates := turned_into_dates(genes):
        matrix.notes.append(
            f"Found {counted(len(dates), 'gene name')} like the dates that Excel makes of SEPT2 or "
            f"MARCH1: {listed(dates)}. Nothing was changed; restore names from the original file."
        )
    if repeats := repeated(genes):
        matrix.notes.append(
            f"Found {counted(len(repeats), 'gene name')} more than once ({listed(repeats)}). The "
            "first keeps its name, and later ones get .2, .3 and so on, in the file's order."
        )
    matrix.features.index = pd.Index(distinct(genes) if repeats else genes, dtype=object)
    matrix.repeated_genes = repeats


def _classes(
    matrix: Matrix,
    request: Request,
    source: tuple[str | None, re.Pattern[str] | None],
    classes: Classes | None,
    new_samples: bool,
    keep_unlabelled: bool,
) -> pd.Series | None:
    declared = source == (None, None)
    column, pattern = (matrix.label, None) if declared else source
    own = column is not None and find_name([matrix.label or ""], column)
    gaps = GAPS.get(matrix.format, NO_TEXT) if own else NO_TEXT
    labels = role_values(matrix.samples, "label", column, pattern, matrix.notes, gaps)
    if labels is None or (declared and (labels == "").all()):
        if classes is not None and not request.known_genes:
            raise InputError(
                "--classes picks among labels, so it needs --label or --label-pattern."
            )
        return None
    labels, y = take_classes(labels, classes, matrix.notes, new_samples=new_samples)
    known = (y != "").to_numpy()
    if matrix.tabular:
        for labelling in [labels, y][: 1 + (classes is not None)]:
            set_aside_copies(matrix, request, known, pd.factorize(labelling[known])[0])
    if keep_unlabelled:
        return y.where(known)
    unlabelled = (labels == "").to_numpy()
    matrix.drop_samples(unlabelled, "with no label")
    others = listed(labels[~known & ~unlabelled].unique())
    matrix.drop_samples(~known[~unlabelled], f"of classes not in --classes ({others})")
    return y[known]


def _cohort(
    matrix: Matrix,
    request: Request,
    design: list[pd.Series | None],
    sources: list[Path],
    declined: frozenset[str],
) -> Cohort:
    names = pd.Index(matrix.samples.index.tolist(), name="sample")
    genes = pd.Index(matrix.features.index.tolist(), name="gene")
    matrix.check_faults()
    values = matrix.block()
    _check_finite(values, names, genes)
    matrix.notes.append(f"The first gene is {genes[0]!r}, and the last is {genes[-1]!r}.")
    y, groups, batch = (
        None if part is None else pd.Series(part.tolist(), names, name=part.name) for part in design
    )
    return Cohort(
        X=pd.DataFrame(values, names, genes, copy=False),
        y=y,
        samples=typed(matrix.samples, request.spelling).set_axis(names),
        features=best_name_first(typed(matrix.features, request.spelling)).set_axis(genes),
        groups=groups,
        batch=batch,
        kind=matrix.kind,
        notes=matrix.notes,
        sources=sources,
        format=matrix.format,
        genes_in=matrix.genes_in,
        repeated_genes=matrix.repeated_genes,
        declined=declined,
    )


def _check_finite(values: Floats, samples: pd.Index, genes: pd.Index) -> None:
    for sample, row in zip(samples, values, strict=True):
        if (infinite := np.isinf(row)).any():
            raise InputError(
                f"Sample {sample!r} has an infinite value for {listed(genes[infinite])}, as the "
                "log of 0 gives. Give the values before that step, or make them missing."
            )
