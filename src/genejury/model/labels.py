"""Match the classes and batches of new samples to those of a model."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from genejury.arrays import Ints
from genejury.io.names import loose_label


def find_labels(given: Iterable[Any], known: Iterable[Any]) -> Ints:
    """Each label's place among the `known` ones, or -1.

    Letter case, spaces and 1.0 for 1 do not matter, unless they tell known labels apart.
    """
    exact = {str(label): place for place, label in enumerate(known)}
    spellings = Counter(map(loose_label, exact))
    loose = {
        loose_label(text): place
        for text, place in exact.items()
        if spellings[loose_label(text)] == 1
    }
    places = [
        -1 if pd.isna(label) else exact.get(str(label), loose.get(loose_label(str(label)), -1))
        for label in given
    ]
    return np.array(places, dtype=np.intp)
