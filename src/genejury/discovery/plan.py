"""Check all the input of the main job, before any of its computing."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Floats, Ints
from genejury.discovery.candidates import find_genes, limit_genes
from genejury.discovery.methods import build_model
from genejury.discovery.set_aside import per_sample, set_aside, take_samples
from genejury.errors import InputError, listed
from genejury.estimators.base import BatchClassifier
from genejury.evaluation.batches import is_confounded
from genejury.evaluation.cutoff import CutoffRule, find_positive
from genejury.evaluation.settings import Settings
from genejury.evaluation.splits import plan_folds
from genejury.evaluation.yardsticks import encode_covariates
from genejury.io.cohort import Cohort
from genejury.io.lists.plain import read_names
from genejury.io.samples.columns import labels_of
from genejury.resampling.draws import as_seed
from genejury.resampling.folds import Split
from genejury.resampling.study import Study, as_matrix, as_study


@dataclass(frozen=True, eq=False)
class Plan:
    """`published` is a study of all genes, candidates or not, and the given list's columns."""

    cohort: Cohort
    settings: Settings
    seed: int
    study: Study
    splits: list[Split]
    copies: list[Ints]
    confounded: bool
    model: BatchClassifier
    rule: CutoffRule | None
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
    columns: dict[str, Any] = {
        name: pd.Series(checks.as_column(column, table, name), cohort.X.index)
        for name, column in given.items()
        if column is not None
    }
    cohort = replace(cohort, **columns)
    labels_of(cohort)
    return cohort


def make_plan(cohort: Cohort, settings: Settings) -> Plan:
    seed = as_seed(settings.random_state)
    covariates = _covariate_table(cohort, settings.covariates)
    is_training, test, notes = set_aside(cohort, settings)
    if not is_training.all():
        cohort = take_samples(cohort, is_training)
    all_genes = cohort
    cohort, forced = limit_genes(cohort, settings)
    kind = settings.kind or cohort.kind
    model = build_model(settings, kind, forced, seed)
    study, splits, copies = plan_folds(
        as_study(cohort), settings.folds, settings.repeats, seed, None, kind, cohort.groups
    )
    confounded = is_confounded(study)
    if not confounded:
        _refuse_folds_without_pairs(study, splits, settings.folds)
    published = None
    if settings.signature is not None:
        columns, absent = find_genes(all_genes, settings.signature, "--signature")
        same_genes = all_genes.X.shape == cohort.X.shape
        published = study if same_genes else replace(study, matrix=as_matrix(all_genes.X)), columns
        if absent:
            notes.append(f"Genes of the given list that the matrix lacks: {listed(absent, 20)}.")
    return Plan(
        replace(cohort, notes=[*cohort.notes, *notes]),
        settings,
        seed,
        study,
        splits,
        copies,
        confounded,
        model,
        _cutoff_rule(study, settings),
        None if covariates is None else encode_covariates(covariates[is_training]),
        published,
        test,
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


def _cutoff_rule(study: Study, settings: Settings) -> CutoffRule | None:
    positive = find_positive(study.classes, settings.positive)
    if positive is not None:
        return CutoffRule(positive, settings.sensitivity, settings.specificity)
    if settings.sensitivity or settings.specificity or settings.prevalence:
        raise InputError(
            f"--sensitivity, --specificity and --prevalence need two classes, but there are "
            f"{len(study.classes)}. Leave them out, or merge classes with --classes."
        )
    return None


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
