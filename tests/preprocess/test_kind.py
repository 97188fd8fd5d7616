import numpy as np
import pytest
from reference import dataset
from scipy.stats import zscore

from genejury.preprocess.kind import guess_kind

rng = np.random.default_rng(0)
SHAPE = (30, 400)
LOG2 = rng.normal(7, 2, SHAPE[1]) + rng.normal(0, 0.5, SHAPE)
COUNTS = rng.poisson(2 ** (1.5 * LOG2 - 7)).astype(float)
TPM = 1e4 * COUNTS / COUNTS.sum(axis=1, keepdims=True)

INTENSITIES = {
    "scanner": 2**LOG2,
    "with negatives": 2**LOG2 + rng.normal(-60, 100, SHAPE),
    "with gaps": np.where(LOG2 < 6, np.nan, 2**LOG2),
    "narrow": rng.uniform(500, 3000, SHAPE[1]) * rng.lognormal(0, 0.2, SHAPE),
    "genes alike": 2 ** rng.normal(8, 1, SHAPE),
    "on a background": 100 + 2 ** (1.5 * LOG2 - 7),
    "tpm": TPM,
}
NO_TRANSFORM = {
    "log2": LOG2,
    "log2 with a floor": np.log2(TPM + 1),
    "log2 of counts": np.log2(COUNTS + 1),
    "log ratios": 0.3 * rng.standard_t(3, SHAPE),
    "z-scores": rng.normal(size=SHAPE),
    "log of shallow counts": np.log1p(rng.poisson(2 ** (LOG2 - 10))),
    "z-scores of skewed genes": zscore(rng.lognormal(0, 1.5, SHAPE)),
    "cycles": 35 - LOG2,
}


@pytest.mark.parametrize("unit", [1.1e-9, 1.1, 1.1e6])
@pytest.mark.parametrize("name", [*INTENSITIES, *NO_TRANSFORM])
def test_units_do_not_matter(name, unit):
    values = (INTENSITIES | NO_TRANSFORM)[name] * unit
    assert guess_kind(values) == ("intensities" if name in INTENSITIES else "logs")


def test_counts_may_be_estimated():
    shared = rng.random(SHAPE) < 0.5
    assert guess_kind(COUNTS) == "counts"
    assert guess_kind(COUNTS * np.where(shared, 0.937, 1)) == "counts"


@pytest.mark.parametrize("floor", [10, 20, 100])
def test_whole_numbers_that_were_raised_to_a_floor_are_intensities(floor):
    assert guess_kind(np.maximum(np.rint(2**LOG2), floor)) == "intensities"
    assert guess_kind(np.where(floor > COUNTS, 0, COUNTS)) == "counts"
    assert guess_kind(COUNTS + 1) == "counts"


def test_large_whole_numbers_are_intensities():
    assert guess_kind(np.rint(2 ** (LOG2 + 20))) == "intensities"


@pytest.mark.parametrize(
    "values",
    [
        rng.beta(0.4, 0.4, SHAPE),
        np.where(np.arange(SHAPE[1]) < 20, rng.beta(20, 3, SHAPE), rng.beta(1, 20, SHAPE)),
        rng.integers(0, 3, SHAPE).astype(float),
        2.0 * rng.integers(-1, 2, SHAPE),
        np.zeros(SHAPE),
        np.full(SHAPE, np.nan),
    ],
    ids=["betas", "island betas", "genotypes", "codes", "zeros", "gaps"],
)
def test_bounded_values_need_no_transform(values):
    assert guess_kind(values) == "logs"


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("colon", "intensities"),
        ("cns", "intensities"),
        ("proteomics_alzheimer", "intensities"),
        ("dlbcl", "logs"),
        ("srbct", "logs"),
    ],
)
def test_real_studies(name, kind):
    assert guess_kind(dataset(name)[0]) == kind
