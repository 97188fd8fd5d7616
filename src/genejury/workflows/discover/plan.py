"""Check all the input of the main job, and settle its design, before any model is fitted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Floats, Ints, Split
from genejury.design.cohorts import prepare_cohorts
from genejury.design.confounding import is_confounded
from genejury.design.depth import Depth, equalise_depth
from genejury.design.folds import cohort_splits, plan_folds
from genejury.design.search import with_design
from genejury.design.undeclared import Undeclared
from genejury.errors import InputError, as_path, in_words, option
from genejury.estimators.base import BatchModel
from genejury.evaluation.permutation import PermutationTest
from genejury.io.cohort import Cohort
from genejury.io.samples.suggestions import labels_of
from genejury.metrics.confidence import LEVEL
from genejury.outcomes.kinds import OUTCOMES
from genejury.outcomes.outcome import Outcome
from genejury.outcomes.suitability import KIND_WORDS
from genejury.preprocess.learn import Preparer
from genejury.resampling.draws import as_seed
from genejury.resampling.study import Study, as_matrix, as_study, refuse_outcome_among_genes
from genejury.workflows.discover.candidates import limit_genes, normalisation_of_list
from genejury.workflows.discover.covariates import covariate_table, encode_covariates
from genejury.workflows.discover.gene_sets import GeneSets, find_gene_sets
from genejury.workflows.discover.methods import as_used, build_model
from genejury.workflows.discover.published import Published, find_published
from genejury.workflows.discover.set_aside import set_aside
from genejury.workflows.discover.settings import Settings
from genejury.workflows.pool import pool

_LARGE_STUDY = 500  # samples


@dataclass(frozen=True, eq=False)
class Plan:
    """All that is settled before the first fit.

    Attributes
    ----------
    values : the cohort's matrix as it was read; that of `study` may be equalised for `depth`.
    lone_class : a class whose samples all come from one individual, found without being declared.
        No fold can then hold a group out, so `study` has no groups, and is `confounded`.
    cohort_depths : for pooled cohorts, in place of `depth`: those whose depth predicts the outcome.
    published, all_genes : the given gene lists, and the study whose columns they name. It also
        holds the genes that are no candidates.
    """

    cohort: Cohort
    settings: Settings
    seed: int
    values: Floats
    study: Study
    undeclared: Undeclared
    lone_class: Any
    splits: list[Split]
    duplicates: list[Ints]
    confounded: bool
    model: BatchModel
    covariates: Floats | None
    all_genes: Study
    test: Cohort | None
    depth: Depth | None = None
    cohort_depths: dict[str, Depth] = field(default_factory=dict)
    published: list[Published] = field(default_factory=list)
    gene_sets: GeneSets | None = None

    @property
    def permutations(self) -> int:
        return 0 if self.confounded else self.settings.permutations

    @property
    def is_large(self) -> bool:
        """Whether one round through the samples is precise enough for the report's curves."""
        return len(self.study.labels) >= _LARGE_STUDY

    @property
    def sources(self) -> list[Path]:
        """The files that were read, the matrix first."""
        files = self.settings.given("gene_sets", "gene_map").values()
        named = [as_path(file) for file in files if isinstance(file, str | Path)]
        return [*self.cohort.sources, *(self.test.sources if self.test else []), *named]

    def noting(self, notes: list[str]) -> "Plan":
        return replace(self, cohort=replace(self.cohort, notes=[*self.cohort.notes, *notes]))

    def verdict(self, test: PermutationTest | None) -> str:
        if self.confounded:
            return "confounded" if self.lone_class is None else "too_few"
        if test is None:
            return "untested"
        if test.smallest_p > LEVEL:
            return "too_few"
        return "signal" if test.p <= LEVEL else "no_signal"


