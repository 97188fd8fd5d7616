"""Give each sample a name of its own, and drop those that are unwanted or empty."""

import numpy as np
import pandas as pd

from genejury.errors import InputError, listed
from genejury.io.matrix import Matrix
from genejury.io.names import distinct, match_names, repeated


def name_samples(matrix: Matrix, *, may_repeat: bool) -> None:
    """Names may repeat only where they are the classes, as in a header of ALL, ALL, AML."""
    names = [name or "unnamed" for name in matrix.samples.index]
    if repeats := repeated(names):
        if not may_repeat:
            raise InputError(
                f"More than one sample is called {listed(repeats)}. Remove the copies, or give "
                "replicates names of their own and tie them together with --group. If the names "
                "are the classes, give --label-pattern '^[^.]+'."
            )
        matrix.notes.append(f"Numbered the repeats of the sample names {listed(repeats)}.")
    matrix.samples.index = pd.Index(distinct(names), dtype=object, name=matrix.samples.index.name)


def drop_named_samples(matrix: Matrix, unwanted: tuple[str, ...]) -> None:
    names = list(matrix.samples.index)
    inexact = list(set(unwanted).difference(names))
    match = match_names(inexact, names)
    match.check("--exclude-samples")
    if unknown := sorted(name for i, name in enumerate(inexact) if i not in match.pairs):
        raise InputError(
            f"--exclude-samples: the matrix has no sample {listed(unknown)}. Its samples are "
            f"{listed(names)}."
        )
    drop = matrix.samples.index.isin([*unwanted, *(names[j] for j in match.pairs.values())])
    matrix.drop_samples(drop, "named in --exclude-samples")


def drop_empty_samples(matrix: Matrix) -> None:
    empty = np.isnan(matrix.values[matrix.sample_at, matrix.gene_at[0]])
    for k in np.flatnonzero(empty):
        empty[k] = np.isnan(matrix.values[matrix.sample_at[k], matrix.gene_at]).all()
    matrix.drop_samples(empty, "with no values at all")
