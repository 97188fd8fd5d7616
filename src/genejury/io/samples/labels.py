"""The classes: which labels are kept, merged and renamed."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import pandas as pd

from genejury.checks import check_classes
from genejury.errors import InputError, listed, option
from genejury.io.names import loose_label, tidy_label
from genejury.io.samples.design import is_genotype, spellings, without_strays
from genejury.io.tables.cells import is_number

ClassChoice: TypeAlias = str | Mapping[str, str | Iterable[str]] | Iterable[str]
Wanted: TypeAlias = list[tuple[str, list[str]]]

_NOT_BIOLOGY = re.compile(
    r"(?<![a-z])(qcs?|quality[ _-]?controls?|blanks?|blk|pool(s|ed)?|ntc)(?![a-z])"
)


def take_classes(
    labels: pd.Series, classes: ClassChoice | None, notes: list[str], *, new_samples: bool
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
        return labels, labels if new_samples else _without_controls(labels, notes)
    renamed = _renaming(wanted, [*filter(None, labels.unique())], all_needed=not new_samples)
    for new in dict.fromkeys(renamed.values()):
        if len(members := [label for label, own in renamed.items() if own == new]) > 1:
            notes.append(f"Merged the labels {listed(members, 20)} into the class {new!r}.")
    return labels, labels.map(lambda label: renamed.get(label, ""))


def suspect_classes(classes: Iterable[Any]) -> list[str]:
    """The class names that look like quality controls, blanks or pools."""
    names = dict.fromkeys(str(name) for name in classes)
    words = {name: re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=QC)(?=[a-z])", " ", name) for name in names}
    return [name for name in names if _NOT_BIOLOGY.search(words[name].lower())]


def _without_controls(labels: pd.Series, notes: list[str]) -> pd.Series:
    """Quality controls are no class, unless fewer than two would be left."""
    present = [*filter(None, labels.unique())]
    suspects = suspect_classes(present)
    if not suspects or len(present) - len(suspects) < 2:
        return labels
    notes.append(
        f"The samples of {listed(suspects)} look like quality controls, blanks or pools, which "
        f"would flatter the result. To keep them, name every class in {option('classes')}."
    )
    return labels.mask(labels.isin(suspects), "")


def _merge_strays(labels: pd.Series, wanted: Wanted, notes: list[str]) -> pd.Series:
    """Of labels that differ only in letter case, merge rare ones and keep genotypes apart."""
    named = Counter(map(loose_label, {tidy_label(m) for _, members in wanted for m in members}))
    sets = spellings(labels)
    if wanted:  # to name two spellings, or a genotype, is to say which are meant
        sets = [s for s in sets if named[loose_label(s[0])] == 1 and not is_genotype(s[0])]
    elif all(is_genotype(label) for label in labels.unique() if label):
        notes += [f"Kept {listed(same)} apart, as genotypes." for same in sets]
        return labels
    labels = without_strays(labels, sets, notes)
    if unclear := [same for same in spellings(labels) if same in sets]:
        if not wanted:
            _check_classes(labels)
        counts = ", ".join(f"{label!r} ({(labels == label).sum():,})" for label in unclear[0])
        together, apart = _both_ways(wanted, unclear, [*filter(None, labels.unique())])
        raise InputError(
            f"The labels {counts} differ only in letter case, and each could be a class. To merge "
            f"them, give {together}. To keep them apart, give {apart}."
        )
    return labels


def _both_ways(wanted: Wanted, unclear: list[list[str]], labels: list[str]) -> tuple[str, str]:
    """The option that merges the `unclear` spellings, and the one that keeps them apart."""
    others = [label for same in unclear for label in same[1:]]
    wanted = wanted or [("", [label]) for label in labels if label not in others]
    sets = {loose_label(same[0]): same for same in unclear}
    together, apart = [], []
    for name, members in wanted:
        groups = [sets.get(loose_label(member), [member.strip()]) for member in members]
        first, every = "+".join(g[0] for g in groups), "+".join(m for g in groups for m in g)
        together.append(f"{name or first}={every}" if name or first != every else first)
        apart += [f"{name}={first}" if name else first, *(m for g in groups for m in g[1:])]
    return option("classes", ",".join(together)), option("classes", ",".join(apart))


def _check_classes(labels: pd.Series) -> None:
    """Refuse a measurement, such as age or survival time, or names given as the label."""
    present = labels[labels != ""]
    levels = list(present.unique())
    if not levels:
        raise InputError(f"The label {labels.name!r} is empty for every sample. Choose another.")
    values = pd.Series(levels)
    if all(map(is_number, levels)):
        values = pd.to_numeric(values.str.replace(",", "."), errors="coerce")
    check_classes(
        values.to_numpy(),
        len(present),
        f"The label {labels.name!r} ({listed(levels, 3)})",
        f"To predict a measurement, give it as {option('outcome')}; for a survival time, give "
        f"{option('time')} and {option('event')}. Otherwise pick out the class with "
        f"{option('label_pattern')}, or name the classes with {option('classes')}.",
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
        sibling = is_genotype(label) and spelt[loose_label(label)] > 1
        for k in exact or ([] if sibling or len(loose) > 1 else loose):
            name, members = wanted[k]
            new = name or (label if len(members) == 1 else "+".join(map(str.strip, members)))
            if renamed.setdefault(label, new) != new:
                raise InputError(
                    f"{option('classes')} puts {label!r} in two classes. Name it once."
                )
            found.add((k, loose_label(label)))
    # An absent label may be a test set's (case=case+1), unless one was left out that it could mean.
    for k, (_, members) in enumerate(wanted if all_needed else []):
        absent = [m.strip() for m in members if (k, loose_label(m)) not in found]
        if len(absent) == len(members) or (absent and len(renamed) < len(labels)):
            raise InputError(
                f"For {option('classes')}, no sample has the label {absent[0]!r}. The labels are "
                f"{listed(labels, 20)}."
            )
    return renamed


def _wanted(classes: ClassChoice, is_label: Callable[[str], bool]) -> Wanted:
    """Each new name ("" for none) and its members. A label may itself hold +, = or a comma."""

    def members(text: str) -> list[str]:
        return split_list(text, "+", is_label)

    def entry(text: str) -> tuple[str, list[str]]:
        if "=" not in text or all(map(is_label, members(text))):
            return "", members(text)
        name, _, rest = text.partition("=")
        return name.strip(), members(rest)

    def is_one_entry(text: str) -> bool:
        """A new name may hold a comma too, unless what stands before it is a label."""
        name, old = entry(text)
        before, comma, _ = name.partition(",")
        return all(map(is_label, old)) and not (comma and all(map(is_label, members(before))))

    if isinstance(classes, Mapping):
        return [
            (
                str(name),
                [str(m) for m in old] if pd.api.types.is_list_like(old) else members(str(old)),
            )
            for name, old in classes.items()
        ]
    if isinstance(classes, str):
        classes = split_list(classes, ",", is_one_entry)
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
