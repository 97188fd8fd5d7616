"""The main job: a signature, an honest estimate of how well it predicts, and a model."""

import threading
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from genejury import checks
from genejury.arrays import Floats
from genejury.design.permutations import shuffles_of
from genejury.errors import InputError, check_choice
from genejury.estimators.base import BatchClassifier
from genejury.estimators.export import export_model
from genejury.estimators.fold import prepare_fold
from genejury.evaluation.batches import leave_one_batch_out
from genejury.evaluation.effects import gene_effects
from genejury.evaluation.external import validate
from genejury.evaluation.findings import verdict_of
from genejury.evaluation.held_out import model_seed
from genejury.evaluation.permutation import PermutationTest, permutation_test
from genejury.evaluation.result import Evaluation, mean_of_defined
from genejury.evaluation.settings import Settings
from genejury.io.cohort import Cohort
from genejury.learners.resolve import ForeignRule
from genejury.model.saved import Model
from genejury.parallel.cluster import connect
from genejury.parallel.threads import thread_limit
from genejury.workflows.discover import fold_tasks
from genejury.workflows.discover.flags import flagged_samples
from genejury.workflows.discover.genes import count_perfect, gene_tables
from genejury.workflows.discover.methods import sized_models
from genejury.workflows.discover.plan import Plan, labelled_cohort, make_plan
from genejury.workflows.discover.result import Discovery
from genejury.workflows.provenance import describe_run

Progress = Callable[[str, float], None]

_SHUFFLES_FOR_STABILITY = 3
_FITS_PER_FOLD = 150  # what a fold with all its baselines costs, in fits of a permutation


def discover(
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    batch: Any = None,
    n_jobs: int | None = None,
    cluster: Any = None,
    progress: Progress | None = None,
    command: str | None = None,
    **options: Any,
) -> Discovery:
    """Find a gene signature, and judge the whole procedure on samples that it has not seen.

    Parameters
    ----------
    X, y, groups, batch : a Cohort from `read`; or a (samples, genes) table and its columns.
        Without `groups` or `batch`, one is looked for among a Cohort's sample columns and in the
        sample names; "none" declines that.
    max_genes : the budget: by default 25, or 5 for each class if that is more. In a bagged or
        boosted model it is each member's.
    method : "signature", "select", "select-bagging", "select-boosting", "ensemble", or one of
        the package's classifiers. `ranker`, `estimator` and `aggregator` set the papers' methods.
    equalise : where depth or detection alone predicts the class, make the samples alike in them.
    normalise, impute, kind, panel : as in `SignatureClassifier`.
    features, exclude_features, force_genes : gene names, or a file of them.
    folds, repeats, permutations, random_state : 5, 4, 199 and 0 by default.
    positive : the case class. `sensitivity` or `specificity` sets the cut-off, and `prevalence`
        the predictive values.
    covariates : names of sample columns, or a table, to compare with and without the genes.
    signature : a published gene list, or a file of one, to run on the same folds.
    split, test_set : a sample column that says "train" or "test"; or a second Cohort.
    cluster : a Dask scheduler's address or a Client, for the permutations.
    progress : called with the current step and the share of the job that is done.
    command : recorded with the results, as the way to repeat them.

    Examples
    --------
    >>> from genejury import load_demo
    >>> result = discover(load_demo(), max_genes=5, permutations=19)
    >>> result.verdict, len(result.genes)
    ('signal', 5)
    """
    for name in options:
        check_choice("option of discover", name, [field.name for field in fields(Settings)])
    settings = Settings(**options)
    with thread_limit(n_jobs), connect(cluster) as connection:
        plan = make_plan(labelled_cohort(X, y, groups, batch), settings)
        found = _Run(plan, connection, progress, command).discovery()
    if found.model is None or isinstance(X, Cohort) or checks.gene_names(X) is not None:
        return found
    return replace(found, model=_by_position(found.model, np.shape(X)[1]))


def _try_on(model: Model, test: Cohort) -> None:
    try:
        validate(model, test)
    except InputError as error:
        raise InputError(
            f"In the test set: {error} Options for new samples belong to genejury predict: leave "
            "the test set out here, and then give it to predict with its labels."
        ) from error


def _by_position(model: Model, n_columns: int) -> Model:
    """The model of an array, whose genes x0, x1, ... are found by their column numbers."""
    columns = np.array([int(gene[1:]) for gene in model.required_genes_], dtype=np.intp)
    return replace(model, columns=columns, n_columns=n_columns, namesakes=())


