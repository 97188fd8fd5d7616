"""`genejury compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from genejury.cli.common import Force, Jobs, Scheduler, Seed, typed_command
from genejury.cli.console import progress_bar, say, show_table
from genejury.cli.inputs import Inputs, with_inputs

if TYPE_CHECKING:
    from genejury.workflows.compare.result import Comparison

_SHOWN = 10
_MOST_ROWS = 40


def _models(text: str, metavar: str = "LIST", names: tuple[str, ...] = ()) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="Models")


def _protocol(text: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="Protocol")


Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="DIR", help="Folder for the report and tables."),
]
Nested = Annotated[bool, _protocol("Also pick each fold's winner on inner folds, and test it.")]


def _names(text: str | None) -> list[str]:
    return (text or "").lower().replace(",", " ").split()


@with_inputs
def compare(
    matrices: Annotated[
        list[Path],
        typer.Argument(metavar="MATRIX...", help="One data set, or several.", show_default=False),
    ],
    inputs: Inputs,
    output: Output = None,
    preset: Annotated[str | None, _models("dittman2015 or seijo2016, for classes.", "NAME")] = None,
    rankers: Annotated[
        str | None,
        _models(
            "Default: info_gain,moderated_t,roc for classes; correlation,spearman for a "
            "continuous outcome; cox for survival."
        ),
    ] = None,
    sizes: Annotated[str | None, _models("Numbers of genes, or fisher. Default: 10,25,50.")] = None,
    classifiers: Annotated[
        str | None,
        _models(
            "Default: knn,logistic for classes, which also take svm; ridge for a continuous "
            "outcome; cox for survival.",
            names=("--classifiers", "--learners"),
        ),
    ] = None,
    ensembles: Annotated[
        str | None, _models("none, bagging, or for classes boosting. Default: none,bagging.")
    ] = None,
    aggregators: Annotated[
        str | None, _models("Merge the rankers by each of these; none takes each ranker alone.")
    ] = None,
    models: Annotated[
        str | None,
        _models("Whole models: signature; for classes also cfs, consistency, interact, e2."),
    ] = None,
    metric: Annotated[
        str | None,
        _protocol(
            "Classes: auc, balanced_accuracy, mcc, error_rate. Continuous: r2, r, rmse, mae. "
            "Survival: c_index, uno_c. Default: the first.",
            metavar="NAME",
        ),
    ] = None,
    folds: Annotated[int | None, _protocol("Default: 5.", metavar="N")] = None,
    repeats: Annotated[int | None, _protocol("Default: 4.", metavar="N")] = None,
    split: Annotated[
        str | None, _protocol("Column of train and test, in place of folds.", metavar="COLUMN")
    ] = None,
    nested: Nested = True,
    prepare: Annotated[
        bool | None,
        _protocol(
            "Normalise, transform and impute in each fold. On, except with a preset.",
            "--prepare/--no-prepare",
        ),
    ] = None,
    equalise: Annotated[
        bool, _protocol("With --prepare, equalise the samples' depth if it predicts the outcome.")
    ] = True,
    feature_name: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What the report calls a column, such as protein."),
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Find which ranker, size, learner and ensemble suit your data."""
    from genejury.comparison.datasets import naming
    from genejury.comparison.presets import preset_from_names
    from genejury.io.names import by_name
    from genejury.io.output.folder import check_folder
    from genejury.workflows.compare import run as job

    if output is not None:
        check_folder(output, force)
    typed = {
        "rankers": rankers,
        "sizes": sizes,
        "classifiers": classifiers,
        "ensembles": ensembles,
        "aggregators": aggregators,
    }
    choices = {factor: _names(text) for factor, text in typed.items() if text is not None}
    with progress_bar("Reading") as advance:
        paths, cohorts = by_name(matrices), {}
        for name, path in paths.items():
            with naming(name, paths):
                cohorts[name] = inputs.read(path, n_jobs=jobs)
        kind = next(iter(cohorts.values())).outcome
        result = job.compare(
            preset_from_names(preset and preset.lower(), choices, _names(models), kind),
            cohorts,
            metric=metric and metric.lower(),
            folds=folds,
            repeats=repeats,
            split=split,
            nested=nested,
            prepare=preset is None if prepare is None else prepare,
            equalise=equalise,
            feature_name=feature_name,
            random_state=seed,
            n_jobs=jobs,
            cluster=scheduler,
            command=typed_command(),
            progress=lambda done, total: advance("Fitting the models", done / total),
        )
    if output is not None:
        result.save(output, force)
    show_comparison(result)
    say(f"\nWrote {output}." if output else "\nAdd -o DIR to save all tables and figures.")


def show_comparison(result: "Comparison") -> None:
    from genejury.report import comparison_page as words

    first, *others = result.headline
    say(first, "bold")
    for line in (words.data_sentence(result), *others, *words.nested_size_sentences(result)):
        say(line)
    say("\nThe best model:", "bold")
    for line in words.winner_sentences(result):
        say(line)
    if names := words.most_chosen(result):
        say(f"Chosen most often: {', '.join(name.cut(32) for name in names)}.")
    columns = ["model", result.metric, "n_genes", "stability", "picked"]
    say(f"\nThe best {min(_SHOWN, len(result.summary))}:", "bold")
    show_table(result.summary.head(_SHOWN).filter(columns).dropna(axis=1, how="all"))
    if result.is_nested:
        say("picked: the share of folds in which the inner folds chose this model.", "dim")
    if result.table.shape[1] > 1 and len(table := result.flat_table(narrow=True)) <= _MOST_ROWS:
        say(f"\nMean {result.metric}:", "bold")
        show_table(table)
    if len(result.nested) > 1:
        say("\nNested scores:", "bold")
        show_table(result.nested.dropna(axis=1, how="all"))
    for paragraph in filter(None, (result.verdicts, result.notes)):
        say("\n" + "\n".join(paragraph))
