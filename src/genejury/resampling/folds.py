"""Stratified folds that keep groups whole."""

from typing import NamedTuple

import numpy as np

from genejury.arrays import Flags, Ints
from genejury.resampling.draws import number_groups

_ATTEMPTS = 50


class Split(NamedTuple):
    train: Ints
    test: Ints


def splits_of(fold_numbers: Ints) -> list[Split]:
    return [
        Split(np.flatnonzero(fold_numbers != fold), np.flatnonzero(fold_numbers == fold))
        for fold in range(fold_numbers.max() + 1)
    ]


def class_presence(labels: Ints, groups: Ints | None) -> tuple[Ints, Flags]:
    """Each sample's unit (its group, or itself), and the classes in each unit."""
    unit = np.arange(len(labels)) if groups is None else number_groups(groups)
    holds = np.zeros((unit.max() + 1, labels.max() + 1), dtype=bool)
    holds[unit, labels] = True
    return unit, holds[:, holds.any(axis=0)]


def assign_folds(
    labels: Ints,
    n_folds: int,
    rng: np.random.Generator,
    groups: Ints | None = None,
    batch: Ints | None = None,
) -> Ints | None:
    """A fold number for each sample, or None if no way was found to give each fold each class.

    Classes, and batches within them, are spread evenly.
    """
    unit, holds = class_presence(labels, groups)
    unit_batch = np.zeros(len(holds), dtype=int)
    if batch is not None:
        unit_batch[unit] = batch
    # Units with two classes sort between those with either, so each class is dealt in one run.
    mean_class = holds @ np.arange(holds.shape[1]) / holds.sum(axis=1)
    order = np.lexsort((rng.random(len(holds)), unit_batch, mean_class))
    fold = np.empty(len(holds), dtype=int)
    fold[order] = np.arange(len(holds)) % n_folds
    for _ in range(_ATTEMPTS if holds.sum(axis=0).min() >= n_folds else 0):
        if (np.eye(n_folds, dtype=bool)[fold].T @ holds).all():
            return fold[unit]
        fold = _place_rare_classes_first(holds, n_folds, rng)
    return None


def _place_rare_classes_first(holds: Flags, n_folds: int, rng: np.random.Generator) -> Ints:
    rarity = 1 / holds.sum(axis=0)
    placed = np.zeros((n_folds, holds.shape[1]))
    fold = np.empty(len(holds), dtype=int)
    for unit in np.lexsort((rng.random(len(holds)), -(holds * rarity).max(axis=1))):
        gaps_filled = (placed == 0) @ (holds[unit] * rarity)
        fold[unit] = np.lexsort((rng.random(n_folds), placed @ holds[unit], -gaps_filled))[0]
        placed[fold[unit]] += holds[unit]
    return fold


def inner_folds(
    labels: Ints, most: int, rng: np.random.Generator, groups: Ints | None = None
) -> Ints | None:
    """Fold numbers for tuning: fewer folds for a small class, None if not even two fit."""
    smallest = int(class_presence(labels, groups)[1].sum(axis=0).min())
    for n_folds in range(min(most, smallest), 1, -1):
        if (folds := assign_folds(labels, n_folds, rng, groups)) is not None:
            return folds
    return None
