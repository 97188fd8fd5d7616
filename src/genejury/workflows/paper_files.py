"""Read a folder of data sets as they are distributed: whole, or as a training and a test file."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from genejury.comparison.datasets import naming
from genejury.errors import InputError, listed, option
from genejury.io.cohort import Cohort
from genejury.io.names import by_name, find_name, folded
from genejury.io.read import read
from genejury.io.samples.suggestions import labels_of
from genejury.io.tables.source import bare

_SIDE = re.compile(r"(?i)(.+)[-_. ](train|test)(?:ing)?")


def read_folder(folder: Path, options: dict[str, Any]) -> dict[str, Cohort]:
    """Every file but hidden ones and notes. `options` are those of `read`."""
    if not folder.is_dir():
        raise InputError(
            f"'{folder}' is not a folder. Give a folder with a file for each data set."
        )
    files = [
        path
        for path in sorted(folder.iterdir())
        if path.is_file()
        and not path.name.lower().startswith((".", "~", "readme", "license", "licence"))
    ]
    matrices = [path for path in files if _suffix(path) not in (".md", ".names", ".cls", ".pdf")]
    if not matrices:
        raise InputError(f"'{folder}' holds no data sets. Put in a file for each, with its labels.")
    classes = {bare(path).stem.lower(): path for path in files if _suffix(path) == ".cls"}
    sets, cohorts = _paired(matrices), {}
    for name, whole in by_name(list(sets)).items():
        parts = []
        for path in sets[whole]:
            with naming(path.name, matrices):
                parts.append(_read(path, classes.get(bare(path).stem.lower()), options))
        cohorts[name] = _joined(parts, sets[whole]) if len(parts) == 2 else _alone(parts[0], whole)
    return cohorts


def _suffix(path: Path) -> str:
    return bare(path).suffix.lower()


def _paired(paths: list[Path]) -> dict[Path, list[Path]]:
    """Each data set's file; or its training and test files, under the name that they share."""
    found = defaultdict(list)
    for path in paths:
        stem, suffix, side = bare(path).stem, _suffix(path), "train"
        if named := _SIDE.fullmatch(stem):
            stem, side = named[1], named[2].lower()
        elif suffix == ".test":  # C4.5's own pair is x.data and x.test
            suffix, side = ".data", "test"
        found[stem.lower(), suffix].append((side, path, path.with_name(stem + suffix)))
    sets = {}
    for own in found.values():
        sides, files, wholes = zip(*sorted(own, reverse=True), strict=True)
        if sides == ("train", "test"):
            sets[wholes[0]] = list(files)
        elif len(files) == 1 or "test" not in sides:
            sets |= {path: [path] for path in files}
        else:
            raise InputError(
                f"{listed(path.name for path in files)} seem to be parts or copies of one data "
                "set. Keep one training file and one test file, or rename them."
            )
    return sets


def _read(path: Path, classes: Path | None, options: dict[str, Any]) -> Cohort:
    """One label is given for the whole folder, but some formats bring classes of their own."""
    if options["samples"]:
        return read(path, **options)
    options, label = options | {"samples": classes}, options["label"]
    try:
        return read(path, **options)
    except InputError:
        if label is None or not _has_classes_in_place_of(label, path, options):
            raise
    own: dict[str, Any] = options | {"label": None}
    cohort = read(path, **own)
    note = f"{option('label', label)} names no column, so the file's own classes were used."
    return replace(cohort, notes=[note, *cohort.notes])


def _has_classes_in_place_of(label: str, path: Path, options: dict[str, Any]) -> bool:
    unlabelled: dict[str, Any] = options | dict.fromkeys(("label", "label_pattern", "classes"))
    try:
        plain = read(path, **unlabelled)
    except InputError:
        return False
    return plain.y is not None and not find_name([*plain.samples.columns, *plain.X.columns], label)


def _alone(cohort: Cohort, path: Path) -> Cohort:
    if not _SIDE.fullmatch(bare(path).stem):
        return cohort
    note = (
        f"{path.name} looks like one half of a split, but has no other half beside it. It was "
        "taken as a whole data set and split afresh."
    )
    return replace(cohort, notes=[note, *cohort.notes])


def _joined(parts: list[Cohort], paths: list[Path]) -> Cohort:
    """A training and a test file as one cohort, with a column that says which is which."""
    (train, test), (first, second) = parts, (path.name for path in paths)
    if len(differing := train.X.columns.symmetric_difference(test.X.columns)):
        raise InputError(
            f"{first} and {second} are one data set, but only one of them has {listed(differing)}. "
            "Give both the same genes."
        )
    if train.outcome != "classes":
        raise InputError(f"Both papers are about classes. Give {option('label')} for {first}.")
    labels = [pd.Series(labels_of(part)) for part in parts]
    if unseen := sorted(set(labels[1]) - set(labels[0])):
        raise InputError(
            f"{second} has the class {listed(unseen)}, which {first} lacks. Spell the classes "
            "alike in both."
        )
    notes = [f"Its training samples are those of {first}, and its test samples those of {second}."]
    names = train.X.index.append(test.X.index)
    if names.has_duplicates:  # as where samples have only their row numbers
        names = pd.Index([f"sample_{row + 1}" for row in range(len(names))], name=names.name)
        notes.append("Sample names recur in both files, so the samples were numbered in order.")

    def stacked(*tables: Any) -> Any:
        return None if any(own is None for own in tables) else pd.concat(tables).set_axis(names)

    samples = stacked(train.samples, test.samples)
    samples = samples.drop(columns=[title for title in samples if folded(str(title)) == "split"])
    return replace(
        train,
        X=stacked(train.X, test.X[train.X.columns]),
        y=stacked(*labels),
        samples=samples.assign(split=["train"] * len(train.X) + ["test"] * len(test.X)),
        groups=stacked(train.groups, test.groups),
        batch=stacked(train.batch, test.batch),
        notes=list(dict.fromkeys([*notes, *train.notes, *test.notes])),
        sources=list(dict.fromkeys([*train.sources, *test.sources])),
    )
