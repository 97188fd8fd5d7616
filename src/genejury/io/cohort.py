"""A matrix with all that is known about its samples and genes."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """What `read` understood.

    Attributes
    ----------
    X : samples x genes, one block of float32 or float64, with unique text names on both axes.
    y, groups, batch : one value for each row of `X`, or None where none was asked for.
    samples : all else that is known of each sample, indexed like the rows of `X`.
    features : annotation of each gene, indexed like the columns of `X`.
    kind : "counts", "intensities", "logs" or "ct" where the format says what its values are.
    notes : sentences on what was matched, renamed and left out.
    sources : the files that were read.
    format, genes_in : the matrix file's format, and whether its genes were "rows" or "columns".
    repeated_genes : for each name that several genes had in the file, how many; all but the first
        of them were numbered.
    declined : "group", "batch" or both, where the user said that there is none to look for.
    """

    X: pd.DataFrame
    y: pd.Series | None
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

    def __repr__(self) -> str:
        classes = {} if self.y is None else self.y.value_counts().to_dict()
        return f"Cohort({len(self.X):,} samples x {self.X.shape[1]:,} genes, classes={classes})"
