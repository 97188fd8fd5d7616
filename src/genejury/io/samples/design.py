"""Each sample's label, group or batch, from a column or a pattern."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from genejury.errors import InputError, check_type, counted, listed, option
from genejury.io.names import loose_label, tidy_label
from genejury.io.samples.columns import names_patients, sample_column
from genejury.io.tables.cells import NO_TEXT

_is_excel_fault = re.compile(r"#[A-Z][A-Z_/0]+[!?]").fullmatch
# More blanks than this suggest merged cells: a patient written once beside several rows.
_MOST_ALONE = 0.25


class Role(NamedTuple):
    """Where the label, group or batch is: a column, a pattern over it or the names, or nowhere."""

    name: str
    column: str | None = None
    pattern: re.Pattern[str] | None = None

    @classmethod
    def of(cls, name: str, column: str | None, pattern: str | None = None) -> "Role":
        check_type(column, str | None, f"the name of one column for {option(name)}")
        check_type(pattern, str | re.Pattern | None, f"text for {option(name + '_pattern')}")
        try:
            return cls(name, column, None if pattern is None else re.compile(pattern))
        except re.error as fault:
            raise InputError(
                f"{option(name + '_pattern', pattern)} is not a regular expression ({fault}). For "
                "names like tumor_01, give '^([a-z]+)_'."
            ) from None


def role_values(
    samples: pd.DataFrame, where: Role, notes: list[str], missing: Collection[str] = NO_TEXT
) -> pd.Series | None:
    """The label, group or batch of each sample, as text; "" where it has none."""
    role, column, pattern = where
    if column is None and pattern is None:
        return None
    if column is None:
        source = samples.index.to_series(name=role)
    else:
        source = sample_column(samples, column, option(role), for_label=role == "label")
    codes, written = pd.factorize(source.to_numpy())
    cells = [" ".join(cell.replace("\0", "").split()) for cell in written]
    if faults := list(filter(_is_excel_fault, cells)):
        raise InputError(
            f"The {role} column {source.name!r} holds {listed(faults)}, which a spreadsheet's "
            "formula left there. Open the workbook, correct any fault, and save it again."
        )
    if pattern is not None:
        found = [pattern.search(cell) for cell in cells]
        if not any(found):
            raise InputError(
                f"{option(role + '_pattern', pattern.pattern)} matches none of {listed(cells, 4)}. "
                f"Put the part that gives the {role} in brackets, as in '^([a-z]+)_'."
            )
        cells = [_captured(match) if match else "" for match in found]
    cells = ["" if cell.casefold() in missing else cell for cell in cells]
    cells = [re.sub(r"^(-?\d+)\.0$", r"\1", cell) for cell in cells]
    values = pd.Series(np.array(cells, object)[codes], samples.index, object, source.name)
    return merged(values, spellings(values, tidy_label), notes)


def _captured(match: re.Match[str]) -> str:
    return ("_".join(filter(None, match.groups())) if match.re.groups else match[0]).strip()


def spellings(values: pd.Series, key: Callable[[str], str] = loose_label) -> list[list[str]]:
    """Each set of values that share a `key`, the commonest first."""
    sets: dict[str, list[str]] = {}
    for value, _ in Counter(values).most_common():
        sets.setdefault(key(value), []).append(value)
    return [same for same in sets.values() if len(same) > 1]


def merged(values: pd.Series, sets: list[list[str]], notes: list[str]) -> pd.Series:
    """Give each set its first spelling."""
    notes += [f"Took {listed(same[1:])} to be {same[0]!r}." for same in sets[:10]]
    usual = {value: same[0] for same in sets for value in same}
    return values.map(lambda value: usual.get(value, value)) if sets else values


def is_genotype(label: str) -> bool:
    """In Aa, a/a or AaBb, letter case tells the classes apart."""
    return bool(re.fullmatch(r"(?i)(([a-z])[/|]?\2)+", tidy_label(label)))


def without_strays(values: pd.Series, sets: list[list[str]], notes: list[str]) -> pd.Series:
    """Merge the `sets` in which all spellings but the first are rare: two samples, or a tenth."""

    def are_strays(same: list[str]) -> bool:
        counts = [(values == spelling).sum() for spelling in same]
        return max(counts[1:]) <= max(2, sum(counts) / 10) and not is_genotype(same[0])

    return merged(values, list(filter(are_strays, sets)), notes)


def take_groups(samples: pd.DataFrame, role: Role, notes: list[str]) -> pd.Series | None:
    """Each sample's group. The few whose cell is blank each stand alone."""
    groups = role_values(samples, role, notes)
    if groups is None:
        return None
    groups = merged(groups, spellings(groups), notes)  # merging too much cannot inflate a score
    if not (blank := groups == "").any():
        return groups
    cells = role_values(samples, role._replace(pattern=None), [])
    unmatched = blank if cells is None else blank & (cells != "")
    if unmatched.any():
        raise InputError(
            f"{option('group_pattern')} finds no group for {listed(groups.index[unmatched])}. "
            f"Widen the pattern, or leave such samples out with {option('exclude_samples')}."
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
        f"{counted(patients.nunique(), 'value')}. {option('group', 'none')} declines this."
    )
    return take_groups(patients.to_frame(), Role("group", str(patients.name)), notes)


def take_batches(
    samples: pd.DataFrame, role: Role, notes: list[str], *, new_samples: bool
) -> pd.Series | None:
    """Each sample's batch. That of `new_samples` may be blank, and is spelt as in the file."""
    batches = role_values(samples, role, notes)
    if batches is None:
        return None
    blank = batches == ""
    if new_samples:
        return batches.mask(blank)
    if blank.any():
        raise InputError(
            f"No batch is given for {listed(batches.index[blank])}. Fill it in, or "
            f"leave such samples out with {option('exclude_samples')}."
        )
    # Merging plates a and A would hide their effect, so only a rare spelling joins another.
    batches = without_strays(batches, spellings(batches), notes)
    notes += [f"Kept the batches {listed(same)} apart." for same in spellings(batches)[:10]]
    return batches
