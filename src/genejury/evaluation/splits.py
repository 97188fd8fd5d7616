"""The folds of a study, or the reason why it has none."""

from typing import Any

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold

from genejury.arrays import Ints
from genejury.errors import InputError, check_integer, listed
from genejury.evaluation.design import settle_design
from genejury.evaluation.settings import MOST_REPEATS
from genejury.resampling.folds import Split, assign_folds, class_presence, splits_of
from genejury.resampling.study import Study


def plan_folds(
    study: Study,
    folds: int,
    repeats: int,
    seed: int,
    cv: Any = None,
    group_values: Any = None,
    *,
    by_likeness: bool = False,
) -> tuple[Study, list[Split], list[Ints]]:
    """The study with copies of a sample tied together, its splits, and the sets of copies.

    Where the splits of `cv` part two copies, the one that would be trained on is left out.
    """
    settled, copies = settle_design(study, study.kind, group_values, by_likeness=by_likeness)
    if cv is None:
        return settled, make_splits(settled, folds, repeats, seed), copies
    splits = _given_splits(study, cv)
    if copies and (tied := settled.groups) is not None:
        splits = [Split(train[~np.isin(tied[train], tied[test])], test) for train, test in splits]
        for number, split in enumerate(splits):
            _check_split(settled, split, number)
    return settled, splits, copies


def make_splits(study: Study, folds: int, repeats: int, seed: int) -> list[Split]:
    """Repeated stratified folds that keep groups whole."""
    folds = check_integer("folds", folds, 2)
    repeats = check_integer("repeats", repeats, 1, MOST_REPEATS)
    _refuse_small_classes(study, folds)
    if study.groups is None and study.batch is None:
        splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
        return [Split(*pair) for pair in splitter.split(study.labels, study.labels)]
    rng = np.random.default_rng(seed)
    splits = []
    for _ in range(repeats):
        together = _matched_in_small_batches(study, folds, rng)
        numbers = assign_folds(study.labels, folds, rng, together, study.batch)
        if numbers is None:
            raise InputError(
                f"No way was found to put every class in each of {folds} folds while keeping "
                "groups whole, because groups with several rare classes overlap. Use fewer folds."
            )
        splits += splits_of(numbers)
    return splits


def _matched_in_small_batches(study: Study, folds: int, rng: np.random.Generator) -> Ints | None:
    """The groups, joined at random into sets of one from each class of a batch.

    The AUC needs two classes from one batch in one fold, and a small batch's might never meet.
    """
    if study.batch is None:
        return study.groups
    unit, holds = class_presence(study.labels, study.groups)
    first = np.unique(unit, return_index=True)[1]
    single = holds.sum(axis=1) == 1
    sets = np.arange(len(holds))
    for batch in np.unique(study.batch):
        members = [np.flatnonzero(has & single & (study.batch[first] == batch)) for has in holds.T]
        members = sorted((units for units in members if len(units)), key=len)
        if len(members) > 1 and len(members[0]) < folds:
            leaders = rng.permutation(members.pop())
            for units in members:
                sets[rng.permutation(units)] = leaders[: len(units)]
    return sets[unit]


def repeat_numbers(splits: list[Split]) -> Ints:
    """Each split's repeat: a new one begins where a sample would be tested again."""
    tested: set[int] = set()
    numbers, repeat = [], 0
    for split in splits:
        rows = set(split.test.tolist())
        if rows & tested:
            tested, repeat = set(), repeat + 1
        tested |= rows
        numbers.append(repeat)
    return np.array(numbers)


def fold_numbers(splits: list[Split]) -> Ints:
    """Each split's place in its repeat."""
    repeats = repeat_numbers(splits)
    return np.arange(len(splits)) - np.searchsorted(repeats, repeats)


def held_out_ratio(splits: list[Split]) -> float:
    """Test samples for each training sample."""
    return float(np.mean([len(split.test) / len(split.train) for split in splits]))


def _refuse_small_classes(study: Study, folds: int) -> None:
    sizes = class_presence(study.labels, study.groups)[1].sum(axis=0)
    smallest = int(sizes.min())
    if smallest >= folds:
        return
    unit = ("sample" if study.groups is None else "independent group") + "s" * (smallest != 1)
    small = study.classes[sizes < folds]
    others = f" (also too small: {listed(small[small != study.classes[sizes.argmin()]])})"
    raise InputError(
        f"Class '{study.classes[sizes.argmin()]}' has only {smallest} {unit}, "
        f"too few for {folds} folds that each hold every class{others * (len(small) > 1)}. "
        + (f"Use {smallest} folds, or merge" if smallest > 1 else "Merge")
        + " it with another class or leave it out."
    )


def _given_splits(study: Study, cv: Any) -> list[Split]:
    if hasattr(cv, "split") and not isinstance(cv, str):
        # A splitter that ignores groups warns of it; the check below says more.
        takes_groups = "Group" in type(cv).__name__ or not type(cv).__module__.startswith("sklearn")
        groups = study.groups if takes_groups else None
        try:
            cv = list(cv.split(study.matrix.values, study.labels, groups))
        except ValueError as error:
            raise InputError(f"cv cannot split these samples: {error}") from error
    everyone = np.arange(len(study.labels))
    try:
        splits = [
            Split(everyone[np.asarray(train)], everyone[np.asarray(test)]) for train, test in cv
        ]
    except (TypeError, ValueError, IndexError) as error:
        raise InputError(
            "cv must be a scikit-learn splitter, or pairs (training rows, test rows) of row "
            f"numbers below {len(everyone):,} ({error}). For a number of folds, use folds=."
        ) from error
    if not splits:
        raise InputError("cv gave no splits. A generator is spent after one use: pass a list.")
    for number, split in enumerate(splits):
        _check_split(study, split, number)
    return splits


def _check_split(study: Study, split: Split, number: int) -> None:
    if not len(split.test):
        raise InputError(f"Split {number} of cv has no test rows. Give it some, or leave it out.")
    units = np.arange(len(study.labels)) if study.groups is None else study.groups
    leaked = split.test[
        np.bincount(units[split.train], minlength=len(units))[units[split.test]] > 0
    ]
    if len(leaked):
        fault = "trains on" if study.groups is None else "trains on the groups of"
        raise InputError(
            f"Split {number} of cv {fault} its own test samples {listed(study.samples[leaked])}, "
            "which would flatter the result. Use splits that keep them apart, or leave cv out."
        )
    unseen = np.bincount(study.labels[split.train], minlength=len(study.classes)) == 0
    if unseen.any():
        raise InputError(
            f"Split {number} of cv has no training rows of class "
            f"{listed(study.classes[unseen])}. Use stratified splits, or leave cv out."
        )
