"""Read a matrix, with what is known of its samples, into a Cohort."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from genejury.arrays import Flags, Floats
from genejury.errors import InputError, check_choice, check_type, counted, listed, option
from genejury.io.annotation import annotate, best_name_first
from genejury.io.cohort import Cohort
from genejury.io.layout.clinical import set_aside_coded_labels
from genejury.io.layout.follow_up import set_aside_copies, set_aside_follow_up
from genejury.io.lists.plain import read_names
from genejury.io.load import load
from genejury.io.matrix import Matrix
from genejury.io.names import distinct, find_name, repeated, turned_into_dates
from genejury.io.probes import collapse_probes
from genejury.io.request import Request
from genejury.io.samples import design, roster
from genejury.io.samples.design import Role
from genejury.io.samples.events import EventValues
from genejury.io.samples.join import join, join_in_order
from genejury.io.samples.labels import ClassChoice, take_classes
from genejury.io.samples.outcomes import Order, OutcomeOptions, take_continuous, take_survival
from genejury.io.samples.pseudobulk import sum_cells
from genejury.io.samples.sheet import SheetSource, read_sheets, stacked
from genejury.io.samples.suggestions import survival_notes
from genejury.io.samples.tcga import drop_normal_tissue
from genejury.io.stored import make_dense
from genejury.io.tables.cells import NO_TEXT, Spelling
from genejury.io.tables.source import existing
from genejury.io.tables.text_frames import typed
from genejury.io.text_tables import read_text_tables
from genejury.io.vocabulary import DAYS_IN
from genejury.parallel.threads import thread_limit

Names: TypeAlias = str | Path | Iterable[str]

FIRST_GENE = "The first gene is"


def read(
    path: str | Path | pd.DataFrame | Any,
    *,
    samples: SheetSource | Sequence[SheetSource] | None = None,
    label: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    time: str | None = None,
    event: str | None = None,
    event_value: EventValues | None = None,
    time_unit: str | None = None,
    outcome: str | None = None,
    order: Order | None = None,
    classes: ClassChoice | None = None,
    label_pattern: str | None = None,
    group_pattern: str | None = None,
    batch_pattern: str | None = None,
    sample_column: str | None = None,
    id_column: str | None = None,
    exclude_samples: Names | None = None,
    where: roster.Where | None = None,
    pseudobulk: str | Sequence[str] | None = None,
    genes_in: str | None = None,
    data_columns: Names | None = None,
    include_columns: Names | None = None,
    exclude_columns: Names | None = None,
    layer: str | None = None,
    decimal: str | None = None,
    missing: Names | None = None,
    annotation: str | Path | None = None,
    collapse: bool = False,
    known_genes: Iterable[str] | None = None,
    keep_unlabelled: bool = False,
    n_jobs: int | None = None,
) -> Cohort:
    """Read a matrix of any supported format, either way round.

    Whatever was matched, renamed or left out is listed in `Cohort.notes`. Where the type is
    "names", give a list, text with commas, or a file.

    Parameters
    ----------
    path : path, DataFrame or AnnData
        The matrix; or a folder with a file for each sample.
    samples : path, DataFrame or list of them, default=None
        A sheet of samples or of patients, joined by name; or a CLS file.
    label, group, batch : str, default=None
        Columns of the sheet, or columns or rows of the matrix file. "none" says that there is none,
        so that none is looked for.
    time, event : str, default=None
        For survival, in place of `label`: the columns with the follow-up time and the status.
    event_value : str, int or list, default=None
        The values of `event` that are events, where its coding (1/2) does not say.
    time_unit : {"days", "weeks", "months", "years"}, default=None
        The unit of `time`, so that cohorts in different units can be pooled.
    outcome : str, default=None
        For a measurement, in place of `label`: its column.
    order : str or list, default=None
        The grades in `outcome`, lowest first, which become 1, 2, 3: ``"I,II,III"``.
    classes : str, list or dict, default=None
        The classes to keep, merge and rename: ``"case=GC,control=BN+HE"``.
    label_pattern, group_pattern, batch_pattern : str, default=None
        Regular expressions over that column or, without one, over the sample names. The value is
        the part in brackets, or else the whole match.
    sample_column, id_column : str, default=None
        The column that names the rows of the sheet, and of the matrix, if the best guess is wrong.
    exclude_samples : names, default=None
        Samples to leave out.
    where : str, list or dict, default=None
        Keep only the samples with these values: ``"tissue=liver,lung"``.
    pseudobulk : str or list of str, default=None
        Sum the counts of the cells that share a value in these columns.
    genes_in : {"rows", "columns"}, default=None
        Where the genes are, if the file does not show it.
    data_columns, include_columns, exclude_columns : names, default=None
        The only columns that are data; columns that are data though they look like annotation; and
        the reverse. ``*`` is a wildcard, and ``FIRST:LAST`` a range.
    layer : str, default=None
        An Excel sheet, an AnnData layer or "raw", an R object or assay, or a quantity.
    decimal : {"point", "comma"}, default=None
        The decimal mark, if the numbers do not show it.
    missing : names, default=None
        Further spellings of a missing value, such as ``"<LOD"``.
    annotation : path, default=None
        A table of gene symbols or descriptions, or a GEO platform file.
    collapse : bool, default=False
        Merge probes to genes by the annotation. In each sample, a gene takes its highest probe.
    known_genes : list of str, default=None
        The genes that a model expects. They show the orientation and are never taken for
        annotation. Classes and columns that the file lacks, and a blank batch, are then allowed.
    keep_unlabelled : bool, default=False
        Keep samples with no outcome, or a label outside `classes`; their `y` (or time) is NaN.
    n_jobs : int, default=None
        The most threads to use.

    Returns
    -------
    Cohort
        The matrix as samples x genes, with its outcome, groups, batches and annotation.

    Examples
    --------
    >>> table = pd.DataFrame({"gene": ["TP53", "MYC"], "tumor_1": [5, 9], "normal_1": [7, 2]})
    >>> read(table, label_pattern="^([a-z]+)_").y.to_dict()
    {'tumor_1': 'tumor', 'normal_1': 'normal'}
    """
    asked = OutcomeOptions(label, label_pattern, classes, time, event, event_value, outcome, order)
    roles = [
        *asked.roles,
        Role.of("group", group, group_pattern),
        Role.of("batch", batch, batch_pattern),
    ]
    optional = roles if asked.kind == "classes" else roles[-2:]
    declined = frozenset(role.name for role in optional if (role.column or "").lower() == "none")
    for name in (role.name for role in roles if role.name in declined and role.pattern):
        both = f"{option(name, 'none')} and {option(name + '_pattern')}"
        raise InputError(f"{both} disagree. Give only one.")
    roles = [Role(role.name) if role.name in declined else role for role in roles]
    *of_outcome, of_group, of_batch = roles
    columns = [role.column for role in roles if role.column is not None]
    conditions = roster.conditions(where)
    check_type(pseudobulk, str | Sequence | None, f"a name for {option('pseudobulk')}")
    summed_by = pseudobulk.split(",") if isinstance(pseudobulk, str) else list(pseudobulk or ())
    texts = {"layer": layer, "id_column": id_column, "sample_column": sample_column}
    for keyword, text in [*texts.items(), *(("pseudobulk", column) for column in summed_by)]:
        check_type(text, str | None, f"a name for {option(keyword)}")
    check_type(collapse, bool, "True or False for collapse")
    decimal = decimal and check_choice(option("decimal"), decimal, ("point", "comma"))
    time_unit = time_unit and check_choice(option("time_unit"), time_unit, DAYS_IN)
    if time_unit and time is None and known_genes is None:
        raise InputError(
            f"{option('time_unit')} is the unit of {option('time')}, which is not given. Give "
            "both, or neither."
        )
    request = Request(
        Spelling(decimal, _names(missing)),
        wanted=(*columns, *summed_by, *(column for column, _ in conditions)),
        patterns=tuple(role.pattern for role in roles if role.pattern and not role.column),
        genes_in=genes_in and check_choice(option("genes_in"), genes_in, ("rows", "columns")),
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
        loaded = load(path, replace(request, sheet=stacked(named or sheets) if sheets else None))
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
        roster.name_samples(matrix, may_repeat=label_pattern is not None and not named)
    patients = join(matrix, named, request.wanted)
    for condition in conditions:
        roster.keep_where(matrix, *condition)
    drop_normal_tissue(matrix, of_outcome, [column for column, _ in conditions])
    if summed_by:
        matrix.check_faults()
        patients.append(sum_cells(matrix, summed_by, roles))
        roster.drop_named_samples(matrix, _names(exclude_samples))
    make_dense(matrix)

    matrix.set_aside(excluded_genes, "gene", f"named in {option('exclude_columns')}")
    # A label may share its name with a gene, as a mutation's status does.
    measured = [role.column for role in of_outcome if role.column and role.name != "label"]
    set_aside_follow_up(matrix, request, measured)
    _check_left(matrix, name)
    if annotation is not None:
        tables = read_text_tables(annotation)
        annotate(matrix, tables, Path(annotation).name, needed=True, keep_key=collapse)
    if loaded.other_tables:
        tables = loaded.other_tables
        annotate(matrix, tables, f"another sheet of {name}", needed=False, keep_key=collapse)
    _name_genes(matrix)
    roster.drop_empty_samples(matrix)
    _check_left(matrix, name)
    new = known_genes is not None
    if asked.kind == "classes":
        matrix.label = None if "label" in declined else matrix.label
        y = _classes(matrix, request, of_outcome[0], classes, new, keep_unlabelled)
        titles: tuple[str, ...] = () if y is None else (str(y.name),)
    else:
        y, titles = _measured(matrix, request, asked, new, keep_unlabelled)
    _check_left(matrix, name)
    groups = design.take_groups(matrix.samples, of_group, matrix.notes)
    if groups is None and "group" not in declined:
        groups = design.groups_of_patients(matrix.samples, patients, matrix.notes)
    batches = design.take_batches(matrix.samples, of_batch, matrix.notes, new_samples=new)
    others = [existing(p) for p in (*given, annotation) if isinstance(p, str | Path)]

    names = pd.Index(matrix.samples.index.tolist(), name="sample")
    genes = pd.Index(matrix.features.index.tolist(), name="gene")
    matrix.check_faults()
    values = matrix.block()
    _check_finite(values, names, genes)
    about = typed(matrix.samples, request.spelling).set_axis(names)
    if len(titles) == 1 and not new:
        matrix.notes += survival_notes(about, titles[0])
    matrix.notes.append(f"{FIRST_GENE} {genes[0]!r}, and the last is {genes[-1]!r}.")
    y, groups, batches = (
        pd.Series(part.tolist(), names, name=part.name) if isinstance(part, pd.Series) else part
        for part in (y, groups, batches)
    )
    cohort = Cohort(
        X=pd.DataFrame(values, names, genes, copy=False),
        y=y,
        samples=about,
        features=best_name_first(typed(matrix.features, request.spelling)).set_axis(genes),
        groups=groups,
        batch=batches,
        kind=matrix.kind,
        notes=matrix.notes,
        sources=loaded.sources + others,
        format=matrix.format,
        genes_in=matrix.genes_in,
        repeated_genes=matrix.repeated_genes,
        declined=declined - {"label"},
        outcome=asked.kind,
        outcome_columns=tuple(title for title in titles if title in about),
        time_unit=time_unit,
    )
    return collapse_probes(cohort, request.known_genes) if collapse else cohort


def _names(source: Names | None) -> tuple[str, ...]:
    return () if source is None else tuple(read_names(source))


def _check_left(matrix: Matrix, name: str) -> None:
    if not len(matrix.samples) or not len(matrix.features):
        raise InputError(
            f"{name} gives {counted(len(matrix.samples), 'sample')} x "
            f"{counted(len(matrix.features), 'gene')}. "
            "Check that it is a table of numbers with a header, and check the options. "
            + " ".join(matrix.notes)
        )


def _exclude_columns(matrix: Matrix, request: Request) -> Flags:
    """Drop the named samples, and return the named genes. `lay_out` does this for its tables."""
    if matrix.tabular or not request.exclude_columns:
        return np.zeros(len(matrix.features), bool)
    genes = matrix.features.index.tolist()
    chosen = request.chosen("exclude_columns", genes + list(matrix.samples.index))
    matrix.drop_samples(chosen[len(genes) :], f"named in {option('exclude_columns')}")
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
    matrix: Matrix, request: Request, role: Role, classes: ClassChoice | None, new: bool, keep: bool
) -> pd.Series | None:
    """The samples are `new` to a model. Those without a class are dropped, unless to `keep`."""
    declared = role.column is None and role.pattern is None
    role = Role("label", matrix.label) if declared else role
    own = role.column is not None and find_name([matrix.label or ""], role.column)
    missing = matrix.no_label if own else NO_TEXT
    labels = design.role_values(matrix.samples, role, matrix.notes, missing)
    if labels is None or (declared and (labels == "").all()):
        if classes is not None and not request.known_genes:
            raise InputError(
                f"{option('classes')} picks among labels, so it needs {option('label')} or "
                f"{option('label_pattern')}."
            )
        return None
    labels, y = take_classes(labels, classes, matrix.notes, new_samples=new)
    known = (y != "").to_numpy()
    if matrix.tabular:
        for labelling in [labels, y][: 1 + (classes is not None)]:
            set_aside_coded_labels(matrix, request, known, pd.factorize(labelling[known])[0])
    if keep:
        return y.where(known)
    unlabelled = (labels == "").to_numpy()
    matrix.drop_samples(unlabelled, "with no label")
    others = listed(labels[~known & ~unlabelled].unique())
    matrix.drop_samples(~known[~unlabelled], f"of classes not in {option('classes')} ({others})")
    return y[known]


def _measured(
    matrix: Matrix, request: Request, asked: OutcomeOptions, new: bool, keep: bool
) -> tuple[pd.Series | np.ndarray, tuple[str, ...]]:
    """As `_classes`, for a survival or continuous outcome; with the titles of its columns."""
    given = matrix.samples, asked, request.spelling, matrix.notes
    if asked.kind == "survival":
        y, (time, event) = take_survival(*given, new_samples=new)
        known = ~np.isnan(y["time"])
        parts = {time: y["time"], event: np.where(known, y["event"], np.nan)}
    else:
        y = take_continuous(*given, new_samples=new)
        known, parts = y.notna().to_numpy(), {str(y.name): y.to_numpy()}
    if not new:  # a model has chosen its genes already
        for title, values in parts.items():
            set_aside_copies(matrix, request, values, title)
    if not keep:
        matrix.drop_samples(~known, f"with no value for {' or '.join(map(repr, parts))}")
    return y if keep else y[known], tuple(parts)


def _check_finite(values: Floats, samples: pd.Index, genes: pd.Index) -> None:
    for sample, row in zip(samples, values, strict=True):
        if (infinite := np.isinf(row)).any():
            raise InputError(
                f"Sample {sample!r} has an infinite value for {listed(genes[infinite])}, as the "
                "log of 0 gives. Give the values before that step, or make them missing."
            )
