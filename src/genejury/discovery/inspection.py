"""What was understood of a file, before anything is fitted."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from genejury.io.cohort import Cohort
from genejury.io.columns import candidates
from genejury.preprocess.kind import guess_kind


@dataclass(frozen=True)
class Inspection:
    """A cohort in plain figures.

    Attributes
    ----------
    classes, batches : the number of samples in each.
    kind : "counts", "intensities" or "logs"; `kind_declared` if the format says so.
    candidates : for "label", "group" and "batch", the columns that could serve.
    levels : for each of those columns, the number of samples with each value.
    notes : what was matched, renamed and left out.
    """

    format: str | None
    genes_in: str | None
    n_samples: int
    n_features: int
    classes: dict[str, int]
    n_groups: int | None
    batches: dict[str, int]
    n_missing: int
    n_empty_features: int
    kind: str
    kind_declared: bool
    candidates: dict[str, list[str]]
    levels: dict[str, dict[str, int]]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def inspect(cohort: Cohort) -> Inspection:
    """Summarise what `read` understood."""
    values = cohort.X.to_numpy()
    gaps = np.isnan(values).sum(axis=0)
    columns = candidates(cohort.samples)
    return Inspection(
        format=cohort.format,
        genes_in=cohort.genes_in,
        n_samples=values.shape[0],
        n_features=values.shape[1],
        classes=_counts(cohort.y),
        n_groups=None if cohort.groups is None else int(cohort.groups.nunique()),
        batches=_counts(cohort.batch),
        n_missing=int(gaps.sum()),
        n_empty_features=int((gaps == len(values)).sum()),
        kind=cohort.kind or guess_kind(values),
        kind_declared=cohort.kind is not None,
        candidates={
            role: [name for name, (_, roles) in columns.items() if role in roles]
            for role in ("label", "group", "batch")
        },
        levels={name: levels for name, (levels, _) in columns.items()},
        notes=list(cohort.notes),
    )


def _counts(column: Any) -> dict[str, int]:
    return {} if column is None else {str(k): int(n) for k, n in column.value_counts().items()}