def labelled_cohort(X: Any, y: Any, groups: Any, batch: Any) -> Cohort:
    """A Cohort with whatever is given beside it in place of its own; or one made of arrays."""
    if is_several(X):
        if y is not None or not all(map(_is_word_or_none, (groups, batch))):
            raise InputError(
                "With several cohorts, each brings its own outcome, groups and batch. Give them "
                "to genejury.read, and leave out y, groups and batch here."
            )
        X = pool(X)
    if isinstance(X, str | Path):
        raise InputError(f"Read the file first: genejury.read({str(X)!r}, label=...).")
    if isinstance(X, Cohort):
        cohort, table = X, X.X
    else:
        matrix = as_matrix(X)
        table = X if isinstance(X, pd.DataFrame) else matrix.values
        names = matrix.genes.names
        genes = [f"x{column}" for column in range(matrix.n_genes)] if names is None else names
        frame = pd.DataFrame(matrix.values, checks.sample_names(table), genes, copy=False)
        cohort = Cohort(frame, None, pd.DataFrame(index=frame.index), pd.DataFrame(index=genes))
    cohort = with_design(cohort, table, y, groups, batch)
    labels_of(cohort)
    if not isinstance(X, Cohort):
        refuse_outcome_among_genes(as_study(cohort))
    return cohort


def _is_word_or_none(column: Any) -> bool:
    return column is None or isinstance(column, str)


def is_several(X: Any) -> bool:
    """Whether `X` is a collection of cohorts, or of what was meant to be read as cohorts."""
    parts = X.values() if isinstance(X, Mapping) else X if isinstance(X, list | tuple) else ()
    return any(isinstance(part, Cohort | pd.DataFrame | str | Path) for part in parts)


def make_plan(cohort: Cohort, settings: Settings) -> Plan:
    table = None
    if settings.covariates is not None:
        table = covariate_table(cohort, settings.covariates)
        settings = replace(settings, covariates=[str(name) for name in table])
    is_training, training, test, undeclared = set_aside(cohort, settings)
    with undeclared.explaining():
        covariates = None if table is None else encode_covariates(table[is_training])
        plan = _design(training, settings, covariates, test, undeclared)
        if plan.study.cohorts is not None:
            plan = _each_on_its_scale(plan)
        elif not plan.confounded:
            # A test set may leave few genes, and all those that were read show the size factors.
            plan = _on_one_scale(plan, training if settings.test_set is None else cohort)
        plan = _with_gene_lists(plan, training)
    return replace(plan, settings=as_used(plan.settings, plan.model, plan.study.outcome))


def _design(
    all_genes: Cohort,
    settings: Settings,
    covariates: Floats | None,
    test: Cohort | None,
    undeclared: Undeclared,
) -> Plan:
    """The candidate genes, the model and the folds, with the values still as they were read."""
    seed = as_seed(settings.random_state)
    cohort, forced = limit_genes(all_genes, settings)
    study = as_study(cohort)
    if study.cohorts is not None:
        settings, notes = _for_cohorts(settings, study)
        cohort = replace(cohort, notes=[*cohort.notes, *notes])
        kinds = {name: own or settings.kind for name, own in study.cohort_kinds.items()}
        study = replace(study, cohort_kinds=kinds)
    outcome = study.outcome.with_options(study.labels, **_options_of(study.outcome, settings))
    model = build_model(settings, cohort.kind, forced, outcome, seed)
    preparer = _preparer_of(model)
    lone_class = undeclared.lone_class(study)
    folds = undeclared.fitting_folds(study, settings.folds)
    groups = study.groups if lone_class is None else None
    study, splits, duplicates = plan_folds(
        replace(study, outcome=outcome, kind=preparer.kind, groups=groups),
        folds,
        settings.repeats,
        seed,
        group_values=cohort.groups,
        by_likeness=undeclared.by_likeness,
    )
    folds = folds if study.cohorts is None else len(splits)
    everything = study
    if settings.signature is not None and all_genes.X.shape != cohort.X.shape:
        everything = replace(study, matrix=as_matrix(all_genes.X))
    return Plan(
        cohort=cohort,
        settings=replace(settings, folds=folds, portable=preparer.portable),
        seed=seed,
        values=study.matrix.values,
        study=study,
        undeclared=undeclared,
        lone_class=lone_class,
        splits=splits,
        duplicates=duplicates,
        confounded=lone_class is not None or is_confounded(study),
        model=model,
        covariates=covariates,
        all_genes=everything,
        test=test,
    )


