"""A checked matrix with its outcome and design, as numbers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Floats, Ints, Labels
from genejury.errors import InputError, listed
from genejury.io.cohort import Cohort
from genejury.outcomes.kinds import OUTCOMES, kind_of
from genejury.outcomes.outcome import Outcome
from genejury.parallel.blocks import even_blocks
from genejury.parallel.threads import map_threads
from genejury.resampling.matrix import GeneMatrix
from genejury.resampling.resamples import Resamples

_CELLS_PER_STEP = 1 << 22


def sklearn_targets(resamples: Resamples) -> Labels:
    """The levels for scikit-learn, which would take the classes 0.5 and 1.5 for a measurement."""
    levels, are_names = resamples.outcome.levels, resamples.outcome.levels_are_names
    return np.arange(len(levels)) if are_names and checks.has_fractions(levels) else levels


@dataclass(frozen=True, eq=False)
class Study:
    """`labels` and `batch` give each sample's place in the outcome's `levels` and `batch_names`.

    `kind` is that of the matrix's values, where their file declares it. Where several cohorts are
    pooled, `cohorts` gives each sample's place in `cohort_kinds`, and no batch spans two of them.
    """

    matrix: GeneMatrix
    samples: pd.Index
    outcome: Outcome
    labels: Ints
    groups: Ints | None = None
    batch: Ints | None = None
    batch_names: Labels | None = None
    kind: str | None = None
    cohorts: Ints | None = None
    cohort_kinds: dict[str, str | None] = field(default_factory=dict)

    @property
    def levels(self) -> Labels:
        return self.outcome.levels

    @property
    def genes(self) -> pd.Index:
        names = self.matrix.genes.names
        return pd.RangeIndex(self.matrix.n_genes) if names is None else pd.Index(names)

    def in_classes(self) -> Self:
        """This study with its outcome cut into a few classes, as the design checks need it."""
        outcome, labels = self.outcome.as_classes(self.labels)
        return replace(self, outcome=outcome, labels=labels)

    def each_cohort(self) -> Iterator[tuple[str, Ints, "Study"]]:
        """Each cohort's name and rows, and those rows as a study. A single one is called ""."""
        if self.cohorts is None:
            yield "", np.arange(len(self.labels)), self
            return
        for number, (name, kind) in enumerate(self.cohort_kinds.items()):
            rows = np.flatnonzero(self.cohorts == number)
            matrix = GeneMatrix(self.matrix.values[rows], self.matrix.genes)
            encoded = self.outcome.encode(self.levels[self.labels[rows]])
            groups, batch = (_within(codes, rows) for codes in (self.groups, self.batch))
            yield name, rows, Study(matrix, self.samples[rows], *encoded, groups, batch, kind=kind)

    def map_samples(self, step: Callable[[Floats, Ints | None], Floats], rows: Ints) -> Floats:
        """`step(values, batch)` for `rows`, a few at a time. It must treat each sample alone."""
        values, batch = self.matrix.values, self.batch
        result = np.empty((len(rows), values.shape[1]), dtype=values.dtype)

        def fill(some: slice) -> None:
            result[some] = step(values[rows[some]], None if batch is None else batch[rows[some]])

        map_threads(fill, even_blocks(len(rows), _CELLS_PER_STEP // values.shape[1]))
        return result

    def fold_weights(self, information: Floats, planned: Floats) -> Floats:
        """As the outcome weighs folds, but held-out cohorts count equally, whatever their size."""
        if self.cohorts is None:
            return self.outcome.fold_weights(information, planned)
        return information / np.where(planned > 0, planned, np.inf)

    def resamples(self, rows: Sequence[Ints] | None = None) -> Resamples:
        """The given training sets, or the whole study as a batch of one."""
        rows = [np.arange(len(self.labels))] if rows is None else rows
        return Resamples(self.matrix, rows, self.labels, self.outcome, self.groups)


def _within(codes: Ints | None, rows: Ints) -> Ints | None:
    """The codes of `rows`, from 0; None if they tie all of these rows together, or none."""
    if codes is None:
        return None
    codes = np.unique(codes[rows], return_inverse=True)[1]
    return codes if 0 < codes.max() < len(rows) - 1 else None


def as_matrix(X: Any, values: Floats | None = None) -> GeneMatrix:
    """Check `X`. Pass its `values` if they have been converted already."""
    values = checks.as_values(X) if values is None else values
    checks.refuse_infinite(values, X)
    return GeneMatrix.of(values, checks.gene_names(X))


def as_study(
    X: Any,
    y: Any = None,
    groups: Any = None,
    batch: Any = None,
    *,
    values: Floats | None = None,
    outcome: str | None = None,
) -> Study:
    """Check a caller's input. A Cohort as `X` supplies whatever else is not given.

    `outcome` is the kind that `y` must be. Otherwise the Cohort says, or `y` shows it.
    """
    kind, cohorts, kinds = None, None, {}
    if isinstance(X, Cohort):
        if y is None:
            y, outcome = X.y, outcome or X.outcome
        groups = X.groups if groups is None else groups
        batch = X.batch if batch is None else batch
        if X.cohorts is not None:
            kinds, batch = X.cohort_kinds, _batches_of_cohorts(X.cohorts, batch)
            cohorts = pd.Index(kinds).get_indexer(X.cohorts)
        X, kind = X.X, X.kind
    matrix = as_matrix(X, values)
    table = X if isinstance(X, pd.DataFrame) else matrix.values
    samples = checks.sample_names(table)
    y = checks.as_column(y, table, "y")
    encoded, labels = OUTCOMES[outcome or kind_of(y)].encode(y, samples)
    batch_names = None
    if groups is not None:
        groups = checks.encode(checks.as_column(groups, table, "groups"), "The group", samples)[1]
    if batch is not None:
        column = checks.as_column(batch, table, "batch")
        batch_names, batch = checks.encode(column, "The batch", samples)
    return Study(matrix, samples, encoded, labels, groups, batch, batch_names, kind, cohorts, kinds)


def _batches_of_cohorts(cohorts: pd.Series, batch: Any) -> pd.Series:
    """Each cohort is a batch, or is several, named as in "A: plate 2"."""
    if batch is None:
        return cohorts
    within = pd.Series(checks.as_column(batch, cohorts, "batch"), cohorts.index).astype(str)
    is_divided = within.groupby(cohorts).transform("nunique") > 1
    return cohorts.mask(is_divided, cohorts + ": " + within)


def refuse_outcome_among_genes(study: Study) -> None:
    """For a caller's own table; `read` has set such columns aside. A gene may match the classes."""
    if study.outcome.levels_are_names:
        return
    values = study.matrix.values
    for name, column in study.outcome.columns(study.labels).items():
        same = np.arange(values.shape[1] if np.ptp(column) else 0)
        for rows in slice(10), slice(None):  # the first rows rule out nearly all genes
            same = same[np.isclose(values[rows, same], column[rows, None], atol=0).all(axis=0)]
        if len(same):
            raise InputError(
                f"Column {listed(study.genes[same])} of X holds the {name} itself, which would "
                "flatter every score. Drop it from X, with any other columns that are not genes."
            )
