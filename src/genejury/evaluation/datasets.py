"""The data sets of a comparison, each with its splits."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.errors import InputError, listed
from genejury.evaluation.evaluate import fold_aucs
from genejury.evaluation.splits import make_splits
from genejury.io.cohort import Cohort
from genejury.io.columns import sample_column
from genejury.resampling.folds import Split
from genejury.resampling.study import Study, as_study

_SIDES = {"train": "train", "training": "train", "test": "test", "testing": "test"}


def as_datasets(X: Any, y: Any, groups: Any, batch: Any) -> dict[str, tuple[Any, Study]]:
    """By name, each data set as it was given and as a study."""
    if not isinstance(X, Mapping):
        return {"data": (X, as_study(X, y, groups, batch))}
    if not X or any(column is not None for column in (y, groups, batch)):
        raise InputError(
            "Several data sets are given as {name: Cohort} or {name: (X, y)}, with at least one "
            "entry, and with no y, groups or batch beside them."
        )
    datasets = {}
    for name, data in X.items():
        with naming(name, X):
            study = as_study(*data) if isinstance(data, tuple) else as_study(data)
        datasets[str(name)] = data, study
    return datasets


@contextmanager
def naming(dataset: str, datasets: Mapping[str, Any]) -> Iterator[None]:
    """Say which of several data sets an error is about."""
    try:
        yield
    except InputError as error:
        if len(datasets) == 1:
            raise
        raise InputError(f"Data set {dataset!r}: {error}") from error


@dataclass(frozen=True)
class Protocol:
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

    def splits(self, data: Any, study: Study) -> tuple[list[Split], str]:
        """The splits, and a few words on where they came from."""
        if self.cv is not None:
            return make_splits(study, 0, 0, self.seed, self.cv), "the given splits"
        if self.split is not None:
            return _given_split(data, study, self.split), "the given split"
        if self.holds_out and not self._cross_validates:
            if isinstance(data, Cohort) and "split" in data.samples.columns.str.strip().str.lower():
                return _given_split(data, study, "split"), "its own split column"
            return make_splits(study, 3, 1, self.seed)[-1:], "a third held out at random"
        folds = 5 if self.folds is None else self.folds
        repeats = 4 if self.repeats is None else self.repeats
        return make_splits(study, folds, repeats, self.seed), f"{repeats} x {folds} folds"


def _given_split(data: Any, study: Study, split: Any) -> list[Split]:
    if isinstance(split, str):
        if not isinstance(data, Cohort):
            raise InputError(
                f"split={split!r} names a column, which only a Cohort has. Give 'train' or 'test' "
                "for each sample instead."
            )
        split = sample_column(data.samples, split, "--split")
    table = data.X if isinstance(data, Cohort) else data[0] if isinstance(data, tuple) else data
    marks = pd.Series(checks.as_column(split, table, "split"), dtype=object)
    sides = marks.map(lambda mark: _SIDES.get(str(mark).strip().lower()))
    if sides.isna().any() or sides.nunique() < 2:
        raise InputError(
            f"The split holds {listed(marks.unique())}. It must say 'train' or 'test' for every "
            "sample, with some of each."
        )
    rows = [(np.flatnonzero(sides == "train"), np.flatnonzero(sides == "test"))]
    return make_splits(study, 0, 0, 0, rows)


def refuse_unscorable(study: Study, splits: list[Split], metric: str) -> None:
    """Whatever the metric, classes that never meet in a batch cannot be told from batches."""
    if metric != "auc" and study.batch is None:
        return
    guesses = [np.ones((len(split.test), len(study.classes))) for split in splits]
    if not np.isnan(fold_aucs(study.labels, splits, guesses, study.batch)).all():
        return
    if study.batch is None:
        raise InputError(
            "No test set holds two classes, so there is no AUC. Use larger test sets, or the "
            "metric error_rate."
        )
    raise InputError(
        "No test set holds two classes from one batch, so a model that tells the classes apart "
        "may only be telling the batches apart. Use batches that hold more than one class."
    )
