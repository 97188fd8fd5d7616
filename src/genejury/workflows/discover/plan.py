"""Check all the input of the main job, before any of its computing."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Floats, Ints
from genejury.design.confounding import is_confounded
from genejury.design.depth import Depth, equalise_depth
from genejury.design.folds import Split, plan_folds
from genejury.design.undeclared import Undeclared, is_declined, study_with_undeclared
from genejury.errors import InputError, listed
from genejury.estimators.base import BatchClassifier
from genejury.evaluation.baselines import encode_covariates
from genejury.evaluation.cutoff import CutoffRule
from genejury.evaluation.settings import Settings
from genejury.io.cohort import Cohort
from genejury.io.lists.plain import read_names
from genejury.io.samples.columns import labels_of
from genejury.model.labels import find_positive
from genejury.resampling.draws import as_seed
from genejury.resampling.study import Study, as_matrix, as_study
from genejury.workflows.discover.candidates import find_genes, limit_genes, normalisation_of_list
from genejury.workflows.discover.methods import as_used, build_model
from genejury.workflows.discover.set_aside import per_sample, set_aside, take_samples


@dataclass(frozen=True, eq=False)
class Plan:
    """All that is settled before the first fit.

    Attributes
    ----------
    values : the cohort's matrix as it was read; that of `study` may be equalised for `depth`.
    lone_class : a class whose samples all come from one individual, found without being declared.
        No fold can then hold a group out, so `study` has none, and is `confounded`.
    published : a study of all genes, candidates or not, and the given list's columns.
    """

    cohort: Cohort
    settings: Settings
    seed: int
    values: Floats
    study: Study
    undeclared: Undeclared
    lone_class: Any
    depth: Depth | None
    splits: list[Split]
    copies: list[Ints]
    confounded: bool
    model: BatchClassifier
    rule: CutoffRule
    positive_guessed: bool
    covariates: Floats | None
    published: tuple[Study, Ints] | None
    test: Cohort | None


def labelled_cohort(X: Any, y: Any, groups: Any, batch: Any) -> Cohort:
    """A Cohort as it is but for what is given beside it; or one made of arrays."""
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
    given = {"y": y, "groups": groups, "batch": batch}
    for role, name in ("group", "groups"), ("batch", "batch"):
        if is_declined(given[name]):
            given[name], unset = None, cast("dict[str, Any]", {name: None})
            cohort = replace(cohort, declined=cohort.declined | {role}, **unset)
    columns: dict[str, Any] = {
        name: pd.Series(checks.as_column(column, table, name), cohort.X.index)
        for name, column in given.items()
        if column is not None
    }
    cohort = replace(cohort, **columns)
    labels_of(cohort)
    return cohort


def make_plan(cohort: Cohort, settings: Settings) -> Plan:
    covariates = _covariate_table(cohort, settings.covariates)
    used = [settings.split] if isinstance(settings.split, str) else []
    undeclared = study_with_undeclared(cohort, None, None, None, used=used)[1]
    cohort = replace(undeclared.applied(cohort), notes=[*undeclared.notes, *cohort.notes])
    with undeclared.explaining():
        return _plan(cohort, settings, covariates, undeclared)


def _plan(
    cohort: Cohort, settings: Settings, covariates: pd.DataFrame | None, undeclared: Undeclared
) -> Plan:
    seed = as_seed(settings.random_state)
    is_training, test, notes = set_aside(cohort, settings, undeclared)
    if not is_training.all():
        cohort = take_samples(cohort, is_training)
    all_genes = cohort
    cohort, forced = limit_genes(cohort, settings)
    study = as_study(cohort)
    model = build_model(settings, cohort.kind, forced, len(study.classes), seed)
    preparer = model.preparer()
    assert preparer is not None
    lone_class = undeclared.lone_class(study)
    folds = undeclared.fitting_folds(study, settings.folds)
    study = replace(study, kind=preparer.kind, groups=study.groups if lone_class is None else None)
    study, splits, copies = plan_folds(
        study,
        folds,
        settings.repeats,
        seed,
        None,
        cohort.groups,
        by_likeness=undeclared.by_likeness,
    )
    confounded = lone_class is not None or is_confounded(study)
    if not confounded:
        _refuse_folds_without_pairs(study, splits, folds)

    is_limited = all_genes.X.shape != cohort.X.shape
    if is_limited and preparer.normalise == "auto" and not settings.panel and not confounded:
        preparer = replace(preparer, normalise=normalisation_of_list(all_genes, study, preparer))
        model.set_params(normalise=preparer.normalise)
        if preparer.normalise == "none":
            notes.append("The genes that are left cannot show a sample's size factor.")

    def equalised(study: Study) -> tuple[Study, Depth | None]:
        allowed = settings.equalise and preparer.normalise != "none"
        return (study, None) if confounded else equalise_depth(study, preparer, allowed=allowed)

    as_read = study
    study, depth = equalised(as_read)
    if depth is not None and depth.is_equalised:
        model.set_params(kind=study.kind, impute=depth.imputation(preparer.impute))
    published = None
    if settings.signature is not None:
        columns, absent = find_genes(all_genes, settings.signature, "--signature")
        published = study, columns
        if is_limited:
            published = equalised(replace(as_read, matrix=as_matrix(all_genes.X)))[0], columns
        if absent:
            notes.append(f"Genes of the given list that the matrix lacks: {listed(absent, 20)}.")
    positive, positive_guessed = _positive(study, settings)
    return Plan(
        cohort=replace(cohort, notes=[*cohort.notes, *notes]),
        settings=replace(as_used(settings, model, len(study.classes)), folds=folds),
        seed=seed,
        values=as_read.matrix.values,
        study=study,
        undeclared=undeclared,
        lone_class=lone_class,
        depth=depth,
        splits=splits,
        copies=copies,
        confounded=confounded,
        model=model,
        rule=CutoffRule(positive, settings.sensitivity, settings.specificity),
        positive_guessed=positive_guessed,
        covariates=None if covariates is None else encode_covariates(covariates[is_training]),
        published=published,
        test=test,
    )


def _covariate_table(cohort: Cohort, covariates: Any) -> pd.DataFrame | None:
    if covariates is None:
        return None
    if isinstance(covariates, pd.Series | pd.DataFrame | np.ndarray):
        checks.check_same_samples(cohort.X, covariates, "covariates")
        columns = [column.to_numpy() for _, column in pd.DataFrame(covariates).items()]
        names = pd.DataFrame(covariates).columns.tolist()
    else:
        columns = names = read_names(covariates)
    if not names:
        raise InputError("--covariates names no column. Give names with commas, such as age,stage.")
    pairs = zip(names, columns, strict=True)
    return pd.DataFrame(
        {name: per_sample(cohort, column, "--covariates") for name, column in pairs}
    )


def _positive(study: Study, settings: Settings) -> tuple[int | None, bool]:
    if len(study.classes) == 2:
        return find_positive(study.classes.tolist(), settings.positive)
    if settings.positive is not None:
        raise InputError(
            f"--positive names the case among two classes, but there are {len(study.classes)}: "
            f"{listed(study.classes)}. Leave it out, or merge classes with --classes."
        )
    if settings.sensitivity or settings.specificity or settings.prevalence:
        raise InputError(
            f"--sensitivity, --specificity and --prevalence need two classes, but there are "
            f"{len(study.classes)}. Leave them out, or merge classes with --classes."
        )
    return None, False


def _refuse_folds_without_pairs(study: Study, splits: list[Split], n_folds: int) -> None:
    if study.batch is None:
        return
    cells = study.batch * len(study.classes) + study.labels
    tests = [split.test for split in splits[:n_folds]]
    if sum(len(np.unique(cells[rows])) > len(np.unique(study.batch[rows])) for rows in tests) > 1:
        return
    raise InputError(
        "The batches are so small that the folds hardly ever hold two classes from one batch. If "
        "they are matched sets, give them as --group in place of --batch; or use fewer --folds."
    )
