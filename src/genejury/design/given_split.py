"""Read a column that marks each sample as for training or for testing."""

import numpy as np
import pandas as pd

from genejury.arrays import Flags
from genejury.errors import InputError, listed, option

_TRAINING = ("train", "training", "discovery", "development")
_TEST = ("test", "testing", "validation", "holdout", "external")


def is_for_training(marks: pd.Series) -> Flags:
    words = marks.astype(str).str.strip().str.casefold()
    is_training, is_test = words.isin(_TRAINING).to_numpy(), words.isin(_TEST).to_numpy()
    for row in np.flatnonzero(~is_training & ~is_test)[:1]:
        raise InputError(
            f"In {option('split')}, sample '{marks.index[row]}' has the value "
            f"'{marks.iloc[row]}'. "
            "Mark every sample as 'train' or 'test'."
        )
    if is_training.all() or is_test.all():
        raise InputError(
            f"{option('split')} puts all samples on one side. Mark every sample as 'train' or "
            "'test', with some of each."
        )
    return is_training


def refuse_shared_groups(training: pd.Series, test: pd.Series) -> None:
    if len(shared := test[test.isin(training)].unique()):
        raise InputError(
            f"Groups {listed(shared)} have samples in both the training and the test set, "
            "which would flatter the result. Put each group on one side; or if these are "
            "different patients with one name, rename them."
        )
