"""The clinical variables that the genes must add to, from their names to columns of numbers."""

from typing import Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Floats
from genejury.errors import InputError, listed, option
from genejury.io.cohort import Cohort
from genejury.io.lists.plain import read_names
from genejury.io.vocabulary import is_follow_up
from genejury.workflows.discover.set_aside import per_sample

_MOST_LEVELS = 20


def covariate_table(cohort: Cohort, covariates: Any) -> pd.DataFrame:
    """From the names of sample columns, or from the values themselves."""
    if isinstance(covariates, pd.Series | pd.DataFrame | np.ndarray) and covariates.ndim <= 2:
        checks.check_same_samples(cohort.X, covariates, "covariates")
        columns = [column.to_numpy() for _, column in pd.DataFrame(covariates).items()]
        names = pd.DataFrame(covariates).columns.tolist()
    else:
        columns = names = read_names(covariates)
    if not names:
        raise InputError(
            f"No covariate is named. Give names, as in {option('covariates', 'age,stage')}."
        )
    table = {
        name: per_sample(cohort, column, "covariates")
        for name, column in zip(names, columns, strict=True)
    }
    for asked, column in table.items():
        name = str(column.name or asked)
        if name in cohort.outcome_columns:
            raise InputError(
                f"The column {name!r} holds the outcome, so it cannot predict it. Leave it out of "
                f"{option('covariates')}."
            )
        if cohort.outcome == "survival" and is_follow_up(name):
            raise InputError(
                f"The column {name!r} is named as follow-up, which is not known when a prediction "
                f"is made. Leave it out of {option('covariates')}, or rename it if it is known."
            )
    return pd.DataFrame(table)


def encode_covariates(table: pd.DataFrame) -> Floats:
    """Numbers stay, with NaN if missing; each level of any other column gets a 0/1 column."""
    columns = []
    for name, column in table.items():
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        text = column[np.isnan(numbers) & column.notna()].astype(str)
        if np.isinf(numbers).any() or column.nunique() < 2:
            raise InputError(
                f"The covariate '{name}' is infinite somewhere, or the same for all samples. "
                f"Mend it, or leave it out of {option('covariates')}."
            )
        if text.empty:
            columns.append(numbers[:, None])
            continue
        levels = column.astype(str).str.strip().str.casefold().where(column.notna())
        if levels.nunique() > min(_MOST_LEVELS, len(column) // 2):
            raise InputError(
                f"The covariate '{name}' has too many values to be a category, and text among "
                f"them: {listed(text.unique())}, the first for sample '{text.index[0]}'. "
                f"Make them all numbers, or leave it out of {option('covariates')}."
            )
        flags = pd.get_dummies(levels).to_numpy(dtype=float)
        columns.append(np.where(levels.isna().to_numpy()[:, None], np.nan, flags))
    return np.concatenate(columns, axis=1)
