"""The kinds of outcome, and which one a caller's `y` is."""

import numpy as np
import pandas as pd

from genejury import checks
from genejury.arrays import Labels
from genejury.outcomes.classes.outcome import Classes
from genejury.outcomes.continuous.outcome import Continuous
from genejury.outcomes.outcome import Outcome
from genejury.outcomes.survival.outcome import Survival

OUTCOMES: dict[str, type[Outcome]] = {own.kind: own for own in (Classes, Continuous, Survival)}
METRICS = {name: metric for own in OUTCOMES.values() for name, metric in own.metrics.items()}


def is_numeric(y: Labels) -> bool:
    numbers = ("integer", "floating", "mixed-integer-float")
    return not y.dtype.names and pd.api.types.infer_dtype(y) in numbers


def kind_of(y: Labels) -> str:
    """Pairs of event and time are survival. Numbers that cannot be classes are continuous."""
    if y.dtype.names:
        return Survival.kind
    if not is_numeric(y):
        return Classes.kind
    distinct, sizes = np.unique(y[~pd.isna(y)].astype(float), return_counts=True)
    has_lone_fraction = checks.has_fractions(distinct[sizes == 1])  # as among many zeros
    are_classes = checks.are_classes(distinct, len(y)) and not has_lone_fraction
    return Classes.kind if are_classes else Continuous.kind
