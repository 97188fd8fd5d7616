"""Groups and batches, and what becomes of a sample that has none."""

import re

import pandas as pd

from genejury.errors import InputError, counted, listed
from genejury.io.samples.labels import role_values

# More gaps than this are likelier a patient written once beside several rows (merged cells).
_MOST_ALONE = 0.25


def take_groups(
    samples: pd.DataFrame, column: str | None, pattern: re.Pattern[str] | None, notes: list[str]
) -> pd.Series | None:
    """Each sample's group. The few whose cell is blank each stand alone."""
    groups = role_values(samples, "group", column, pattern, notes)
    if groups is None or not (blank := groups == "").any():
        return groups
    cells = role_values(samples, "group", column, None, [])
    unmatched = blank if cells is None else blank & (cells != "")
    if unmatched.any():
        raise InputError(
            f"--group-pattern finds no group for {listed(groups.index[unmatched])}. "
            "Widen the pattern, or leave such samples out with --exclude-samples."
        )
    names = groups.index[blank]
    if blank.mean() > _MOST_ALONE:
        raise InputError(
            f"No group is given for {len(names):,} of {len(groups):,} samples ({listed(names)}). "
            "Fill it in on every row, with a value of its own for a sample that stands alone."
        )
    notes.append(
        f"No group is given for {counted(len(names), 'sample')}, and such a sample stands alone: "
        f"{listed(names, 10)}."
    )
    return groups.mask(blank, groups.index.to_series() + " alone")


def take_batches(
    samples: pd.DataFrame,
    column: str | None,
    pattern: re.Pattern[str] | None,
    notes: list[str],
    *,
    all_needed: bool,
) -> pd.Series | None:
    """Each sample's batch. Unless `all_needed`, a blank one is missing."""
    batches = role_values(samples, "batch", column, pattern, notes)
    if batches is None or not (blank := batches == "").any():
        return batches
    if all_needed:
        raise InputError(
            f"No batch is given for {listed(batches.index[blank])}. Fill it in, or "
            "leave such samples out with --exclude-samples."
        )
    return batches.mask(blank)
