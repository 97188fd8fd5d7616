"""The data sets of a comparison, each with its splits."""

from collections.abc import Iterator, Mapping, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Split
from genejury.design.confounding import is_confounded
from genejury.design.folds import plan_folds
from genejury.design.given_split import is_for_training, refuse_shared_groups
from genejury.design.search import study_with_undeclared
from genejury.design.undeclared import Undeclared
from genejury.errors import InputError, check_integer, listed, option
from genejury.evaluation.held_out import HeldOut
from genejury.evaluation.model_kinds import refuse_other_kind
from genejury.evaluation.result import Evaluation
from genejury.io.cohort import Cohort, refuse_pooled
from genejury.io.names import folded
from genejury.io.samples.columns import sample_column
from genejury.io.samples.suggestions import labels_of
from genejury.resampling.study import Study

# For each kind: what batch may follow, what a batch must hold, and what a test set must hold.
_NEEDS = {
    "classes": ("class", "more than one class", "two classes"),
    "continuous": ("the outcome", "both low and high values", "two values of the outcome"),
    "survival": ("survival", "both short and long survival", "a sample that outlived an event"),
}


class Dataset(NamedTuple):
    """As it was `given`; as a study; and what was found in it without being declared."""

    given: Any
    study: Study
    undeclared: Undeclared


def as_datasets(
    X: Any, y: Any, groups: Any, batch: Any, kind: str | None, *, look: bool
) -> dict[str, Dataset]:
    """Each data set by name. `kind` is that of the models, where they have one.

    With `look`, a group or batch that is not given is looked for.
    """

    def dataset(
        given: Any, X: Any, y: Any = None, groups: Any = None, batch: Any = None
    ) -> Dataset:
        refuse_pooled(X, "To compare models in each, give them as {name: Cohort}.")
        if kind is not None:
            refuse_other_kind(kind, X, y)
        outcome = kind
        if y is None and isinstance(X, Cohort):
            y, outcome = labels_of(X), X.outcome
        found = study_with_undeclared(X, y, groups, batch, look=look, outcome=outcome)
        return Dataset(given, *found)

    if not isinstance(X, Mapping):
        return {"data": dataset(X, X, y, groups, batch)}
    if not X or any(column is not None for column in (y, groups, batch)):
        raise InputError(
            "Several data sets are given as {name: Cohort} or {name: (X, y)}, with at least one "
            "entry, and with no y, groups or batch beside them."
        )
    datasets = {}
    for name, data in X.items():
        with naming(name, X):
            datasets[str(name)] = dataset(data, *(data if isinstance(data, tuple) else [data]))
    return datasets


@contextmanager
def naming(dataset: str, datasets: Sized) -> Iterator[None]:
    """Say which of several data sets an error is about."""
    try:
        yield
    except InputError as error:
        if len(datasets) == 1:
            raise
        raise InputError(f"Data set {dataset!r}: {error}") from error


@dataclass(frozen=True)
class Splitting:
    """How to split a data set. `holds_out` applies where none of the others is given."""

    folds: int | None
    repeats: int | None
    cv: Any
    split: Any
    holds_out: bool
    seed: int

    def __post_init__(self) -> None:
        ways = {
            "folds or repeats": self._cross_validates or None,
            "cv": self.cv,
            "split": self.split,
        }
        if len(given := [name for name, way in ways.items() if way is not None]) > 1:
            raise InputError(f"Each of {listed(given)} says how to split the samples. Give one.")

    @property
    def _cross_validates(self) -> bool:
        return self.folds is not None or self.repeats is not None

    def given(self, data: Any, study: Study) -> list[Split] | None:
        """The one split that `split`, or the data set's own column, marks."""
        if self.split is not None:
            return _given_split(data, study, self.split)
        is_left_to_data = self.holds_out and self.cv is None and not self._cross_validates
        if is_left_to_data and has_split_column(data):
            return _given_split(data, study, "split")
        return None

    def plan(self, dataset: Dataset) -> tuple[Study, list[Split], str]:
        """The study with duplicates tied together, its splits, and how they were made, in words."""
        data, study, undeclared = dataset
        folds = check_integer("folds", 5 if self.folds is None else self.folds, 2)
        folds = undeclared.fitting_folds(study, folds)
        repeats = 4 if self.repeats is None else self.repeats
        cv, origin, kept = self.cv, f"{repeats} x {folds} folds", slice(None)
        if cv is not None:
            origin = "the given splits"
        elif (cv := self.given(data, study)) is not None:
            origin = "its own split column" if self.split is None else "the given split"
        elif self.holds_out and not self._cross_validates:
            folds, repeats, kept, origin = 3, 1, slice(2, 3), "a third held out at random"
        named = data.groups if isinstance(data, Cohort) else None
        study, splits, duplicates = plan_folds(
            study, folds, repeats, self.seed, cv, named, by_likeness=undeclared.by_likeness
        )
        if duplicates:
            pairs = listed(" = ".join(map(str, study.samples[rows])) for rows in duplicates)
            origin += f". No model was tested on a duplicate of a sample that it had seen: {pairs}"
        return study, splits[kept], origin


def has_split_column(data: Any) -> bool:
    return isinstance(data, Cohort) and "split" in map(folded, map(str, data.samples.columns))


def _given_split(data: Any, study: Study, split: Any) -> list[Split]:
    if isinstance(split, str):
        if not isinstance(data, Cohort):
            raise InputError(
                f"split={split!r} names a column, which only a Cohort has. Give 'train' or 'test' "
                "for each sample instead."
            )
        split = sample_column(data.samples, split, option("split"))
    table = data.X if isinstance(data, Cohort) else data[0] if isinstance(data, tuple) else data
    training = is_for_training(pd.Series(checks.as_column(split, table, "split"), study.samples))
    if isinstance(data, Cohort) and data.groups is not None:
        refuse_shared_groups(data.groups[training], data.groups[~training])
    return [Split(np.flatnonzero(training), np.flatnonzero(~training))]


def refuse_unscorable(study: Study, splits: list[Split], metric: str) -> None:
    outcome, mixture, pair = _NEEDS[study.outcome.kind]
    if is_confounded(study):
        raise InputError(
            f"Batch follows {outcome} so closely that a model that seems to predict may only be "
            f"telling the batches apart. A comparison needs batches that hold {mixture}."
        )
    guesses = [np.ones((len(split.test), study.outcome.n_outputs)) for split in splits]
    blind = Evaluation(study, splits, [HeldOut(guess, np.empty(0, int)) for guess in guesses])
    if not np.isnan(blind.mean(metric)):
        return
    if study.batch is not None:
        raise InputError(
            f"In no test set does one batch hold {pair}, so a score may only show that batches "
            f"differ. Use larger test sets, from batches that hold {mixture}."
        )
    metrics = study.outcome.metrics
    raise InputError(
        f"No test set holds {pair}, so there is no {metrics[metric].words}. Use larger test sets"
        + (", or the metric error_rate." if "error_rate" in metrics else ".")
    )
