"""Set test samples aside, untouched, for one evaluation at the end."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Flags, Ints
from genejury.design.given_split import is_for_training, refuse_shared_groups
from genejury.design.groups import duplicates_in_design, join_duplicates
from genejury.design.search import find_undeclared, with_undeclared_within
from genejury.design.shared_samples import earlier_copies
from genejury.design.undeclared import Undeclared
from genejury.errors import InputError, counted, listed, option
from genejury.evaluation.new_outcomes import with_found_design
from genejury.io.cohort import Cohort, each_cohort, take_samples
from genejury.io.samples.columns import sample_column
from genejury.outcomes.kinds import OUTCOMES
from genejury.outcomes.suitability import KIND_WORDS
from genejury.workflows.discover.settings import Settings
from genejury.workflows.pool import match_test_set


def per_sample(cohort: Cohort, column: Any, keyword: str) -> pd.Series:
    """A column of the cohort's sample table by its name, or the values themselves."""
    if isinstance(column, str):
        return sample_column(cohort.samples, column, option(keyword))
    values = checks.as_column(column, cohort.X, keyword)
    return pd.Series(values, cohort.X.index, name=getattr(column, "name", None))


def set_aside(
    cohort: Cohort, settings: Settings
) -> tuple[Flags, Cohort, Cohort | None, Undeclared]:
    """The rows to train on, the training and the test cohort, and any undeclared design.

    The design that shapes the model is found in the training samples alone.
    """
    is_training, test, used = np.ones(len(cohort.X), dtype=bool), settings.test_set, []
    training = cohort if cohort.cohorts is None else with_undeclared_within(cohort)
    if settings.split is not None:
        if cohort.cohorts is not None:
            raise InputError(
                f"Each cohort is already held out in turn, so {option('split')} does not apply. "
                f"Leave it out, or give one cohort as {option('test_set')}."
            )
        marks = per_sample(cohort, settings.split, "split")
        is_training, used = is_for_training(marks), [marks.name]
        training, test = take_samples(cohort, is_training), take_samples(cohort, ~is_training)
    found = find_undeclared(training, used)
    training = replace(found.applied(training), notes=[*found.notes, *training.notes])
    if test is None:
        return is_training, training, None, found
    if not isinstance(test, Cohort) or test.y is None:
        raise InputError("test_set must be a Cohort with an outcome: read it with genejury.read.")
    if test.outcome != training.outcome:
        raise InputError(
            f"The training set was read for {KIND_WORDS[training.outcome].name}, but the test set "
            f"for {KIND_WORDS[test.outcome].name}. Read both with the same options."
        )
    test = found.applied(test)
    if settings.split is None:
        portable = settings.portable
        if portable is None:
            portable = cohort.cohorts is not None or getattr(settings.method, "portable", False)
        training, test = match_test_set(training, test, settings.gene_map, portable)
    else:
        # A patient with one sample on each side shows only in all samples together.
        whole = find_undeclared(cohort, used)
        with whole.explaining():
            _refuse_shared_groups(whole.applied(training), test := whole.applied(test))
    with found.explaining():
        _refuse_shared_groups(training, test)
    if settings.split is None:  # a second cohort may name its patients in a way of its own
        test = with_found_design(test)
    test, notes = _without_duplicates(training, test, settings.split is None)
    return is_training, replace(training, notes=[*training.notes, *notes]), test, found


def _refuse_shared_groups(training: Cohort, test: Cohort) -> None:
    if training.groups is not None and test.groups is not None:
        refuse_shared_groups(training.groups, test.groups)


def _without_duplicates(
    training: Cohort, test: Cohort, is_second_cohort: bool
) -> tuple[Cohort, list[str]]:
    notes = [f"{counted(len(test.X), 'test sample')} took no part in any fitting."]
    seen, test = _find_duplicates(training, test)
    if is_second_cohort:  # which may be on another scale
        aligned = replace(test, X=test.X[training.X.columns])
        seen |= earlier_copies([*each_cohort(training).values(), aligned])[-1] >= 0
    if seen.all():
        raise InputError(
            "Every test sample duplicates a training sample, so it can show nothing. "
            "Give independent samples as the test set."
        )
    if seen.any():
        names = listed(test.X.index[seen])
        notes.append(
            "Left out of the test set, as duplicates of training samples or in a group with one: "
            f"{names}."
        )
        test = take_samples(test, ~seen)
    return test, notes


def _find_duplicates(training: Cohort, test: Cohort) -> tuple[Flags, Cohort]:
    """The test samples that are tied to a training sample, and `test` with duplicates grouped."""
    n_training, genes = len(training.X), training.X.columns
    values = np.concatenate([checks.as_values(side.X[genes]) for side in (training, test)])
    # Samples that make up a whole class are not duplicates for being alike.
    labels = _codes(training.y, test.y) if OUTCOMES[training.outcome].levels_are_names else None
    duplicates = duplicates_in_design(
        values, training.kind, labels, None, _codes(training.batch, test.batch)
    )
    tied: Ints = np.arange(len(values))
    if test.groups is not None:
        tied[n_training:] = n_training + pd.factorize(test.groups, use_na_sentinel=False)[0]
    if duplicates:
        tied = join_duplicates(tied, duplicates, len(values))
    # Duplicates within the test set count once in its intervals.
    if any((rows >= n_training).sum() > 1 for rows in duplicates):
        test = replace(test, groups=pd.Series(tied[n_training:], test.X.index))
    return np.isin(tied[n_training:], tied[:n_training]), test


def _codes(training: pd.Series | None, test: pd.Series | None) -> Ints | None:
    if training is None or test is None:
        return None
    return pd.factorize(pd.concat([training, test]).astype(str), use_na_sentinel=False)[0]
