"""A patient or a batch that was found without being declared, and how it is put to use."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Floats, Ints
from genejury.errors import InputError, counted, option
from genejury.io.cohort import Cohort
from genejury.io.names import loose_label
from genejury.io.tables.cells import NO_NUMBER, as_text
from genejury.resampling.study import Study


def column_as_text(column: pd.Series) -> pd.Series:
    """Spellings that differ in case or spaces are one value, and a blank cell is ""."""
    cells = ["" if pd.isna(cell) else as_text(cell) for cell in column]
    spelling: dict[str, str] = dict.fromkeys([*NO_NUMBER, "unknown", "control"], "")
    cells = [spelling.setdefault(loose_label(cell), cell) for cell in cells]
    return pd.Series(cells, column.index, object, column.name)


def parts_of_names(names: pd.Series, pattern: str) -> pd.Series:
    matches = map(re.compile(pattern).search, map(str, names))
    return pd.Series([match[1] if match else "" for match in matches], names.index, object)


def names_of(samples: pd.Index) -> pd.Series:
    return pd.Series(samples.to_flat_index(), samples)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A column, what `pattern` finds in it or in the sample names, or two candidates `crossed`.

    It `is_named` if its title alone says what it is. Otherwise its samples had to be alike.
    """

    column: str | None
    values: pd.Series
    is_named: bool
    pattern: str = ""
    crossed: tuple["Candidate", ...] = ()

    def crossed_with(self, other: "Candidate") -> "Candidate":
        both = f"{self.title} + {other.title}"
        return Candidate(both, self.batches + " + " + other.batches, True, crossed=(self, other))

    def of(self, cohort: Cohort) -> "Candidate | None":
        """The same column or stem in another cohort."""
        if self.crossed:
            first, second = (part.of(cohort) for part in self.crossed)
            return first.crossed_with(second) if first and second else first or second
        if self.column is None:
            return replace(self, values=parts_of_names(names_of(cohort.X.index), self.pattern))
        if self.column not in cohort.samples:
            return None
        values = column_as_text(cohort.samples[self.column])
        return replace(
            self, values=parts_of_names(values, self.pattern) if self.pattern else values
        )

    @property
    def title(self) -> str:
        return self.column or "sample names"

    @property
    def groups(self) -> pd.Series:
        """A sample with a blank cell stands alone."""
        alone = self.values.index.astype(str) + " alone"
        return self.values.mask(self.values == "", alone.to_numpy())

    @property
    def codes(self) -> Ints:
        return checks.codes_of_names(self.values.where(self.values != ""))

    @property
    def batches(self) -> pd.Series:
        """Samples with a blank cell are one batch."""
        return self.values.mask(self.values == "", "not given")

    @property
    def source(self) -> str:
        if not self.pattern:
            return f"The column {self.column!r}"
        tied = self.values[self.values.duplicated(keep=False) & (self.values != "")]
        stem, sample = tied.iloc[0], str(tied.index[0])
        if self.column is None:
            return f"The stem of the sample names ({stem!r} in {sample!r})"
        return f"The stem of the column {self.column!r} ({stem!r} for {sample!r})"

    @property
    def reason(self) -> str:
        why = "names who they came from" if self.is_named else "they are alike"
        return f"it ties samples together and {why}"


@dataclass(frozen=True, eq=False)
class CloseSets(Candidate):
    """Sets that show in the values alone. A sample is known by those, since names can recur."""

    sets: dict[int, str] = field(default_factory=dict)

    @classmethod
    def among(cls, study: Study, codes: Ints) -> "CloseSets":
        names = [f"set {code + 1}" for code in codes]
        sets = dict(zip(_hashes(study.matrix.values), names, strict=True))
        return cls(None, pd.Series(names, study.samples, object), False, sets=sets)

    def of(self, cohort: Cohort) -> "Candidate | None":
        names = [self.sets.get(row, "") for row in _hashes(checks.as_values(cohort.X))]
        values = pd.Series(names, cohort.X.index, object)
        return replace(self, values=values) if any(names) else None

    @property
    def title(self) -> str:
        return "likeness"

    @property
    def source(self) -> str:
        return "Likeness of the samples"

    @property
    def reason(self) -> str:
        return (
            "most of them fall into small sets that are each other's closest, as the samples of "
            "one individual do"
        )


def _hashes(values: Floats) -> list[int]:
    return [hash(row.astype(np.float64).tobytes()) for row in values]


@dataclass(frozen=True, eq=False)
class Undeclared:
    """What was taken as the group and as the batch without being asked."""

    group: Candidate | None = None
    batch: Candidate | None = None

    @property
    def notes(self) -> list[str]:
        said = []
        if (group := self.group) is not None:
            said.append(
                f"{group.source} was taken as the group, as {group.reason}: "
                f"{counted(group.codes.max() + 1, 'group')}. {option('groups', 'none')} declines "
                "this."
            )
        if self.batch is not None:
            said.append(
                f"{self.batch.source} was taken as the batch, as it names one and is associated "
                f"with the outcome. {option('batch', 'none')} declines this."
            )
        return said

    @property
    def by_likeness(self) -> bool:
        return self.group is not None and not self.group.is_named

    def to_dict(self) -> dict[str, str | None]:
        """The column behind the group and the batch, "sample names" or "likeness"."""
        return {role: own and own.title for role, own in vars(self).items()}

    def applied(self, cohort: Cohort) -> Cohort:
        """`cohort`, with the same columns declared where it has them and declares no others."""
        if cohort.groups is None and (group := self.group and self.group.of(cohort)):
            cohort = replace(cohort, groups=group.groups)
        if cohort.batch is None and (batch := self.batch and self.batch.of(cohort)):
            cohort = replace(cohort, batch=batch.batches)
        return cohort

    def fitting_folds(self, study: Study, folds: int) -> int:
        """Lower `folds` to the groups in a class, since the user could not know to do so."""
        fewest = int(study.outcome.unit_counts(study.labels, study.groups).min())
        return fewest if self.group is not None and 1 < fewest < folds else folds

    def lone_class(self, study: Study) -> Any:
        """A class whose samples all come from one individual of the group that was found."""
        sizes = study.outcome.unit_counts(study.labels, study.groups)
        is_lone = self.group is not None and len(sizes) > 1 and sizes.min() == 1
        return study.levels[sizes.argmin()] if is_lone else None

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """An error about groups or batches must say where they came from."""
        try:
            yield
        except InputError as error:
            if not self.notes:
                raise
            raise InputError(" ".join([str(error), *self.notes])) from error
