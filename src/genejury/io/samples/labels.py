"""Classes, groups and batches from a column or a pattern."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from genejury.errors import InputError, listed
from genejury.io.names import loose_label, tidy_label
from genejury.io.samples.columns import sample_column
from genejury.io.tables.cells import NO_TEXT, is_number

Classes: TypeAlias = str | Mapping[str, str | Iterable[str]] | Iterable[str]
Wanted: TypeAlias = list[tuple[str, list[str]]]

_is_genotype = re.compile(r"(?i)(([a-z])[/|]?\2)+").fullmatch  # Aa, a/a, AaBb
_is_excel_fault = re.compile(r"#[A-Z][A-Z_/0]+[!?]").fullmatch


def compiled(pattern: str | None, role: str) -> re.Pattern[str] | None:
    try:
        return None if pattern is None else re.compile(pattern)
    except re.error as fault:
        raise InputError(
            f"--{role}-pattern {pattern!r} is not a regular expression ({fault}). For names like "
            "tumor_01, give '^([a-z]+)_'."
        ) from None


def role_values(
    samples: pd.DataFrame,
    role: str,
    column: str | None,
    pattern: re.Pattern[str] | None,
    notes: list[str],
    gaps: Collection[str] = NO_TEXT,
) -> pd.Series | None:
    """The label, group or batch of each sample, as text; "" where it has none."""
    if column is None and pattern is None:
        return None
    if column is None:
        source = samples.index.to_series(name=role)
    else:
        source = sample_column(samples, column, f"--{role}")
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
                f"--{role}-pattern {pattern.pattern!r} matches none of {listed(cells, 4)}. Put "
                f"the part that gives the {role} in brackets, as in '^([a-z]+)_'."
            )
        cells = [_captured(match) if match else "" for match in found]
    cells = ["" if cell.casefold() in gaps else cell for cell in cells]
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


def _are_strays(same: list[str], values: pd.Series) -> bool:
    """Whether each spelling but the first is rare: two samples, or a tenth of them all."""
    counts = [(values == spelling).sum() for spelling in same]
    return max(counts[1:]) <= max(2, sum(counts) / 10) and not _is_genotype(tidy_label(same[0]))


def without_strays(values: pd.Series, notes: list[str]) -> pd.Series:
    """Let a rare spelling join the common one, and keep all others apart."""
    return merged(values, [same for same in spellings(values) if _are_strays(same, values)], notes)


def take_classes(
    labels: pd.Series, classes: Classes | None, notes: list[str], *, new_samples: bool
) -> tuple[pd.Series, pd.Series]:
    """Each sample's label without stray spellings, and its class; "" where it has none.

    The labels of `new_samples` are matched to a model's, which knows whether letter case matters.
    """
    present = set(map(loose_label, labels.unique())) - {""}
    wanted = [] if classes is None else _wanted(classes, lambda text: loose_label(text) in present)
    if classes is not None or not new_samples:
        labels = _merge_strays(labels, wanted, notes)
    if classes is None:
        _check_classes(labels)
        return labels, labels
    renamed = _renaming(wanted, [*filter(None, labels.unique())], all_needed=not new_samples)
    return labels, labels.map(lambda label: renamed.get(label, ""))


def _merge_strays(labels: pd.Series, wanted: Wanted, notes: list[str]) -> pd.Series:
    """Of labels that differ only in letter case, merge rare ones and keep genotypes apart."""
    named = Counter(map(loose_label, {tidy_label(m) for _, members in wanted for m in members}))
    sets = spellings(labels)
    if wanted:  # to name two spellings, or a genotype, is to say which are meant
        sets = [s for s in sets if named[loose_label(s[0])] == 1]
        sets = [s for s in sets if not _is_genotype(tidy_label(s[0]))]
    elif all(_is_genotype(tidy_label(label)) for label in labels.unique() if label):
        notes += [f"Kept {listed(same)} apart, as genotypes." for same in sets]
        return labels
    labels = merged(labels, [same for same in sets if _are_strays(same, labels)], notes)
    if unclear := [same for same in spellings(labels) if same in sets]:
        if not wanted:
            _check_classes(labels)
        counts = ", ".join(f"{label!r} ({(labels == label).sum():,})" for label in unclear[0])
        together, apart = _both_ways(wanted, unclear, [*filter(None, labels.unique())])
        raise InputError(
            f"The labels {counts} differ only in letter case, and each could be a class. To merge "
            f"them, give --classes {together}. To keep them apart, give --classes {apart}."
        )
    return labels


def _both_ways(wanted: Wanted, unclear: list[list[str]], labels: list[str]) -> tuple[str, str]:
    """The values of --classes that merge the `unclear` spellings, and that keep them apart."""
    others = [label for same in unclear for label in same[1:]]
    wanted = wanted or [("", [label]) for label in labels if label not in others]
    sets = {loose_label(same[0]): same for same in unclear}
    together, apart = [], []
    for name, members in wanted:
        groups = [sets.get(loose_label(member), [member.strip()]) for member in members]
        first, every = "+".join(g[0] for g in groups), "+".join(m for g in groups for m in g)
        together.append(f"{name or first}={every}" if name or first != every else first)
        apart += [f"{name}={first}" if name else first, *(m for g in groups for m in g[1:])]
    return shlex.quote(",".join(together)), shlex.quote(",".join(apart))


def _check_classes(labels: pd.Series) -> None:
    """Refuse a measurement, such as age or survival time, or names given as the label."""
    present = labels[labels != ""]
    levels = list(present.unique())
    if not levels:
        raise InputError(f"The label {labels.name!r} is empty for every sample. Choose another.")
    if not all(map(is_number, levels)):
        if len(levels) > 10 and 3 * len(levels) > len(present):
            raise InputError(
                f"The label {labels.name!r} has {len(levels):,} different values in "
                f"{len(present):,} samples ({listed(levels, 3)}), too many to be classes. Pick "
                "out the class with --label-pattern, or keep some values with --classes."
            )
        return
    if len(levels) <= 4:
        return
    codes = {str(code) for code in range(len(levels) + 1)}
    if 3 * len(levels) > len(present) or not (len(levels) <= 10 or codes.issuperset(levels)):
        raise InputError(
            f"The label {labels.name!r} is a number with {len(levels):,} different values "
            f"({listed(levels, 3)}), not classes. Continuous outcomes are not covered: cut it into "
            "classes in a sample sheet, or pick values with --classes."
        )


def _renaming(wanted: Wanted, labels: list[str], *, all_needed: bool) -> dict[str, str]:
    """For each label that is `wanted`, its new name. Its own spelling goes before any other."""
    spelt = Counter(map(loose_label, labels))
    renamed, found = dict[str, str](), set[tuple[int, str]]()
    for label in labels:
        exact, loose = (
            [k for k, (_, members) in enumerate(wanted) if key(label) in map(key, members)]
            for key in (tidy_label, loose_label)
        )
        sibling = _is_genotype(tidy_label(label)) and spelt[loose_label(label)] > 1
        for k in exact or ([] if sibling or len(loose) > 1 else loose):
            name, members = wanted[k]
            new = name or (label if len(members) == 1 else "+".join(map(str.strip, members)))
            if renamed.setdefault(label, new) != new:
                raise InputError(f"--classes puts {label!r} in two classes. Name it once.")
            found.add((k, loose_label(label)))
    # An absent label may be a test set's (case=case+1), unless one was left out that it could mean.
    for k, (_, members) in enumerate(wanted if all_needed else []):
        absent = [m.strip() for m in members if (k, loose_label(m)) not in found]
        if len(absent) == len(members) or (absent and len(renamed) < len(labels)):
            raise InputError(
                f"--classes: no sample has the label {absent[0]!r}. The labels are "
                f"{listed(labels, 20)}."
            )
    return renamed


def _wanted(classes: Classes, is_label: Callable[[str], bool]) -> Wanted:
    """Each new name ("" for none) and its members. A label may itself hold +, = or a comma."""

    def members(text: str) -> list[str]:
        return split_list(text, "+", is_label)

    def entry(text: str) -> tuple[str, list[str]]:
        if "=" not in text or all(map(is_label, members(text))):
            return "", members(text)
        name, _, rest = text.partition("=")
        return name.strip(), members(rest)

    if isinstance(classes, Mapping):
        return [
            (
                str(name),
                [str(m) for m in old] if pd.api.types.is_list_like(old) else members(str(old)),
            )
            for name, old in classes.items()
        ]
    if isinstance(classes, str):
        classes = split_list(classes, ",", lambda text: all(map(is_label, entry(text)[1])))
    return [entry(str(text)) for text in classes]


def split_list(text: str, mark: str, is_whole: Callable[[str], bool]) -> list[str]:
    """Split at `mark`, but keep together the longest runs of parts that are whole."""
    parts, pieces = text.split(mark), []
    while parts:
        runs = range(min(len(parts), 6), 1, -1)
        length = next((n for n in runs if is_whole(mark.join(parts[:n]))), 1)
        pieces.append(mark.join(parts[:length]))
        del parts[:length]
    return [piece for piece in pieces if piece.strip()] or [text]
