"""The input options that all commands share."""

# ruff: noqa: RUF009
import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from genejury.errors import InputError

if TYPE_CHECKING:
    from genejury.io.cohort import Cohort
    from genejury.workflows.study_file import StudyCohorts

_MATRIX = (
    "A table (text, Excel, Parquet); a GEO, GCT, AnnData, R, ARFF, C4.5 or .mat file; or a folder "
    "with a file for each sample."
)
Matrix = Annotated[Path, typer.Argument(metavar="MATRIX", help=_MATRIX, show_default=False)]
Matrices = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="MATRIX...", help=f"{_MATRIX} Several are pooled as cohorts.", show_default=False
    ),
]
StudyFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="In place of MATRIX: a TOML file with each cohort and its own options."
    ),
]


def _design(metavar: str, text: str, panel: str = "Input: samples and outcome") -> Any:
    option = typer.Option(metavar=metavar, help=text, rich_help_panel=panel)
    return field(default=None, metadata={"option": option})


_LAYOUT = "Input: layout of the matrix"
_layout = functools.partial(_design, panel=_LAYOUT)


@dataclass(frozen=True)
class Inputs:
    """Each field is an option of the command line and the argument of `read` of that name."""

    samples: list[Path] | None = _design(
        "FILE", "Sheet of samples or patients, joined by name; or a CLS file. May be repeated."
    )
    label: str | None = _design(
        "COLUMN", "Column (or row) of the sheet or matrix with the classes."
    )
    classes: str | None = _design("LIST", "Keep, merge and rename classes: case=GC,control=BN+HE.")
    time: str | None = _design(
        "COLUMN", "For survival: column with the time to the event or to the last follow-up."
    )
    event: str | None = _design(
        "COLUMN", "For survival: column with the status, such as 0/1, dead/alive or 1:DECEASED."
    )
    event_value: str | None = _design(
        "VALUES", "The values of --event that are events, where its coding (1/2) does not say."
    )
    time_unit: str | None = _design(
        "UNIT", "The unit of --time (days, weeks, months or years), for cohorts that differ in it."
    )
    outcome: str | None = _design("COLUMN", "Column with a measurement to predict, such as IC50.")
    order: str | None = _design("LIST", "The grades in --outcome, lowest first: I,II,III.")
    group: str | None = _design(
        "COLUMN",
        "Column that ties samples together, such as the patient. Without it, one is looked "
        "for in the other columns, the sample names and the values; 'none' declines.",
    )
    batch: str | None = _design(
        "COLUMN", "Column with the batch, run or site. It is looked for likewise; 'none' declines."
    )
    label_pattern: str | None = _design(
        "REGEX", "Take the class from the sample names, or from the --label column."
    )
    group_pattern: str | None = _design("REGEX", "Likewise for the group.")
    batch_pattern: str | None = _design("REGEX", "Likewise for the batch.")
    sample_column: str | None = _design(
        "COLUMN", "Column of the sheet with the sample names, if in doubt."
    )
    exclude_samples: str | None = _design(
        "NAMES", "Samples to leave out: names with commas, or a file of names."
    )
    where: list[str] | None = _design(
        "COLUMN=VALUE", "Keep only these samples: tissue=liver,lung. May be repeated."
    )
    pseudobulk: str | None = _design(
        "COLUMN", "Sum the counts of cells by this column: donor or donor,visit."
    )
    genes_in: str | None = _layout(
        "rows|columns", "Where the genes are, if the file does not show it."
    )
    id_column: str | None = _layout("COLUMN", "Column of the matrix that names its rows.")
    data_columns: str | None = _layout(
        "NAMES", "The only columns that are data: FIRST:LAST, or names with *."
    )
    exclude_columns: str | None = _layout("NAMES", "Columns that are annotation, not data.")
    include_columns: str | None = _layout(
        "NAMES", "Columns that are data, though they look like annotation."
    )
    layer: str | None = _layout(
        "NAME", "Excel sheet, AnnData layer (or raw), R object or assay, or quantity."
    )
    decimal: str | None = _layout("point|comma", "The decimal mark, if the numbers do not show it.")
    missing: str | None = _layout("WORDS", "Further spellings of a missing value, such as '<LOD'.")
    annotation: Path | None = _layout(
        "FILE", "Table of gene symbols or descriptions, or a GEO platform."
    )
    collapse: bool = field(
        default=False,
        metadata={
            "option": typer.Option(
                "--collapse",
                help="Merge probes to genes by the annotation: each takes its highest probe.",
                rich_help_panel=_LAYOUT,
            )
        },
    )

    def read(self, matrix: Path, **changes: Any) -> "Cohort":
        """Read `matrix` under these options and further arguments of `read`."""
        from genejury.io.read import read

        return read(matrix, **{**asdict(self), **changes})

    def read_study(
        self, matrices: list[Path] | None, study: Path | None, jobs: int | None = None
    ) -> "StudyCohorts":
        """Read one matrix or several under these options, or all that a study file names."""
        from genejury.workflows import study_file

        if bool(matrices) == (study is not None):
            raise InputError(
                f"{'Both a matrix and --study are' if matrices else 'No matrix is'} given. Give "
                "one matrix, one for each cohort, or --study with a file that names them."
            )
        for path in (path for path in matrices or () if path.suffix.lower() == ".toml"):
            raise InputError(f"{path.name} is a study file, not a matrix. Give it as --study.")
        given = {key: value for key, value in asdict(self).items() if value not in (None, False)}
        if study is not None:
            return study_file.read_study(study, n_jobs=jobs, **given)
        advice = "The options apply to every matrix; with --study, each can have its own."
        training = study_file.read_cohorts(
            study_file.tables_of(matrices or []), given, jobs, advice
        )
        return study_file.StudyCohorts(training, None, given)


def with_inputs(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options, gathered in its parameter ``inputs: Inputs``."""
    signature = inspect.signature(command, eval_str=True)
    plain = inspect.signature(Inputs).parameters
    shared = {
        f.name: plain[f.name].replace(annotation=Annotated[f.type, f.metadata["option"]])
        for f in fields(Inputs)
    }
    own = [parameter for name, parameter in signature.parameters.items() if name != "inputs"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]

    @functools.wraps(command)
    def run(**options: Any) -> None:
        inputs = Inputs(**{name: options.pop(name) for name in shared})
        command(inputs=inputs, **options)

    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
