"""Give each sample a name of its own, and drop those that are unwanted or empty."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from genejury.errors import InputError, listed, option
from genejury.io.matrix import Matrix
from genejury.io.names import distinct, loose_label, match_names, repeated, tidy_label
from genejury.io.samples.design import Role, role_values, spellings, without_strays
from genejury.io.samples.labels import split_list

Where: TypeAlias = str | Iterable[str] | Mapping[str, Any]


def name_samples(matrix: Matrix, *, may_repeat: bool) -> None:
    """Names may repeat only where they are the classes, as in a header of ALL, ALL, AML."""
    names = [name or "unnamed" for name in matrix.samples.index]
    if repeats := repeated(names):
        if not may_repeat:
            raise InputError(
                f"More than one sample is called {listed(repeats)}. Remove the duplicates, or give "
                f"replicates names of their own and tie them together with {option('group')}. If "
                f"the names are the classes, give {option('label_pattern', '^[^.]+')}."
            )
        matrix.notes.append(f"Numbered the repeats of the sample names {listed(repeats)}.")
    matrix.samples.index = pd.Index(distinct(names), dtype=object, name=matrix.samples.index.name)


def drop_named_samples(matrix: Matrix, unwanted: tuple[str, ...]) -> None:
    names = list(matrix.samples.index)
    inexact = list(set(unwanted).difference(names))
    match = match_names(inexact, names)
    match.check(option("exclude_samples"))
    if unknown := sorted(name for i, name in enumerate(inexact) if i not in match.pairs):
        raise InputError(
            f"For {option('exclude_samples')}, the matrix has no sample {listed(unknown)}. Its "
            f"samples are {listed(names)}."
        )
    drop = matrix.samples.index.isin([*unwanted, *(names[j] for j in match.pairs.values())])
    matrix.drop_samples(drop, f"named in {option('exclude_samples')}")


def conditions(where: Where | None) -> list[tuple[str, str]]:
    """Each column that `where` names, and its values with commas."""
    if isinstance(where, Mapping):
        return [
            (str(column), ",".join(map(str, values if is_list_like(values) else [values])))
            for column, values in where.items()
        ]
    found = []
    given: Any = where if is_list_like(where) else [] if where is None else [where]
    for text in map(str, given):
        column, _, values = (part.strip() for part in text.partition("="))
        if not column or not values or column[-1] in "!<>~":
            raise InputError(
                f"{option('where', text)} is not of the form COLUMN=VALUE. Name the values to "
                f"keep, as in {option('where', 'tissue=liver,lung')}."
            )
        found.append((column, values))
    return found


def keep_where(matrix: Matrix, column: str, text: str) -> None:
    """Keep the samples whose `column` has one of the values in `text`."""
    cells = role_values(matrix.samples, Role("where", column), matrix.notes, missing=())
    assert cells is not None
    cells = without_strays(cells, spellings(cells), matrix.notes)
    present, kept = list(cells.unique()), []
    loose = set(map(loose_label, present))
    for value in split_list(text, ",", lambda part: loose_label(part) in loose):
        found = [cell for cell in present if loose_label(cell) == loose_label(value)]
        if not found:
            raise InputError(
                f"For {option('where')}, no sample has {value.strip()!r} in column {cells.name!r}. "
                f"Its values are {listed(present, 20)}."
            )
        kept += [cell for cell in found if tidy_label(cell) == tidy_label(value)] or found
    others = listed(cell for cell in present if cell not in kept)
    matrix.drop_samples(~cells.isin(kept).to_numpy(), f"whose {cells.name!r} is {others}")


def drop_empty_samples(matrix: Matrix) -> None:
    empty = np.isnan(matrix.values[matrix.sample_at, matrix.gene_at[0]])
    for k in np.flatnonzero(empty):
        empty[k] = np.isnan(matrix.values[matrix.sample_at[k], matrix.gene_at]).all()
    matrix.drop_samples(empty, "with no values at all")
