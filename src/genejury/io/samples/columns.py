"""Find the column of the samples that a user named, and say which columns could serve."""

import difflib
import re

import numpy as np
import pandas as pd

from genejury.errors import InputError, listed, option_of
from genejury.io.names import find_name
from genejury.io.tables.cells import NO_TEXT, as_text
from genejury.io.vocabulary import is_follow_up, squeezed

_MOST_CLASSES = 20
_PERSON = "patient|donor|subject|individual|participant|animal|mouse"
_PATIENT_ID = re.compile(rf"{_PERSON}|.*({_PERSON}|case|submitter)(id|barcode)")


def names_patients(column: str) -> bool:
    return bool(_PATIENT_ID.fullmatch(squeezed(column)))


def _geo_key(name: str) -> str:
    """GEO and GEOquery spell one field as !Sample_source_name_ch1, source_name_ch1 or source."""
    name = re.sub(r"(?i)^!?sample_(?=title|source|descr|char|geo)|[_:]ch1$", "", name)
    return squeezed(name).replace("sourcename", "source")


def sample_column(
    samples: pd.DataFrame, name: str, asker: str, *, for_label: bool = False, or_index: bool = True
) -> pd.Series:
    """The column called `name`, in any case and spacing. `asker` is the option that named it."""
    names = [str(column) for column in samples.columns]
    found = find_name(names, name)
    found = found or [j for j, column in enumerate(names) if _geo_key(column) == _geo_key(name)]
    if len(found) == 1 and f"{names[found[0]]}.2" not in names:
        return samples.iloc[:, found[0]]
    if found:
        twins = [names[j] for j in found]
        twins += [f"{twins[0]}.2"] * (len(twins) == 1)
        if all(samples[twin].equals(samples[twins[0]]) for twin in twins):
            return samples[twins[0]]
        raise InputError(
            f"For {asker}, {name!r} could mean {len(twins)} columns that differ: {listed(twins)}. "
            "Give them different names."
        )
    if or_index and squeezed(name) in ("sample", squeezed(samples.index.name or "sample")):
        return samples.index.to_series(name=name)
    close = difflib.get_close_matches(name.casefold(), names, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    if for_label:
        advice = label_advice(samples)
    else:
        advice = f"The columns are {listed(names, 20)}."
        advice = advice if names else f"Give a sheet with {option_of('read', 'samples')}."
        if or_index:
            aside = option_of("read", "exclude_columns")
            advice += f" If it is being read as a gene, set it aside with {aside}."
    raise InputError(f"For {asker}, there is no column {name!r}.{hint} {advice}")


def disagreements(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For each name in the index: the text that its rows agree on, and where they differ.

    A blank agrees with anything.
    """
    owner, names = pd.factorize(table.index)
    agreed = np.full((len(names), table.shape[1]), "", object)
    differs = np.zeros(agreed.shape, bool)
    for j, (_, column) in enumerate(table.items()):
        codes, values = pd.factorize(column.to_numpy())
        filled = np.array([value.casefold() not in NO_TEXT for value in values])[codes]
        whose, codes = owner[filled], codes[filled]
        one = np.full(len(names), -1)
        one[whose] = codes
        differs[whose[one[whose] != codes], j] = True
        agreed[:, j] = np.append(values, "")[np.where(differs[:, j], -1, one)]
    return (
        pd.DataFrame(agreed, names, table.columns, dtype=object),
        pd.DataFrame(differs, names, table.columns),
    )


def label_advice(samples: pd.DataFrame) -> str:
    sheet, label, pattern = (option_of("read", k) for k in ("samples", "label", "label_pattern"))
    options = [
        f"{name!r} ({listed(levels, 3)})"
        for name, (levels, roles) in candidates(samples).items()
        if "label" in roles
    ]
    if options:
        return f"Give {label} one of: {'; '.join(options[:12])}."
    columns = f"No column looks like classes ({listed(samples.columns, 12)}). "
    return (columns if samples.shape[1] else "") + (
        f"Give a sample sheet with {sheet} and its column with {label}, or take the classes "
        f"from the sample names ({listed(samples.index, 3)}) with {pattern}."
    )


def candidates(samples: pd.DataFrame) -> dict[str, tuple[dict[str, int], list[str]]]:
    """For each column that could be a label, group or batch: its levels' counts, and the roles."""
    found = {}
    for name, column in samples.items():
        cells = pd.Series([as_text(cell) for cell in column.dropna()], dtype=object)
        counts = cells[~cells.str.casefold().isin(NO_TEXT)].value_counts()
        levels, total = len(counts), counts.sum()
        if not 1 < levels < total or (
            counts.index.str.fullmatch(r"-?\d+\.\d+").any() and levels > 4
        ):
            continue
        fits = {
            "label": levels <= min(_MOST_CLASSES, 0.6 * total),
            "group": levels >= max(3, total / 10) and total >= 1.2 * levels,
            "batch": 3 * levels <= total,
        }
        if is_follow_up(str(name)):  # what became of a patient is no part of the design
            fits["group"] = fits["batch"] = False
        if roles := [role for role, fit in fits.items() if fit]:
            found[str(name)] = ({str(level): int(n) for level, n in counts.items()}, roles)
    return found
