"""Match the classes and batches of new samples to those of a model."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Ints
from genejury.io.names import folded


def find_labels(given: Iterable[Any], known: Iterable[Any]) -> Ints:
    """Each label's place among the `known` ones, or -1.

    Letter case, spaces and 1.0 for 1 do not matter, unless they tell known labels apart.
    """
    exact = {str(label): place for place, label in enumerate(known)}
    spellings = Counter(map(_loose, exact))
    loose = {_loose(text): place for text, place in exact.items() if spellings[_loose(text)] == 1}
    places = [
        -1 if pd.isna(label) else exact.get(str(label), loose.get(_loose(str(label)), -1))
        for label in given
    ]
    return np.array(places, dtype=np.intp)


def _loose(text: str) -> str:
    return re.sub(r"^(-?\d+)\.0+$", r"\1", folded(text))
