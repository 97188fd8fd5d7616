"""Compare models on the same folds, and say what picking the best is really worth."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from genejury.comparison.contest import Contest, Fold, nest, run_contests
from genejury.comparison.datasets import Dataset, Splitting, as_datasets, naming, refuse_unscorable
from genejury.comparison.grid import Entry, Grid, kind_of_models, named_entries
from genejury.comparison.presets import PAPERS_OUTCOME, PRESETS, Preset
from genejury.comparison.tables import Trial
from genejury.errors import (
    InputError,
    check_choice,
    check_integer,
    check_switch,
    check_type,
    option,
)
from genejury.evaluation.model_kinds import shared_kind
from genejury.io.cohort import Cohort
from genejury.io.nouns import GENE, Noun, noun_of
from genejury.outcomes.kinds import METRICS, OUTCOMES
from genejury.outcomes.suitability import KIND_WORDS
from genejury.parallel.threads import thread_limit
from genejury.preprocess.learn import Preparer
from genejury.resampling.draws import RandomState, as_seed
from genejury.resampling.study import Study
from genejury.workflows.compare.result import Comparison
from genejury.workflows.compare.training_design import as_cohort, equalised, searched_in_training
from genejury.workflows.provenance import describe_run

_MOST_MODELS = 1000  # every pair of them is tested


def compare(
    models: Mapping[str, Any] | Grid | Preset | str,
    X: Any,
    y: Any = None,
    *,
    metric: str | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    groups: Any = None,
    batch: Any = None,
    cv: Any = None,
    split: Any = None,
    nested: bool = True,
    inner_folds: int = 3,
    prepare: bool | Preparer = False,
    equalise: bool = True,
    feature_name: str | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Callable[[int, int], None] | None = None,
    cluster: Any = None,
    command: str | None = None,
) -> Comparison:
    """Evaluate several models on the same folds, and test their differences.

    Parameters
    ----------
    models : dict, Grid or {"dittman2015", "seijo2016"}
        Models by name, each as `evaluate` takes it and all for one kind of outcome; a grid of
        them; or the classifiers of a published study.
    X : Cohort, DataFrame, array or dict
        Samples by genes; or several data sets, as ``{name: Cohort}`` or ``{name: (X, y)}``.
    y : array-like, default=None
        Each sample's outcome, as for `evaluate`. A Cohort brings its own.
    metric : str, default=None
        The score that ranks the models. Classes have "auc", "balanced_accuracy", "mcc" and
        "error_rate"; a continuous outcome "r2", "r", "rmse" and "mae"; survival "c_index" and
        "uno_c". The first is the default, unless the preset has another.
    folds, repeats : int, default=None
        The cross-validation: 5 folds and 4 repeats, unless the preset holds out a test set.
    groups, batch : array-like, default=None
        Each sample's individual and batch, as for `evaluate`.
    cv : splitter or iterable of (train, test), default=None
        Your own splits, in place of `folds` and `repeats`.
    split : array-like or str, default=None
        "train" or "test" for each sample, or a Cohort's column of them, in place of folds. The
        test samples take no part in finding an undeclared group or batch, or in equalising depth.
    nested : bool, default=True
        In each fold, also pick the best model on the training samples alone, and test it. The
        best model's own score is optimistic, because it was picked; the nested score is not.
    inner_folds : int, default=3
        The number of folds within each training set that pick the model.
    prepare : bool, default=False
        Normalise, transform, fill missing values and correct for batch, as learnt in each
        training fold, for the models that do not do so themselves.
    equalise : bool, default=True
        With `prepare`, equalise the samples' depth and detection if those predict the outcome.
    feature_name : str, default=None
        What the report calls a column, such as "protein". By default, what the ids or format show.
    random_state : int, default=0
        The seed of the folds and the models.
    n_jobs : int, default=None
        The number of threads, as for `evaluate`.
    progress : callable, default=None
        Called with the amount of work done and the total.
    cluster : str or Client, default=None
        A Dask scheduler's address, or a Client, to run the folds on.
    command : str, default=None
        Recorded with the results, as the way to repeat them.

    Returns
    -------
    Comparison
        The scores, the tests of their differences, and the report.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> grid = Grid("anova", sizes=[1, 8], classifiers="logistic", ensembles="none")
    >>> result = compare(grid, *load_wine(return_X_y=True))
    >>> result.best, result.score > 0.99
    ('anova 8 logistic', True)
    """
    check_type(progress, Callable | None, "a function for progress")
    nested, equalise = check_switch("nested", nested), check_switch("equalise", equalise)
    preset = _preset(models)
    wanted = None if preset.paper else kind_of_models(preset.models)  # a paper has its own check
    inner_folds, seed = check_integer("inner_folds", inner_folds, 2), as_seed(random_state)
    splitting = Splitting(folds, repeats, cv, split, preset.holds_out, seed)
    with thread_limit(n_jobs):
        datasets = as_datasets(X, y, groups, batch, wanted, look=cv is None)
        for name, dataset in datasets.items():
            own = dataset.given if isinstance(dataset.given, tuple) else (dataset.given,)
            arguments = own if isinstance(X, Mapping) else (X, y, groups, batch)
            with naming(name, datasets):
                if given := splitting.given(dataset.given, dataset.study):
                    datasets[name] = searched_in_training(dataset, given[0], *arguments)
    cohorts = {name: as_cohort(dataset) for name, dataset in datasets.items()}
    nouns = {noun_of(cohort, feature_name) for cohort in cohorts.values()}
    noun = nouns.pop() if len(nouns) == 1 else GENE
    kind = _kind_of_data(datasets, preset)
    entries, outcome = _entries(preset, kind), OUTCOMES[kind]
    metric = (preset.metric or outcome.metric) if metric is None else metric
    check_choice("metric", metric, outcome.metrics)
    contests, notes, found = {}, [], []
    for name, dataset in datasets.items():
        data, whose = cohorts[name], f"{name}: " * (len(datasets) > 1)
        found += [whose + note for note in dataset.undeclared.notes]
        with naming(name, datasets), thread_limit(n_jobs), dataset.undeclared.explaining():
            study, splits, origin = splitting.plan(dataset)
            refuse_unscorable(study, splits, metric)
            plan = [Fold(outer, []) for outer in splits]
            if nested and len(entries) > 1:
                plan = nest(study, splits, inner_folds, seed)
            preparer = _preparer(prepare, data)
            if preparer is not None and equalise and preparer.normalise != "none":
                study, depth = equalised(study, splits, preparer)
                if depth is not None and depth.is_equalised:
                    impute = depth.imputation(preparer.impute)
                    preparer = replace(preparer, kind=study.kind, impute=impute)
                    found.append(
                        f"{whose}Depth and detection vary with {outcome.words['outcome']}. "
                        f"{depth.treatment} {option('equalise', False)} keeps the values as they "
                        "are."
                    )
        contests[name] = Contest(
            study, plan, [entry.model for entry in entries], metric, preparer, seed
        )
        notes.append(_describe(name, study, origin, noun))
        notes += [f"{name}: {note}" for note in data.notes]
    with thread_limit(n_jobs):
        outcomes = run_contests(contests, cluster, progress)
    trials = {
        name: Trial(contest.study, [fold.outer for fold in contest.folds], outcomes[name])
        for name, contest in contests.items()
    }
    if prepare:
        notes.append("Normalisation, transform and filling were learnt in each training fold.")
    if len(datasets) > 1 and METRICS[metric].has_units:
        found.append(
            f"The {METRICS[metric].words} is in the outcome's units. If those differ between the "
            f"data sets, use {option('metric', outcome.metric)}."
        )
    runs = {
        name: describe_run(seed, cohorts[name].sources, dataset.study.matrix.values, command)
        for name, dataset in datasets.items()
    }
    return Comparison(
        entries, trials, metric, nested, notes, runs, found, cohorts, noun, seed, n_jobs
    )


def _preset(models: Any) -> Preset:
    if isinstance(models, str):
        return PRESETS[check_choice("preset", models, PRESETS)]
    preset = models if isinstance(models, Preset) else Preset(models)
    if not (isinstance(preset.models, Grid | Mapping) and preset.models):
        raise InputError(
            f"Give the models as {{name: model}}, a Grid, or a preset ({', '.join(PRESETS)})."
        )
    return preset


def _kind_of_data(datasets: Mapping[str, Dataset], preset: Preset) -> str:
    kinds = {name: dataset.study.outcome.kind for name, dataset in datasets.items()}
    kind = shared_kind(kinds, "data sets")
    assert kind is not None
    if preset.paper and kind != PAPERS_OUTCOME:
        raise InputError(
            f"The study {preset.paper!r} compares classifiers, so it needs classes, but these data "
            f"are for {KIND_WORDS[kind].name}. Run compare without a preset: its default grid "
            "suits the outcome."
        )
    return kind


def _entries(preset: Preset, kind: str) -> list[Entry]:
    models = preset.models
    entries = models.entries(kind) if isinstance(models, Grid) else named_entries(models)
    if len(entries) > _MOST_MODELS:
        raise InputError(f"{len(entries):,} models are too many. Compare {_MOST_MODELS:,} at most.")
    names = [entry.name for entry in entries]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models are named {repeated[0]!r}. Give each a name of its own.")
    return entries


def _preparer(prepare: bool | Preparer, data: Cohort) -> Preparer | None:
    if isinstance(prepare, Preparer):
        return prepare
    return Preparer(data.kind) if check_switch("prepare", prepare) else None


def _describe(name: str, study: Study, origin: str, noun: Noun) -> str:
    note = f"{name}: {len(study.labels):,} samples x {noun.count(study.matrix.n_genes)}, {origin}."
    if study.groups is not None:
        note += f" Its {study.groups.max() + 1:,} groups were kept whole."
    if study.batch is not None:
        note += " Samples were compared within batches."
    return note
