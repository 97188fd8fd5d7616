"""`genejury discover` and `genejury demo`."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from genejury.cli.common import Force, Jobs, Scheduler, Seed, typed_command
from genejury.cli.console import progress_bar, say, show_table
from genejury.cli.inputs import Inputs, Matrix, with_inputs
from genejury.errors import InputError
from genejury.evaluation.settings import METHODS, Settings
from genejury.io.output.folder import check_folder
from genejury.rankers.names import RANKERS

if TYPE_CHECKING:
    from genejury.io.cohort import Cohort
    from genejury.workflows.discover.result import Discovery

_GENES_SHOWN = 25
_FIRST_RUN = "Starting (the first run after installing also compiles its kernels)"


def _panel(title: str) -> Any:
    def option(metavar: str | None, text: str, *names: str) -> Any:
        return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=title)

    return option


_model, _verdict, _rival = _panel("Signature"), _panel("Verdict"), _panel("Further questions")
_NAMES = "names with commas, or a file of names"
Output = Annotated[
    Path, typer.Option("--output", "-o", metavar="DIR", help="Folder for the results.")
]


@with_inputs
def discover(
    matrix: Matrix,
    output: Output,
    inputs: Inputs,
    force: Force = False,
    max_genes: Annotated[
        int | None, _model("N", "Most genes in the signature: 25, or 5 a class if that is more.")
    ] = None,
    method: Annotated[str, _model("NAME", f"{', '.join(METHODS)}.")] = Settings.method,
    ranker: Annotated[
        str | None, _model("NAMES", f"For the papers' methods: {', '.join(RANKERS)}.")
    ] = None,
    estimator: Annotated[
        str | None, _model("NAME", "For the papers' methods: knn, logistic, svm.")
    ] = None,
    aggregator: Annotated[
        str | None, _model("NAME", "For --method ensemble; geomean by default.")
    ] = None,
    panel: Annotated[
        bool, _model(None, "A model that reads only its own listed genes.", "--panel")
    ] = False,
    features: Annotated[str | None, _model("NAMES", f"Use only these genes: {_NAMES}.")] = None,
    exclude_features: Annotated[str | None, _model("NAMES", "Leave these genes out.")] = None,
    force_genes: Annotated[
        str | None, _model("NAMES", "Keep these genes in the signature.")
    ] = None,
    normalise: Annotated[
        str, _model("NAME", "auto, quotient, total, median, none.")
    ] = Settings.normalise,
    impute: Annotated[
        str, _model("NAME", "auto, mean, or low (below detection).")
    ] = Settings.impute,
    kind: Annotated[
        str | None, _model("NAME", "counts, intensities, logs or ct, if misjudged.")
    ] = None,
    equalise: Annotated[
        bool, _model(None, "Make samples alike in depth and detection, if those predict the class.")
    ] = Settings.equalise,
    positive: Annotated[str | None, _verdict("CLASS", "The case class.")] = None,
    sensitivity: Annotated[
        float | None, _verdict("SHARE", "Set the cut-off for this sensitivity.")
    ] = None,
    specificity: Annotated[float | None, _verdict("SHARE", "Or for this specificity.")] = None,
    prevalence: Annotated[
        float | None, _verdict("SHARE", "Prevalence for predictive values.")
    ] = None,
    folds: Annotated[int, _verdict("N", "Folds of cross-validation.")] = Settings.folds,
    repeats: Annotated[int, _verdict("N", "Repeats of cross-validation.")] = Settings.repeats,
    permutations: Annotated[
        int, _verdict("N", "Shuffles of the labels, and more if in doubt; 0 for no test.")
    ] = Settings.permutations,
    covariates: Annotated[
        str | None, _rival("COLUMNS", "Do the genes add to these? age,stage.")
    ] = None,
    signature: Annotated[
        str | None, _rival("FILE", "A published gene list to compare with.")
    ] = None,
    split: Annotated[
        str | None, _rival("COLUMN", "Column that marks samples train or test.")
    ] = None,
    test_set: Annotated[Path | None, _rival("MATRIX", "A second cohort to test on, once.")] = None,
    test_samples: Annotated[Path | None, _rival("FILE", "Its sample sheet.")] = None,
    test_label: Annotated[
        str | None, _rival("COLUMN", "Its column of classes, if not as for training.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find a gene signature, judge it honestly, and save a model and a report."""
    given = {**locals(), "random_state": seed}
    options = {name: given[name] for name in Settings.__dataclass_fields__}
    Settings(**options)  # refuses a bad option before a large file is read
    if test_set is None and (test_samples or test_label):
        raise InputError(
            "--test-samples and --test-label are for a second cohort. Give --test-set."
        )

    def read() -> "Cohort":
        cohort = inputs.read(matrix, n_jobs=jobs)
        if test_set is not None:
            second = test_set, test_samples, test_label
            options["test_set"] = _read_test_set(inputs, cohort, *second, jobs)
        return cohort

    options |= {"n_jobs": jobs, "cluster": scheduler}
    _run(read, options, output, force)


