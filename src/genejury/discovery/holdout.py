"""Set test samples aside, untouched, for one evaluation at the end."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Flags
from genejury.errors import InputError, listed
from genejury.evaluation.settings import Settings
from genejury.io.cohort import Cohort
from genejury.io.columns import sample_column
from genejury.preprocess.copies import find_copies

_TRAINING = ("train", "training", "discovery", "development")
_TEST = ("test", "testing", "validation", "holdout", "external")


def per_sample(cohort: Cohort, column: Any, option: str) -> pd.Series:
    """A column of the cohort's sample table by its name, or the values themselves."""
    if isinstance(column, str):
        return sample_column(cohort.samples, column, option)
    values = checks.as_column(column, cohort.X, option.lstrip("-"))
    return pd.Series(values, cohort.X.index, name=getattr(column, "name", None))


def take_samples(cohort: Cohort, kept: Flags) -> Cohort:
    tables = {name: getattr(cohort, name) for name in ("X", "y", "samples", "groups", "batch")}
    return replace(cohort, **{k: table[kept] for k, table in tables.items() if table is not None})


def set_aside(cohort: Cohort, settings: Settings) -> tuple[Flags, Cohort | None, list[str]]:
    """The samples to train on, the test cohort if there is one, and notes on both."""
    is_training, test = np.ones(len(cohort.X), dtype=bool), settings.test_set
    if settings.split is not None:
        is_training = _is_training(per_sample(cohort, settings.split, "--split"))
        test = take_samples(cohort, ~is_training)
    if test is None:
        return is_training, None, []
    if not isinstance(test, Cohort) or test.y is None:
        raise InputError("test_set must be a Cohort with labels: read it with genejury.read.")
    if cohort.groups is not None and test.groups is not None:
        shared = test.groups[test.groups.isin(cohort.groups[is_training])].unique()
        if len(shared):
            raise InputError(
                f"Groups {listed(shared)} have samples in both the training and the test set, "
                "which would flatter the result. Put each group on one side; or if these are "
                "different patients with one name, rename them."
            )
    notes = [f"{len(test.X):,} test samples were set aside, and took no part in any fitting."]
    seen = _copies_of_training(cohort, is_training, test)
    if seen.all():
        raise InputError(
            "Every test sample is a copy of a training sample, so it can show nothing. "
            "Give independent samples as the test set."
        )
    if seen.any():
        names = listed(test.X.index[seen])
        notes.append(f"Left out of the test set, as copies of training samples: {names}.")
        test = take_samples(test, ~seen)
    return is_training, test, notes


def _is_training(column: pd.Series) -> Flags:
    words = column.astype(str).str.strip().str.casefold()
    is_training, is_test = words.isin(_TRAINING).to_numpy(), words.isin(_TEST).to_numpy()
    if not (is_training | is_test).all():
        row = np.flatnonzero(~is_training & ~is_test)[0]
        raise InputError(
            f"--split: sample '{column.index[row]}' has the value '{column.iloc[row]}'. "
            "Mark every sample as 'train' or 'test'."
        )
    if is_training.all() or is_test.all():
        raise InputError("--split puts all samples on one side. Mark some 'train' and some 'test'.")
    return is_training


def _copies_of_training(cohort: Cohort, is_training: Flags, test: Cohort) -> Flags:
    seen = np.zeros(len(test.X), dtype=bool)
    genes = cohort.X.columns.intersection(test.X.columns)
    if len(genes):
        parts = [checks.as_values(cohort.X[genes])[is_training], checks.as_values(test.X[genes])]
        n_training = len(parts[0])
        for rows in find_copies(np.concatenate(parts), cohort.kind):
            seen[rows[rows >= n_training] - n_training] = rows.min() < n_training
    return seen
