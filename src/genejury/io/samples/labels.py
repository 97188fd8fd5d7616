"""Classes, groups and batches from a column or a pattern."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import pandas as pd

from genejury.errors import InputError, listed
from genejury.io.names import loose_label
from genejury.io.samples.columns import sample_column
from genejury.io.tables.cells import NO_TEXT, is_number

Classes: TypeAlias = str | Mapping[str, str | Iterable[str]] | Iterable[str]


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
) -> pd.Series | None:
    """The label, group or batch of each sample, as text; "" where it has none."""
    if column is None and pattern is None:
        return None
    if column is None:
        source = samples.index.to_series(name=role)
    else:
        source = sample_column(samples, column, f"--{role}")
    cells = [" ".join(cell.replace("\0", "").split()) for cell in source]
    if pattern is not None:
        found = [pattern.search(cell) for cell in cells]
        if not any(found):
            raise InputError(
                f"--{role}-pattern {pattern.pattern!r} matches none of {listed(cells, 4)}. Put "
                f"the part that gives the {role} in brackets, as in '^([a-z]+)_'."
            )
        cells = [_captured(match) if match else "" for match in found]
    cells = ["" if cell.casefold() in NO_TEXT else cell for cell in cells]
    return pd.Series(_one_spelling(cells, notes), samples.index, object, source.name)


def _captured(match: re.Match[str]) -> str:
    return ("_".join(filter(None, match.groups())) if match.re.groups else match[0]).strip()


def _one_spelling(cells: list[str], notes: list[str]) -> list[str]:
    """Values that differ only in case or spaces all take their commonest spelling."""
    spellings: dict[str, list[str]] = {}
    for cell, _ in Counter(cells).most_common():
        spellings.setdefault(loose_label(cell), []).append(cell)
    for same in [same for same in spellings.values() if len(same) > 1][:10]:
        notes.append(f"Took {listed(same[1:])} to be {same[0]!r}.")
    usual = {cell: same[0] for same in spellings.values() for cell in same}
    return [re.sub(r"^(-?\d+)\.0$", r"\1", usual[cell]) for cell in cells]


def check_classes(labels: pd.Series) -> None:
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


def renaming(classes: Classes, labels: pd.Series, *, all_needed: bool) -> dict[str, str]:
    """For each label that `classes` keeps, its new name."""
    present = {loose_label(label): label for label in labels.unique() if label}
    renamed: dict[str, str] = {}
    for name, members in _wanted(classes, lambda text: loose_label(text) in present):
        for member in members:
            label = present.get(loose_label(member))
            if label is None and all_needed:
                raise InputError(
                    f"--classes: no sample has the label {member.strip()!r}. The labels are "
                    f"{listed(present.values(), 20)}."
                )
            if label is not None:
                new = name or (label if len(members) == 1 else "+".join(map(str.strip, members)))
                if renamed.setdefault(label, new) != new:
                    raise InputError(f"--classes puts {label!r} in two classes. Name it once.")
    return renamed


def _wanted(classes: Classes, is_label: Callable[[str], bool]) -> list[tuple[str, list[str]]]:
    """Each new name ("" for none) and its members. A label may itself hold +, = or a comma."""

    def members(text: str) -> list[str]:
        return _split(text, "+", is_label)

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
        classes = _split(classes, ",", lambda text: all(map(is_label, entry(text)[1])))
    return [entry(str(text)) for text in classes]


def _split(text: str, mark: str, is_whole: Callable[[str], bool]) -> list[str]:
    """Split at `mark`, but keep together the longest runs of parts that are whole."""
    parts, pieces = text.split(mark), []
    while parts:
        runs = range(min(len(parts), 6), 1, -1)
        length = next((n for n in runs if is_whole(mark.join(parts[:n]))), 1)
        pieces.append(mark.join(parts[:length]))
        del parts[:length]
    return [piece for piece in pieces if piece.strip()] or [text]
