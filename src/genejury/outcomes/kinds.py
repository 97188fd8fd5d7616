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
    if is_numeric(y) and not checks.are_classes(np.unique(y[~pd.isna(y)].astype(float)), len(y)):
        return Continuous.kind
    return Classes.kind
