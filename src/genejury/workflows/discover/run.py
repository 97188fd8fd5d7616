"""The main job: a signature, an honest estimate of how well it predicts, and a model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from genejury import checks
from genejury.errors import InputError, check_type, option
from genejury.estimators.base import BatchModel, fit_prepared
from genejury.estimators.export import foreign_part, freeze
from genejury.estimators.fold import PreparedFold, prepare_fold
from genejury.evaluation.agreement import cohort_agreement
from genejury.evaluation.batches import leave_one_batch_out
from genejury.evaluation.effects import gene_effects
from genejury.evaluation.held_out import model_seed
from genejury.evaluation.permutation import Permutations
from genejury.evaluation.validation import Validation, validate
from genejury.io.cohort import Cohort
from genejury.io.output.checkpoint import Checkpoint, checkpoint_at
from genejury.io.output.folder import checksum
from genejury.io.samples.agreement import unit_of_time
from genejury.model.model import Model
from genejury.model.predictions import WEAK_VERDICTS
from genejury.model.probes import with_probes
from genejury.model.summary import with_training
from genejury.parallel.cluster import connect
from genejury.parallel.threads import thread_limit
from genejury.preprocess.adapt import adapt_model
from genejury.workflows.discover.cross_validation import cross_validate
from genejury.workflows.discover.flags import flagged_samples
from genejury.workflows.discover.gene_sets import gene_set_table
from genejury.workflows.discover.genes import count_perfect, gene_tables
from genejury.workflows.discover.panel import try_panel
from genejury.workflows.discover.plan import Plan, is_several, labelled_cohort, make_plan
from genejury.workflows.discover.progress import Progress
from genejury.workflows.discover.questions import answer_questions
from genejury.workflows.discover.result import Discovery
from genejury.workflows.discover.settings import Settings, documented_settings
from genejury.workflows.provenance import describe_run

_MOST_COMPARED = 1000  # genes whose effects are compared between cohorts


def discover(
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    batch: Any = None,
    max_genes: int | str | None = Settings.max_genes,
    method: Any = Settings.method,
    ranker: Any = Settings.ranker,
    estimator: Any = Settings.estimator,
    aggregator: str | None = Settings.aggregator,
    panel: bool = Settings.panel,
    portable: bool | None = Settings.portable,
    feature_name: str | None = Settings.feature_name,
    features: Any = Settings.features,
    exclude_features: Any = Settings.exclude_features,
    force_genes: Any = Settings.force_genes,
    normalise: str = Settings.normalise,
    impute: str = Settings.impute,
    kind: str | None = Settings.kind,
    equalise: bool = Settings.equalise,
    positive: Any = Settings.positive,
    sensitivity: float | None = Settings.sensitivity,
    specificity: float | None = Settings.specificity,
    prevalence: float | None = Settings.prevalence,
    horizon: Any = Settings.horizon,
    folds: int = Settings.folds,
    repeats: int = Settings.repeats,
    permutations: int = Settings.permutations,
    covariates: Any = Settings.covariates,
    signature: Any = Settings.signature,
    gene_sets: Any = Settings.gene_sets,
    split: Any = Settings.split,
    test_set: Cohort | None = Settings.test_set,
    gene_map: Any = Settings.gene_map,
    adapt: bool = Settings.adapt,
    allow_shift: bool = Settings.allow_shift,
    random_state: Any = Settings.random_state,
    n_jobs: int | None = None,
    cluster: Any = None,
    progress: Callable[[str, float], None] | None = None,
    checkpoint: str | Path | None = None,
    command: str | None = None,
) -> Discovery:
    """Find a gene signature, and judge the whole procedure on samples that it has not seen.

    `method` may also be one of genejury's own estimators. Any option that you give then overrides
    that estimator's value, or is refused.

    Parameters
    ----------
    X : Cohort, list or dict of Cohort, or array-like of shape (samples, genes)
        A Cohort from `read` brings its own `y`, `groups` and `batch`. Several are joined by
        `pool`, and each is then predicted from the others.
    y : array-like, default=None
        Each sample's outcome.
    groups, batch : array-like or "none", default=None
        Each sample's patient, and its batch. One that is not given is looked for among a Cohort's
        sample columns, the sample names and the values; "none" declines that search.
    {settings}
    random_state : int, default=0
        The seed of all that is random.
    n_jobs : int, default=None
        The most threads to use; by default all cores.
    cluster : str or distributed.Client, default=None
        A Dask cluster to run the permutations on.
    progress : callable, default=None
        Called with the current step and the share of the job that is done.
    checkpoint : str or path, default=None
        A file to keep finished shuffles in. If the job is stopped, the same call goes on from them
        to the same result. The file is removed when the job is done.
    command : str, default=None
        Recorded with the results, as the way to repeat them.

    Returns
    -------
    Discovery
        The verdict, the signature, its score and the model.

    Examples
    --------
    >>> from genejury import load_demo
    >>> result = discover(load_demo(), max_genes=5, repeats=1, permutations=19)
    >>> result.verdict, len(result.genes)
    ('signal', 5)
    """
    settings = Settings.from_arguments(locals())
    check_type(progress, Callable | None, "a function for progress")
    with thread_limit(n_jobs), connect(cluster) as connection, checkpoint_at(checkpoint) as kept:
        plan = make_plan(labelled_cohort(X, y, groups, batch), settings)
        found = _run(plan, connection, Progress(plan, progress), kept, command)
    has_names = isinstance(X, Cohort) or is_several(X) or checks.gene_names(X) is not None
    if found.model is None or has_names:
        return found
    return replace(found, model=_by_position(found.model, np.shape(X)[1]))


discover.__doc__ = (discover.__doc__ or "").replace("{settings}", documented_settings())


def _run(
    plan: Plan, cluster: Any, progress: Progress, checkpoint: Checkpoint | None, command: str | None
) -> Discovery:
    study, seed = plan.study, plan.seed
    provenance = describe_run(seed, plan.sources, plan.values, command)

    # The final fit comes first, so that a model that cannot be fitted or tested fails at once.
    progress.start("Fitting the model")
    prepare = partial(prepare_fold, plan.model.preparer(), study, np.arange(len(study.labels)))
    training = prepare()
    preparation = training.preparation
    assert preparation is not None
    estimator, own_seed = clone(plan.model), model_seed(plan.model, seed)
    fitted = fit_prepared(estimator, training, own_seed)
    model, external, kind = None, None, preparation.kind
    if not plan.confounded and foreign_part(estimator) is None:
        model = _saved_model(plan, estimator, training, provenance)
        external = None if plan.test is None else _test(model, plan.test, plan.settings)
    ranks = estimator.gene_ranks(training.resamples, fitted, own_seed)
    del training  # as large as the matrix, so it is not held while the folds are prepared

    shuffles = None
    if plan.permutations:
        design = plan.model, study, plan.splits, plan.permutations, seed
        shuffles = Permutations(*design, cluster, progress.shuffled, checkpoint)
    progress.start("Cross-validating")
    results = cross_validate(plan, shuffles, progress.fold_done)
    evaluation, test = results.signature, None
    if shuffles is not None:
        progress.start("Permuting the outcome")
        test = shuffles.test()

    progress.start("Training on fewer samples")
    questions = answer_questions(plan, results, test)
    verdict = plan.verdict(test)
    has_use = verdict in ("signal", "untested")
    panel_trial = try_panel(estimator, evaluation, seed) if has_use else None

    progress.start("Describing the genes")
    grouped, batches = study, None
    if plan.lone_class is None:
        batches = leave_one_batch_out(plan.model, study, seed)
    else:
        grouped = replace(study, groups=pd.factorize(plan.cohort.groups)[0])
    effects = gene_effects(grouped, preparation)
    training = prepare()
    chosen = fitted.genes[: 0 if plan.confounded else None]
    signature, ranking, stand_ins = gene_tables(
        ranks, chosen, effects, evaluation, training, plan.cohort.features
    )
    agreement = None
    if study.cohorts is not None and not plan.confounded:
        best = study.genes.get_indexer(signature["gene"][:_MOST_COMPARED])
        agreement = cohort_agreement(study, preparation, effects, best)
    if model is not None:
        model = replace(model, provenance={**model.provenance, "verdict": verdict})
    if external is not None and verdict in WEAK_VERDICTS:  # it was scored before the verdict
        external = replace(external, notes=[WEAK_VERDICTS[verdict], *external.notes])
    return Discovery(
        verdict=verdict,
        signature=signature,
        ranking=ranking,
        model=model,
        evaluation=evaluation,
        performance=study.outcome.performance(evaluation, estimator.readout_),
        permutation=test,
        shuffled_stability=results.shuffled_stability(),
        comparisons=results.comparisons(),
        random_scores=[found.score for found in results.named("random").values()],
        size_curve=results.size_curve(),
        panel_trial=panel_trial,
        questions=questions,
        batches=batches,
        gene_sets=gene_set_table(plan.gene_sets, training, evaluation, verdict, seed),
        external=external,
        copies=[study.samples[rows].tolist() for rows in plan.duplicates],
        flagged=flagged_samples(evaluation, plan.values, plan.duplicates, kind, verdict),
        cohort=plan.cohort,
        settings=plan.settings,
        provenance=provenance,
        estimator=estimator,
        training=training,
        confounded=plan.confounded,
        lone_class=plan.lone_class,
        undeclared=plan.undeclared,
        depth=plan.depth,
        cohort_depths=plan.cohort_depths,
        agreement=agreement,
        paired=effects.paired,
        pooled_null=effects.pooled_null,
        stand_ins=stand_ins,
        n_perfect=count_perfect(training),
    )


def _saved_model(
    plan: Plan, estimator: BatchModel, training: PreparedFold, provenance: dict[str, Any]
) -> Model:
    assert training.preparation is not None
    # A command may name samples, and a model must not.
    recorded = {key: value for key, value in provenance.items() if key != "command"}
    recorded |= {"grades": plan.cohort.grades} if plan.cohort.grades else {}
    recorded |= {"time_unit": unit} if (unit := unit_of_time(plan.cohort)) else {}
    study = plan.study
    if study.cohorts is not None:  # so that predict knows each training file
        recorded["trained_on"] = [checksum(path) for path in plan.cohort.sources if path.is_file()]
    values = study.matrix.cells(training.rows, estimator.predictor_.required)
    batch = None if study.batch_names is None else study.batch_names[study.batch]
    model = freeze(estimator, estimator.readout_, recorded)
    model = with_training(model, values, batch, training.preparation.kind)
    is_standardised = study.cohorts is not None and not plan.settings.portable
    return replace(with_probes(model, plan.cohort), always_adapts=is_standardised)


def _test(model: Model, test: Cohort, settings: Settings) -> Validation:
    try:
        model = adapt_model(model, test) if settings.adapt else model
        return validate(model, test, allow_shift=settings.allow_shift)
    except InputError as error:
        other = f" Or train with {option('portable', True)}, for a model that reads any platform."
        is_frozen = not (settings.adapt or model.is_portable or model.always_adapts)
        raise InputError(f"In the test set: {error}{other * is_frozen}") from error


def _by_position(model: Model, n_columns: int) -> Model:
    """The model of an array, whose genes x0, x1, ... are found by their column numbers."""
    columns = np.array([int(gene[1:]) for gene in model.required_genes_], dtype=np.intp)
    return replace(model, columns=columns, n_columns=n_columns, namesakes=())
