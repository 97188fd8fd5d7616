"""Cross-validate the signature and its baselines on the same folds, which are prepared once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from genejury.arrays import Floats, Ints, Split, mean_of_defined
from genejury.design.folds import held_out_ratio
from genejury.design.permutations import shuffles_of
from genejury.estimators.base import BatchModel
from genejury.estimators.fold import PreparedFold
from genejury.evaluation import baselines
from genejury.evaluation.cohorts import difference_errors
from genejury.evaluation.curve_fits import fit_for_score
from genejury.evaluation.held_out import HeldOut, fit_and_predict, map_folds, model_seed
from genejury.evaluation.permutation import Permutations
from genejury.evaluation.result import Evaluation
from genejury.io.nouns import Noun, noun_of
from genejury.metrics.meta import mean_difference
from genejury.metrics.statistics import corrected_t_test
from genejury.preprocess.learn import Preparer
from genejury.resampling.study import Study
from genejury.workflows.discover.methods import auto_model, sized_models
from genejury.workflows.discover.plan import Plan
from genejury.workflows.discover.published import Published

Key = tuple[str, int]
Task = Callable[[PreparedFold, Split], dict[Key, HeldOut]]

_SHUFFLES_FOR_STABILITY = 3
_BASELINES = {
    "whole_profile": "Normalised on the whole profile",
    "t_test": "Top {noun.many} by {test}, {regression}",
    "random": "Random {noun.many}, {regression}",
    "depth": "Depth and detected {noun.many} alone",
    "published": "{list}, {regression}",
    "as_published": "{list}, with its published coefficients",
    "clinical": "Covariates alone",
    "clinical_and_genes": "Covariates and the {noun.many}",
}


@dataclass(frozen=True)
class FoldResults:
    """Evaluations on the same splits, by name and number."""

    evaluations: dict[Key, Evaluation]
    published: list[Published]
    noun: Noun

    @property
    def signature(self) -> Evaluation:
        return self.evaluations["signature", 0]

    def named(self, name: str) -> dict[int, Evaluation]:
        return {key[1]: found for key, found in self.evaluations.items() if key[0] == name}

    def shuffled_stability(self) -> float:
        return mean_of_defined([found.stability for found in self.named("shuffled").values()])

    def comparisons(self) -> pd.DataFrame:
        ours, rows = self.signature, []
        outcome = ours.study.outcome
        words = outcome.words | {"test": outcome.test_name}
        for name, description in _BASELINES.items():
            if not (named := self.named(name)):
                continue
            # Random sets are averaged into one row.
            sets = {0: [*named.values()]} if name == "random" else {n: [named[n]] for n in named}
            for number, rivals in sets.items():
                scores = np.mean([rival.fold_scores for rival in rivals], axis=0)
                pair = [ours], rivals
                if name == "clinical_and_genes":
                    pair = rivals, [self.evaluations["clinical", 0]]
                given = self.published[number] if name.endswith("published") else None
                row = {
                    "name": name,
                    "model": description.format(
                        **words, noun=self.noun, list=given and given.title
                    ),
                    "gene_list": given.name if given else "",
                    ours.metric: mean_of_defined(scores, ours.fold_weights),
                    "n_genes": np.mean([len(genes) for genes in rivals[0].gene_sets]),
                }
                rows.append(row | self.paired(*pair))
        return pd.DataFrame(rows)

    def paired(
        self, first: list[Evaluation], second: list[Evaluation], margin: float = 0.0
    ) -> dict[str, Any]:
        """How far the mean score of `first` is ahead of that of `second`, beyond `margin`."""
        shared = min(len(own.splits) for own in (*first, *second))
        ahead, behind = ([own.fold_scores[:shared] for own in side] for side in (first, second))
        differences = np.mean(ahead, axis=0) - np.mean(behind, axis=0) - margin
        ours = self.signature
        if ours.cohort_scores is None:
            lead = self._over_folds(differences)
        else:
            lead = mean_difference(differences, difference_errors(first, second))
        most = float(np.ptp(ours.study.outcome.metrics[ours.metric].limits))
        return lead | {end: np.clip(lead[end], -most, most) for end in ("low", "high")}

    def _over_folds(self, differences: Floats) -> dict[str, Any]:
        """Folds are weighted as in the score, so that the mean difference is that of the scores."""
        defined, weights = ~np.isnan(differences), self.signature.fold_weights[: len(differences)]
        differences = differences * weights / mean_of_defined(weights[defined])
        differences = differences[defined]
        # Folds that all agree, as at an AUC of 1, do not make the difference certain.
        if len(differences) < 2 or np.ptp(differences) < 1e-12:
            unknown = dict.fromkeys(("low", "high", "p"), np.nan)
            return {"difference": mean_of_defined(differences), **unknown}
        ratio = held_out_ratio(self.signature.splits)
        return corrected_t_test(differences[None], ratio).iloc[0].to_dict()

    def size_curve(self) -> pd.DataFrame:
        sizes = self.named("size").items()
        rows = [(size, found.score, pd.Series(found.fold_scores).std()) for size, found in sizes]
        return pd.DataFrame(rows, columns=["size", self.signature.metric, "sd"])


def cross_validate(
    plan: Plan, shuffles: Permutations | None, on_fold: Callable[[], None]
) -> FoldResults:
    evaluations, passes = {}, _passes(plan)
    if shuffles is not None:
        passes[plan.model.preparer(), plan.study].append(partial(_start_test, shuffles))
    for (preparer, study), tasks in passes.items():
        by_fold = map_folds(partial(_run_tasks, tasks, on_fold), preparer, study, plan.splits)
        for key in by_fold[0]:
            folds = [fold[key] for fold in by_fold if key in fold]
            evaluations[key] = Evaluation(study, plan.splits[: len(folds)], folds)
    return FoldResults(
        evaluations, plan.published, noun_of(plan.cohort, plan.settings.feature_name)
    )


def count_folds(plan: Plan) -> int:
    """How often `cross_validate` will report a fold as done."""
    return len(_passes(plan)) * len(plan.splits)


def _run_tasks(
    tasks: list[Task], on_fold: Callable[[], None], training: PreparedFold, split: Split
) -> dict[Key, HeldOut]:
    found = {key: fold for task in tasks for key, fold in task(training, split).items()}
    on_fold()
    return found


def _passes(plan: Plan) -> dict[tuple[Preparer | None, Study], list[Task]]:
    """What to fit in each fold, grouped by the preprocessing and the genes that it needs."""
    model, seed, study = plan.model, plan.seed, plan.study
    is_short = plan.settings.max_genes != "all"
    tasks: list[Task] = [partial(_signature, model, is_short, plan.covariates, seed)]
    if plan.depth is not None:
        tasks.append(partial(_depth, plan.depth.measures))
    if plan.permutations and is_short:
        shuffles, rng = shuffles_of(study), np.random.default_rng([seed, 2])
        labels = np.array([shuffles.draw(rng) for _ in range(_SHUFFLES_FOR_STABILITY)])
        tasks.append(partial(_shuffled, model, labels, seed))
    passes = {(model.preparer(), study): tasks}
    whole = clone(model).set_params(panel=False) if plan.settings.panel else model
    others = {("whole_profile", 0): whole} if plan.settings.panel else {}
    passes.setdefault((whole.preparer(), study), []).extend(
        [partial(_models, others, seed), _size_curve(plan)]
    )
    if plan.published:
        task = partial(_published, plan.published)
        passes.setdefault((whole.preparer(), plan.all_genes), []).append(task)
    return passes


def _signature(
    model: BatchModel,
    is_short: bool,
    covariates: Floats | None,
    seed: int,
    training: PreparedFold,
    split: Split,
) -> dict[Key, HeldOut]:
    """The signature, and the baselines that need its size or its score."""
    (fold,) = fit_and_predict(model, training, split.test, seed)
    inner = cache(lambda: model.inner_outputs(training, model_seed(model, seed)))
    fold = fold._replace(readout=training.study.outcome.learn_readout(training.labels, inner))
    size = max(len(fold.genes), 1) if is_short else training.study.outcome.default_budget()
    gene_sets = [baselines.top_genes(training, size)]
    gene_sets += baselines.random_genes(training, size, seed) if is_short else []
    top, *randoms = baselines.fit_gene_sets(training, gene_sets, split.test)
    found = {("signature", 0): fold, ("t_test", 0): top}
    found |= {("random", number): random for number, random in enumerate(randoms)}
    if covariates is not None:
        alone, both = baselines.fit_covariates(
            covariates, training, split.test, inner(), fold.outputs
        )
        found["clinical", 0] = HeldOut(alone, fold.genes[:0])
        found["clinical_and_genes", 0] = HeldOut(both, fold.genes)
    return found


def _start_test(shuffles: Permutations, training: PreparedFold, split: Split) -> dict[Key, HeldOut]:
    shuffles.start_on(training, split)
    return {}


def _shuffled(
    model: BatchModel, labels: Ints, seed: int, training: PreparedFold, split: Split
) -> dict[Key, HeldOut]:
    """The same fit under each row of permuted `labels`, for the stability of its genes."""
    folds = fit_and_predict(model, training, split.test, seed, labels)
    return {("shuffled", number): fold for number, fold in enumerate(folds)}


def _models(
    models: dict[Key, BatchModel], seed: int, training: PreparedFold, split: Split
) -> dict[Key, HeldOut]:
    return {key: fit_and_predict(own, training, split.test, seed)[0] for key, own in models.items()}


def _size_curve(plan: Plan) -> Task:
    sized = sized_models(plan.model, plan.settings.max_genes, plan.study.matrix.n_genes)
    auto, seed = auto_model(plan.model), model_seed(plan.model, plan.seed)
    wanted = plan.splits[: plan.settings.folds if plan.is_large else None]

    def fit(training: PreparedFold, split: Split) -> dict[Key, HeldOut]:
        if not any(split is own for own in wanted):
            return {}
        folds = fit_for_score(sized.values(), training, split.test, seed)
        found = {("size", size): fold for size, fold in zip(sized, folds, strict=True)}
        return found | _models({} if auto is None else {("auto", 0): auto}, seed, training, split)

    return fit


def _depth(measures: Floats, training: PreparedFold, split: Split) -> dict[Key, HeldOut]:
    outputs = baselines.fit_columns(measures, training, split.test)
    return {("depth", 0): HeldOut(outputs, np.empty(0, dtype=int))}


def _published(lists: list[Published], training: PreparedFold, split: Split) -> dict[Key, HeldOut]:
    refitted = baselines.fit_gene_sets(training, [own.columns for own in lists], split.test)
    found = {("published", number): fold for number, fold in enumerate(refitted)}
    for number, (_, columns, weights) in enumerate(lists):
        if weights is not None:
            found["as_published", number] = baselines.fixed_score(training, columns, weights, split)
    return found