def _preparer_of(model: BatchModel) -> Preparer:
    preparer = model.preparer()
    assert preparer is not None
    return preparer


def _each_on_its_scale(plan: Plan) -> Plan:
    """Equalise each cohort, and standardise it unless the model is portable."""
    standardise = not plan.settings.portable
    if standardise:
        plan.model.set_params(kind="logs", normalise="none")
    prepare = partial(prepare_cohorts, equalise=plan.settings.equalise, standardise=standardise)
    plan, depths = _with_values(plan, prepare)
    return replace(plan, cohort_depths=depths)


def _on_one_scale(plan: Plan, profiles: Cohort) -> Plan:
    """Settle whether a list of genes can be normalised, and equalise depth."""
    settings, model, preparer = plan.settings, plan.model, _preparer_of(plan.model)
    _refuse_folds_without_pairs(plan.study.in_classes(), plan.splits[: settings.folds])
    is_limited = profiles.X.shape != plan.cohort.X.shape
    if is_limited and preparer.normalise == "auto" and not (settings.panel or preparer.portable):
        preparer = replace(
            preparer, normalise=normalisation_of_list(profiles, plan.study, preparer)
        )
        model.set_params(normalise=preparer.normalise)
        if preparer.normalise == "none":
            plan = plan.noting(["The genes that are left cannot show a sample's size factor."])
    allowed = settings.equalise and preparer.normalise != "none"
    plan, depth = _with_values(plan, partial(equalise_depth, preparer=preparer, allowed=allowed))
    if depth is not None and depth.is_equalised:
        model.set_params(kind=plan.study.kind, impute=depth.imputation(preparer.impute))
    return replace(plan, depth=depth)


def _with_values(plan: Plan, treat: Callable[[Study], tuple[Study, Any]]) -> tuple[Plan, Any]:
    """Treat the candidates, and all genes alike. Also gives what was found for the candidates."""
    study, found = treat(plan.study)
    all_genes = study if plan.all_genes is plan.study else treat(plan.all_genes)[0]
    return replace(plan, study=study, all_genes=all_genes), found


def _with_gene_lists(plan: Plan, all_genes: Cohort) -> Plan:
    settings = plan.settings
    if settings.signature is not None:
        published, notes = find_published(all_genes, settings.signature, plan.study.outcome)
        plan = replace(plan.noting(notes), published=published)
    if settings.gene_sets is not None:
        gene_sets, notes = find_gene_sets(plan.cohort, settings.gene_sets)
        plan = replace(plan.noting(notes), gene_sets=gene_sets)
    return plan


def _for_cohorts(settings: Settings, study: Study) -> tuple[Settings, list[str]]:
    for name in settings.given("normalise", "panel"):
        raise InputError(
            f"Each cohort is on a scale of its own, so {option(name)} cannot apply to them all. "
            "Leave it out."
        )
    notes = cohort_splits(study)[1]
    if unused := settings.given("folds", "repeats"):
        notes.append(
            f"Each cohort is held out once, so {in_words([*map(option, unused)])} had no effect."
        )
    return replace(settings, portable=settings.portable is not False, repeats=1), notes


def _options_of(outcome: Outcome, settings: Settings) -> dict[str, Any]:
    for other in OUTCOMES.values():
        for name in settings.given(*other.options) if other.kind != outcome.kind else ():
            raise InputError(
                f"{option(name)} is for {KIND_WORDS[other.kind].name}, not for "
                f"{KIND_WORDS[outcome.kind].name}. Leave it out."
            )
    return settings.given(*outcome.options)


def _refuse_folds_without_pairs(study: Study, one_repeat: list[Split]) -> None:
    if study.batch is None:
        return
    cells = study.batch * len(study.levels) + study.labels
    tests = [split.test for split in one_repeat]
    if sum(len(np.unique(cells[rows])) > len(np.unique(study.batch[rows])) for rows in tests) > 1:
        return
    raise InputError(
        "The batches are so small that a fold hardly ever holds two samples from one batch to "
        f"compare. If they are matched sets, give them as {option('groups')} in place of "
        f"{option('batch')}; or lower {option('folds')}."
    )
