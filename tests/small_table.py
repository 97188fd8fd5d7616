"""A small made-up table whose genes have awkward names."""

import numpy as np
import pandas as pd

GENES = ["AGE", "AGER", "NA", "007", "SET", "REST", "MAX", "WAS", "IMPACT", "SEX", "MUT", "TP53"]
LABELS = ["tumor", "normal"] * 7


def table(seed=0):
    values = np.random.default_rng(seed).normal(8, 2, (14, len(GENES))).round(4)
    values[2, 3] = np.nan
    return pd.DataFrame(values, pd.Index([f"{i}-s" for i in range(14)], name="sample"), GENES)


def labelled(seed=0):
    return table(seed).assign(label=LABELS)


def same(cohort, expected):
    assert list(cohort.X.columns) == list(expected.columns)
    assert list(cohort.X.index) == list(expected.index)
    np.testing.assert_array_equal(cohort.X, expected)
    assert cohort.X.to_numpy().flags.c_contiguous
