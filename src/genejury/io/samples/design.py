"""Groups and batches, and what becomes of a sample that has none."""

import re

import pandas as pd

from genejury.errors import InputError, counted, listed
from genejury.io.samples.columns import names_patients
from genejury.io.samples.labels import merged, role_values, spellings, without_strays

# More gaps than this are likelier a patient written once beside several rows (merged cells).
_MOST_ALONE = 0.25


def take_groups(
    samples: pd.DataFrame, column: str | None, pattern: re.Pattern[str] | None, notes: list[str]
) -> pd.Series | None:
    """Each sample's group. The few whose cell is blank each stand alone."""
    groups = role_values(samples, "group", column, pattern, notes)
    if groups is None:
        return None
    groups = merged(groups, spellings(groups), notes)  # a tie too many cannot flatter
    if not (blank := groups == "").any():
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


def groups_of_patients(
    samples: pd.DataFrame, columns: list[str], notes: list[str]
) -> pd.Series | None:
    """The patients, if samples were joined or summed by `columns` that tie any together."""
    tying = {name: cells for name, cells in samples.items() if not cells.is_unique}
    used = [tying[column] for column in columns if column in tying]
    if not used:
        return None
    # The column in use may name only a biopsy or a cell type.
    named = [c for name, c in tying.items() if names_patients(name) and c.all() and c.nunique() > 2]
    patients = min(named or used, key=pd.Series.nunique)
    notes.append(
        f"Took {patients.name!r} as the group, since {counted(len(patients), 'sample')} share its "
        f"{counted(patients.nunique(), 'value')}. --group none declines this."
    )
    return take_groups(patients.to_frame(), str(patients.name), None, notes)


def take_batches(
    samples: pd.DataFrame,
    column: str | None,
    pattern: re.Pattern[str] | None,
    notes: list[str],
    *,
    new_samples: bool,
) -> pd.Series | None:
    """Each sample's batch. That of `new_samples` may be blank, and is spelt as in the file."""
    batches = role_values(samples, "batch", column, pattern, notes)
    if batches is None:
        return None
    blank = batches == ""
    if new_samples:
        return batches.mask(blank)
    if blank.any():
        raise InputError(
            f"No batch is given for {listed(batches.index[blank])}. Fill it in, or "
            "leave such samples out with --exclude-samples."
        )
    # Merging plates a and A would hide their effect, so only a rare spelling joins another.
    batches = without_strays(batches, notes)
    notes += [f"Kept the batches {listed(same)} apart." for same in spellings(batches)[:10]]
    return batches