class _Run:
    def __init__(
        self, plan: Plan, cluster: Any, progress: Progress | None, command: str | None
    ) -> None:
        self.plan, self.cluster, self.progress = plan, cluster, progress
        self.permutations = 0 if plan.confounded else plan.settings.permutations
        sources = [*plan.cohort.sources, *(plan.test.sources if plan.test else [])]
        self.provenance = describe_run(plan.seed, sources, plan.values, command)
        passes = (
            1
            + plan.settings.panel
            + (plan.published is not None and plan.published[0] is not plan.study)
        )
        self._fits = (passes * len(plan.splits) + 3) * _FITS_PER_FOLD
        self._fits += self.permutations * len(plan.splits)
        X = plan.cohort.X
        self._table = pd.DataFrame(plan.study.matrix.values, X.index, X.columns, copy=False)
        self._fits_done, self._lock = 0, threading.Lock()

    def _advance(self, step: str, fits: int = _FITS_PER_FOLD) -> None:
        with self._lock:
            self._fits_done += fits
            if self.progress is not None:
                self.progress(step, min(self._fits_done / self._fits, 1.0))

    def discovery(self) -> Discovery:
        plan, study = self.plan, self.plan.study
        # The final fit comes first, so that a model that cannot be fitted or tested fails at once.
        estimator = clone(plan.model).fit(
            self._table, plan.cohort.y, study.groups, plan.cohort.batch
        )
        if plan.test is not None and not plan.confounded:
            _try_on(export_model(estimator), plan.test)
        self._advance("Cross-validating")
        results = self._cross_validate()
        evaluation = results.evaluations[fold_tasks.SIGNATURE]
        test = self._permute(evaluation)
        batches = (
            None
            if study.batch is None or plan.lone_class is not None
            else leave_one_batch_out(plan.model, study, plan.seed)
        )
        self._advance("Describing the genes")
        training = prepare_fold(plan.model.preparer(), study, np.arange(len(study.labels)))
        assert training.preparation is not None
        seed = model_seed(plan.model, plan.seed)
        positive, cutoff = plan.rule.positive, plan.rule.choose(plan.model, training, plan.seed)
        grouped = study
        if plan.lone_class is not None:
            grouped = replace(study, groups=pd.factorize(plan.cohort.groups)[0])
        effects = gene_effects(grouped, training.preparation, positive)
        ranks = plan.model.gene_ranks(training.resamples, seed)
        chosen = estimator.predictor_.genes[: 0 if plan.confounded else None]
        signature, ranking = gene_tables(
            ranks, chosen, effects, evaluation, training, plan.cohort.features
        )
        verdict = verdict_of(test, plan.confounded, plan.lone_class)
        model = self._export(estimator, cutoff, plan.rule.shares(training), verdict)
        predicts = verdict in ("signal", "untested") and evaluation.auc_interval[0] > 0.5
        return Discovery(
            cohort=plan.cohort,
            settings=plan.settings,
            evaluation=evaluation,
            permutation=test,
            confounded=plan.confounded,
            undeclared=plan.undeclared,
            lone_class=plan.lone_class,
            depth=plan.depth,
            positive_guessed=plan.positive_guessed,
            shuffled_stability=mean_of_defined(
                [e.stability for e in results.named("shuffled").values()]
            ),
            positive=positive,
            cutoff=cutoff,
            estimator=estimator,
            training=training,
            model=model,
            signature=signature,
            ranking=ranking,
            paired=effects.paired,
            pooled_null=effects.pooled_null,
            n_perfect=count_perfect(training),
            comparisons=results.comparisons(),
            random_aucs=[found.auc for found in results.named("random").values()],
            size_curve=results.size_curve(),
            batches=batches,
            copies=[study.samples[rows].tolist() for rows in plan.copies],
            doubtful=flagged_samples(
                evaluation, plan.values, plan.copies, training.preparation.kind, predicts
            ),
            external=None if plan.test is None or model is None else validate(model, plan.test),
            provenance=self.provenance,
        )

    def _cross_validate(self) -> fold_tasks.FoldResults:
        plan, model, seed, study = self.plan, self.plan.model, self.plan.seed, self.plan.study
        tasks = [fold_tasks.signature_task(model, plan.rule, plan.covariates, seed)]
        if plan.depth is not None:
            tasks.append(fold_tasks.depth_task(plan.depth.measures))
        if self.permutations:
            shuffles = shuffles_of(study)
            rng = np.random.default_rng([seed, 2])
            labels = np.array([shuffles.draw(rng) for _ in range(_SHUFFLES_FOR_STABILITY)])
            tasks.append(fold_tasks.shuffled_task(model, labels, seed))
        passes = {(model.preparer(), study): tasks}
        whole = clone(model).set_params(panel=False) if getattr(model, "panel", False) else model
        others = passes.setdefault((whole.preparer(), study), [])
        if whole is not model:
            others.append(fold_tasks.model_task(("whole_profile", 0), whole, seed))
        for size, sized in sized_models(
            model, plan.settings.max_genes, study.matrix.n_genes
        ).items():
            others.append(fold_tasks.model_task(("size", size), sized, seed))
        if plan.published is not None:
            all_genes, columns = plan.published
            passes.setdefault((whole.preparer(), all_genes), []).append(
                fold_tasks.published_task(columns)
            )
        results = fold_tasks.FoldResults(
            study, plan.splits, lambda: self._advance("Cross-validating")
        )
        for (preparer, genes), tasks in passes.items():
            results.run(tasks, preparer, genes)
        return results

    def _permute(self, evaluation: Evaluation) -> PermutationTest | None:
        if not self.permutations:
            return None

        def advance(shuffles: int) -> None:
            """Each has been run on one repeat."""
            self._advance("Shuffling the labels", shuffles * self.plan.settings.folds)

        advance(0)
        return permutation_test(
            self.plan.model, evaluation, self.permutations, self.plan.seed, self.cluster, advance
        )

    def _export(
        self, fitted: BatchClassifier, cutoff: float | None, shares: Floats | None, verdict: str
    ) -> Model | None:
        plan, members = self.plan, fitted.predictor_.ensemble.members
        if plan.confounded or any(isinstance(member.rule, ForeignRule) for member in members):
            return None
        positive = None if plan.rule.positive is None else plan.study.classes[plan.rule.positive]
        # A command may name samples, and a model must not.
        provenance = {key: value for key, value in self.provenance.items() if key != "command"}
        provenance["verdict"] = verdict
        return export_model(
            fitted,
            self._table,
            batch=plan.cohort.batch,
            positive=positive,
            cutoff=cutoff,
            class_shares=shares,
            provenance=provenance,
        )
