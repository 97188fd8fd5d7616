import numpy as np
import pandas as pd
import pytest
from reference import shared
from replicated import replicated

from genejury.preprocess.outliers import flag_samples


def clean(seed=0, **design):
    return replicated(seed, **{"patients": 40, "times": 1, **design})[0]


def reasons(values, row):
    flags = flag_samples(values)
    assert set(flags["row"]) == {row}
    return " ".join(flags["reason"])


@pytest.mark.parametrize("form", ["logs", "counts", "intensities"])
def test_a_scrambled_sample_is_flagged(form):
    values = clean(form=form)
    np.random.default_rng(0).shuffle(values[7])
    assert "correlates at" in reasons(values, 7)


def test_a_shallow_library_is_flagged_with_its_figures():
    values = clean(form="counts")
    values[3] = np.random.default_rng(0).binomial(values[3].astype(int), 0.002)
    text, totals = reasons(values, 3), values.sum(axis=1)
    assert f"total count of {totals[3]:,.0f}, where {np.median(totals):,.0f} is typical" in text
    assert f"has {np.count_nonzero(values[3])} genes detected" in text


def test_a_dim_sample_is_flagged_on_a_log_scale():
    values = clean()
    values[9] -= 5
    assert f"mean value of {values[9].mean():.3g}" in reasons(values, 9)


@pytest.mark.parametrize("nothing", [0.0, np.nan])
def test_an_empty_sample_is_flagged(nothing):
    values = clean(form="counts")
    values[0] = nothing
    assert "has 0 genes detected" in reasons(values, 0)


def test_a_second_class_or_batch_is_not_a_set_of_outliers():
    values = clean(form="intensities")
    values[:8] *= 30 * np.random.default_rng(0).lognormal(0, 2, values.shape[1])
    values[:8, :200] = np.nan
    assert flag_samples(values).empty
    assert flag_samples(clean(signal=5, classes=4)).empty


def test_clean_samples_are_rarely_flagged():
    forms = ["logs", "counts", "intensities", "codes"] * 10
    flags = [flag_samples(clean(seed, form=form, gaps=0.05)) for seed, form in enumerate(forms)]
    assert sum(len(table) for table in flags) <= 0.005 * 40 * len(forms)


@pytest.mark.parametrize("values", [np.ones((3, 50)), np.ones((9, 2)), np.full((9, 50), np.nan)])
def test_too_little_data_gives_an_empty_table(values):
    flags = flag_samples(values)
    assert (len(flags), list(flags)) == (0, ["row", "reason"])


def test_the_odd_yeast_library_is_the_only_flag():
    table = pd.read_csv(shared("data/formats/featurecounts.txt"), sep="\t", comment="#").iloc[:, 6:]
    row = table.columns.get_loc("bam/mutant-06.bam")
    assert "correlates at" in reasons(table.to_numpy(float).T, row)


def test_a_few_altered_copy_numbers_make_no_outlier():
    rng = np.random.default_rng(0)
    values = np.zeros((60, 100))
    for row in range(0, 60, 4):
        values[row, rng.integers(0, 100, 3)] = rng.choice([-2, -1, 1, 2], 3)
    assert flag_samples(values).empty