def demo(output: Output = Path("genejury-demo"), force: Force = False, jobs: Jobs = None) -> None:
    """Run the main job on Golub's leukaemia data, which ships with the package."""

    def read() -> "Cohort":
        from genejury.workflows.demo import load_demo

        return load_demo()

    # The demo's own folder may be written again; one that the user named follows the rule.
    _run(read, {"n_jobs": jobs}, output, force or output == Path("genejury-demo"))


def _read_test_set(
    inputs: Inputs,
    training: "Cohort",
    matrix: Path,
    sheet: Path | None,
    label: str | None,
    jobs: int | None,
) -> "Cohort":
    changes: dict[str, Any] = {"samples": sheet or inputs.samples, "exclude_samples": None}
    if label is not None:
        changes |= {"label": label, "label_pattern": None}
    elif sheet is not None and inputs.label is None and inputs.label_pattern is not None:
        raise InputError(
            "The training classes come from --label-pattern, so it is not known which column of "
            "--test-samples holds the test classes. Name it with --test-label."
        )
    try:
        return inputs.read(matrix, known_genes=training.X.columns, n_jobs=jobs, **changes)
    except InputError as error:
        raise InputError(
            f"In the test set, which is read with the options of the training matrix: {error} To "
            "give it options of its own, leave out --test-set and then use genejury predict."
        ) from error


def _run(read: Callable[[], "Cohort"], options: dict[str, Any], output: Path, force: bool) -> None:
    check_folder(output, force)
    with progress_bar(_FIRST_RUN) as progress:
        from genejury.workflows.discover.run import discover

        cohort = read()
        with _loading_matplotlib(options["n_jobs"]):
            result = discover(cohort, progress=progress, command=typed_command(), **options)
        progress("Writing the results", 1.0)
        result.save(output, force)
    _show(result)
    say(f"\nResults are in {output}: start with {output / 'report.html'}.")


@contextmanager
def _loading_matplotlib(jobs: int | None) -> Iterator[None]:
    """Load it for the report while the kernels run, unless the user has counted the threads."""
    from genejury.parallel.threads import thread_limit

    # Entering the outermost limit lists the loaded libraries, which deadlocks beside an import.
    with thread_limit(jobs), ThreadPoolExecutor(1) as loader:
        if jobs is None:
            loader.submit(import_module, "matplotlib.figure")
        yield


def _show(result: "Discovery") -> None:
    from genejury.report import wording

    say(wording.headline(result), style="bold")
    for sentence in *result.undeclared.notes, wording.data_sentence(result):
        say(sentence)
    say()
    for sentence in wording.prediction_sentences(result):
        say(sentence)
    if result.genes:
        say()
        say(f"{wording.signature_sentence(result)} {wording.stability_sentence(result)}")
        table = result.signature.head(_GENES_SHOWN)
        named = table.iloc[:, : table.columns.tolist().index("rank")]
        named = named[["gene", *named.iloc[:, 1:].select_dtypes(exclude="number").columns[:1]]]
        show_table(
            named.map(lambda text: str(text)[:48] if text == text else "").join(
                table[["direction", "effect", "q_value", "frequency"]]
            )
        )
    sections = {
        "On the same folds": wording.comparison_sentences(result),
        "Each batch, predicted from the others": wording.batch_sentences(result),
        "On the test samples": wording.external_sentences(result),
        "What was done to the data": [
            *result.cohort.notes[len(result.undeclared.notes) :],
            *wording.preparation_sentences(result),
        ],
        "What should worry you": wording.warnings(result),
    }
    for title, sentences in sections.items():
        if sentences:
            say(f"\n{title}", style="bold")
            for sentence in sentences:
                say(f"- {sentence}")
