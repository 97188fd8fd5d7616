"""A matrix with all that is known about its samples and genes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from genejury.arrays import Flags
from genejury.errors import InputError, counted

Chip: TypeAlias = dict[str, list[str]]  # the probes of each gene

ONE_AT_A_TIME = "Give the new samples one cohort at a time."

_MOST_GRADES = 20


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """A matrix with what is known of its samples and genes, as `read` returns it.

    Attributes
    ----------
    X : DataFrame
        Samples x genes, as float32 or float64, with unique text names on both axes.
    y : Series, structured array or None
        The outcome of each row of `X`: text for classes, floats for a continuous outcome, and for
        survival an array with the fields "event" and "time", as scikit-survival takes it.
    groups, batch : Series or None
        One value for each row of `X`, or None where none was asked for.
    samples, features : DataFrame
        The annotation of each row of `X`, and of each column.
    kind : {"counts", "intensities", "logs", "ct"} or None
        What the values are, where the format says so.
    notes : list of str
        What was matched, renamed and left out.
    sources : list of Path
        The files that were read.
    format, genes_in : str or None
        The matrix file's format, and whether its genes were in "rows" or "columns".
    repeated_genes : dict of str to int
        How many genes had each name that the file repeats. All but the first were numbered.
    declined : frozenset of str
        "group", "batch" or both, where the user said that there is none to look for.
    outcome : {"classes", "continuous", "survival"}
        The kind of `y`.
    outcome_columns : tuple of str
        The columns of `samples` that `y` was taken from; for survival, the time and the event.
    cohorts : Series or None
        For several studies that `pool` has joined, the study of each row of `X`. Each study's
        values are still on its own scale.
    cohort_kinds : dict of str to str or None
        The `kind` of each of those studies, in their order.
    cohort_facts : list of dict
        For each study given to `pool`: "cohort", "n_samples", "outcome" (in words), "n_genes",
        "genes_lost" (its own that are not shared), "genes_cost" (those that it alone lacks),
        "duplicates" (the samples dropped) and "left_out" (the reason, or None).
    probes : tuple of dict
        Where genes were made from probes, the probes of each gene, for each platform.
    time_unit : {"days", "weeks", "months", "years"} or None
        The unit of the survival times, where it was given.
    warnings : list of str
        What `pool` could not settle, and may make the scores wrong.

    Examples
    --------
    >>> import genejury as gj
    >>> gj.load_demo().y.value_counts().to_dict()
    {'ALL': 27, 'AML': 11}
    """

    X: pd.DataFrame
    y: pd.Series | np.ndarray | None
    samples: pd.DataFrame
    features: pd.DataFrame
    groups: pd.Series | None = None
    batch: pd.Series | None = None
    kind: str | None = None
    notes: list[str] = field(default_factory=list)
    sources: list[Path] = field(default_factory=list)
    format: str | None = None
    genes_in: str | None = None
    repeated_genes: dict[str, int] = field(default_factory=dict)
    declined: frozenset[str] = frozenset()
    outcome: str = "classes"
    outcome_columns: tuple[str, ...] = ()
    cohorts: pd.Series | None = None
    cohort_kinds: dict[str, str | None] = field(default_factory=dict)
    cohort_facts: list[dict[str, Any]] = field(default_factory=list)
    probes: tuple[Chip, ...] = ()
    time_unit: str | None = None
    warnings: list[str] = field(default_factory=list)

    @property
    def grades(self) -> dict[str, int]:
        """The number that stands for each grade, lowest first; empty if `y` holds no grades."""
        columns = [name for name in self.outcome_columns if name in self.samples]
        if self.outcome != "continuous" or self.y is None or not columns:
            return {}
        y = pd.Series(self.y).dropna().sort_values(kind="stable")
        words = self.samples[columns[0]].reindex(y.index)
        written = pd.to_numeric(words, errors="coerce").astype(float)
        if (y % 1).any() or words.nunique() > _MOST_GRADES or np.allclose(written, y):
            return {}
        return dict(zip(map(str, words), map(int, y), strict=True))

    def __repr__(self) -> str:
        if self.outcome == "classes":
            counts = {} if self.y is None else pd.Series(self.y).value_counts().to_dict()
            about = f"classes={counts}"
        elif self.outcome == "survival" and self.y is not None:
            about = f"survival with {counted(int(self.y['event'].sum()), 'event')}"
        else:
            about = f"{self.outcome} outcome"
        return f"Cohort({len(self.X):,} samples x {self.X.shape[1]:,} genes, {about})"


def refuse_pooled(X: Any, remedy: str) -> None:
    """For a job that would read the cohorts' values as if they were on one scale."""
    if isinstance(X, Cohort) and X.cohorts is not None:
        raise InputError(f"These cohorts are pooled, each on a scale of its own. {remedy}")


def take_samples(cohort: Cohort, kept: Flags) -> Cohort:
    names = "X", "y", "samples", "groups", "batch", "cohorts"
    tables = {name: getattr(cohort, name) for name in names}
    return replace(cohort, **{k: table[kept] for k, table in tables.items() if table is not None})


def with_spelling(cohort: Cohort, places: Mapping[str, int]) -> Cohort:
    """`cohort` with the columns at these `places` under the names that they had elsewhere."""
    own = cohort.X.columns
    names = {own[j]: gene for gene, j in places.items() if str(own[j]) != gene}
    if not names:
        return cohort
    old, new = next(iter(names.items()))
    note = f"Matched {counted(len(names), 'id')} in another form, such as {old!r} for {new!r}."
    return replace(
        cohort,
        X=cohort.X.rename(columns=names),
        features=cohort.features.rename(index=names),
        repeated_genes={names.get(gene, gene): n for gene, n in cohort.repeated_genes.items()},
        notes=[*cohort.notes, note],
    )


def each_cohort(cohort: Cohort) -> dict[str, Cohort]:
    """The studies of a pooled cohort by name, each of its own kind. A single one is called ""."""
    if cohort.cohorts is None:
        return {"": cohort}
    studies = {}
    for name, kind in cohort.cohort_kinds.items():
        own = take_samples(cohort, (cohort.cohorts == name).to_numpy())
        # What pooling filled in for a study that had no groups or batches ties nothing together.
        groups = None if own.groups is None or own.groups.is_unique else own.groups
        batch = None if own.batch is None or own.batch.nunique() < 2 else own.batch
        studies[name] = replace(
            own, kind=kind, groups=groups, batch=batch, cohorts=None, cohort_kinds={}
        )
    return studies
