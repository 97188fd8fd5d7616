"""qPCR's non-detects are missing values, and show that the values are Ct. All data is made up."""

import numpy as np
import pandas as pd
import pytest
from small_table import same

import genejury as gj

CT = pd.DataFrame(
    np.random.default_rng(0).normal(26, 2, (8, 5)).round(2),
    pd.Index([f"s{i}" for i in range(8)], name="sample"),
    ["GAPDH", "ACTB", "IL6", "TERT", "TNF"],
).assign(TERT=[31.5, 33.25] + [np.nan] * 6, TNF=np.nan)
LABELS = ["a", "b"] * 4


@pytest.mark.parametrize(("word", "missing"), [("No Cq", None), ("UNDETERMINED", "Undetermined")])
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("name", ["ct.csv", "ct.xlsx"])
def test_non_detects_are_missing_and_show_ct_values(tmp_path, name, turned, word, missing):
    table = CT.astype(object).where(CT.notna(), word).assign(dx=LABELS)
    table = table.T if turned else table
    (table.to_csv if name.endswith("csv") else table.to_excel)(tmp_path / name)
    cohort = gj.read(tmp_path / name, label="dx", missing=missing)
    same(cohort, CT)
    assert cohort.kind == "ct"
    assert any("14 qPCR non-detects" in note for note in cohort.notes)


@pytest.mark.parametrize("missing", [None, "Undetermined"])
def test_the_word_in_annotation_shows_nothing(write, missing):
    table = CT.assign(dx=LABELS, sex=["F", "Undetermined"] * 4, grade=[1, 2, 3, "Undetermined"] * 2)
    cohort = gj.read(write(table.to_csv()), label="dx", missing=missing)
    same(cohort, CT)
    assert cohort.kind is None


def test_fold_changes_with_non_detects_are_no_ct(write):
    folds = (2 ** (26 - CT)).round(3)
    cohort = gj.read(write(folds.assign(dx=LABELS).to_csv(na_rep="Undetermined")), label="dx")
    same(cohort, folds)
    assert cohort.kind is None
