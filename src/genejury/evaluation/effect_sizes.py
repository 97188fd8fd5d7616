"""A gene's effect in the terms of each kind of outcome: a difference, a slope or a hazard ratio."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from genejury.arrays import Floats, Ints, Labels
from genejury.metrics.confidence import Z
from genejury.metrics.cox_inference import gene_hazards
from genejury.metrics.regression import centred
from genejury.model.missing import column_means
from genejury.outcomes.classes.outcome import Classes
from genejury.outcomes.continuous.outcome import Continuous
from genejury.outcomes.survival.outcome import Survival


class Tested(NamedTuple):
    """The independent samples, with their genes in `blocks`, and what each gene's test found.

    `slope` is the gene's on its `best` contrast, and `standardised` is that in residual SDs.
    """

    blocks: Iterator[Floats]
    labels: Ints
    strata: Ints
    best: Ints
    slope: Floats
    standardised: Floats


def _direction(sign: Floats, up: Any, down: Any) -> Labels:
    return np.where(sign > 0, up, np.where(sign < 0, down, ""))


def _differences(outcome: Classes, tested: Tested) -> dict[str, Labels]:
    """The mean of the case, or of the class that differs most, less that of the rest."""
    marked, sign = tested.best, 1
    if len(outcome.levels) == 2:
        marked, sign = marked + (outcome.positive != 0), -1 if outcome.positive == 0 else 1
    names, effect = outcome.levels.astype(str).astype(object)[marked], sign * tested.slope + 0.0
    return {
        "direction": _direction(effect, "higher in " + names, "lower in " + names),
        "effect": effect,
        "standardised_effect": sign * tested.standardised + 0.0,
    }


def _slopes(outcome: Continuous, tested: Tested) -> dict[str, Labels]:
    """The outcome's least-squares slope on the gene, and their correlation, within strata."""
    y, parts = centred(outcome.levels[tested.labels], tested.strata), []
    for values in tested.blocks:
        sums = np.zeros((3, values.shape[1]))
        for stratum in np.unique(tested.strata):
            x = values[tested.strata == stratum]
            pair = x, np.where(np.isnan(x), np.nan, y[tested.strata == stratum, None])
            a, b = (np.nan_to_num(own - column_means(own)) for own in pair)
            sums += (a * b).sum(axis=0), (a * a).sum(axis=0), (b * b).sum(axis=0)
        parts.append(sums)
    xy, xx, yy = np.where(np.isnan(tested.slope), np.nan, np.hstack(parts))
    xx, yy = (np.where(own > 0, own, np.nan) for own in (xx, yy))
    return {
        "direction": _direction(tested.slope, "rises with the outcome", "falls with the outcome"),
        "effect": xy / xx,
        "standardised_effect": xy / np.sqrt(xx * yy),
    }


def _hazard_ratios(outcome: Survival, tested: Tested) -> dict[str, Labels]:
    """The log hazard ratio for a unit and for an SD of the gene, and the ratio for an SD."""
    time, event, parts = outcome.time[tested.labels], outcome.event[tested.labels], []
    for values in tested.blocks:
        found = gene_hazards(values, time, event, tested.strata)
        spread = np.sqrt(column_means((values - column_means(values)) ** 2))
        parts.append([found.log_hazard_ratio, found.standard_error, spread])
    effect, error, spread = np.where(np.isnan(tested.slope), np.nan, np.hstack(parts))
    with np.errstate(over="ignore"):
        ratio, low, high = (np.exp((effect + side * Z * error) * spread) for side in (0, -1, 1))
    return {
        "direction": _direction(effect, "higher with risk", "lower with risk"),
        "effect": effect,
        "standardised_effect": effect * spread,
        "hazard_ratio": ratio,
        "hazard_ratio_low": low,
        "hazard_ratio_high": high,
    }


EFFECT_COLUMNS: dict[str, Callable[[Any, Tested], dict[str, Labels]]] = {
    "classes": _differences,
    "continuous": _slopes,
    "survival": _hazard_ratios,
}
