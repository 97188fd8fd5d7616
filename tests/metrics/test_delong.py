import numpy as np
import pytest
from reference import reference_json
from scipy.stats import binomtest, norm
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score

from genejury.metrics.calibration import calibration_table, wilson_interval
from genejury.metrics.delong import delong
from genejury.model.rules import softmax

CASES = reference_json("delong.json")


def near(value):
    return pytest.approx(value, abs=1e-10)


def two_classes(score):
    return np.column_stack([np.negative(score), score])


@pytest.mark.parametrize("name", CASES)
def test_areas_match_proc(name):
    case, labels = CASES[name], np.array(CASES[name]["y"])
    scores = {side: two_classes(case[f"score_{side}"]) for side in "ab"}
    for side, proba in scores.items():
        area = delong(labels, proba)
        assert (area.auc, area.variance) == near((case[side]["auc"], case[side]["variance"]))
        low, high = case[side]["ci95"]
        if min(np.bincount(labels)) >= 20 and area.auc < 0.8:
            assert area.interval == near((low, high))
        assert area.interval[0] - 1e-10 <= low <= high <= area.interval[1] + 1e-10


def test_the_grouped_variance_is_obuchowskis():
    rng, labels, groups = np.random.default_rng(0), np.arange(40) % 5 < 2, np.arange(40) // 3
    score = rng.normal(size=40) + labels
    wins = score[labels, None] > score[~labels]
    cases = np.bincount(groups[labels], wins.mean(axis=1) - wins.mean(), 14) / labels.sum()
    others = np.bincount(groups[~labels], wins.mean(axis=0) - wins.mean(), 14) / (~labels).sum()
    m, n = len(set(groups[labels])), len(set(groups[~labels]))
    expected = m / (m - 1) * cases @ cases + n / (n - 1) * others @ others
    expected += 2 * 14 / 13 * cases @ others
    assert delong(labels.astype(int), two_classes(score), groups).variance == near(expected)


@pytest.mark.parametrize(("n_cases", "n_batches"), [(3, 1), (10, 1), (40, 4)])
def test_the_interval_covers_with_few_cases_and_within_batches(n_cases, n_batches):
    rng, labels = np.random.default_rng(0), np.repeat([1, 0], [n_cases, 40])
    batch = np.arange(len(labels)) % n_batches
    scores = rng.normal(size=(150, len(labels))) + 2**0.5 * norm.ppf(0.75) * labels + 3 * batch
    limits = np.array([delong(labels, two_classes(s), batch=batch).interval for s in scores])
    assert np.mean((limits[:, 0] <= 0.75) & (limits[:, 1] >= 0.75)) >= 0.91
    assert np.median(np.diff(limits)) < 1.05 / n_cases**0.35


def test_the_lower_limit_of_a_high_auc_does_not_flatter():
    labels = np.repeat([0, 1], 25)
    scores = np.random.default_rng(0).normal(size=(150, 50)) + 2**0.5 * norm.ppf(0.95) * labels
    assert np.mean([delong(labels, two_classes(s)).interval[0] > 0.95 for s in scores]) <= 0.04


def test_no_interval_is_without_width():
    labels = np.repeat([0, 1], [20, 8])
    perfect = delong(labels, two_classes(labels))
    exact = binomtest(8, 8).proportion_ci()
    assert (perfect.method, perfect.interval) == ("hoeffding", near((exact.low, 1)))
    assert delong(labels, two_classes(-labels)).interval == near((0, 1 - exact.low))
    low, high = delong(labels, two_classes(np.zeros(28))).interval
    assert 0 < low == near(1 - high)
    assert low < 0.3
    assert delong(np.array([0, 0, 1]), two_classes([1, 3, 2])).method == "hoeffding"


def test_the_variance_of_several_classes_is_that_seen_over_many_cohorts():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], [25, 20, 20])
    probas = softmax(np.eye(3)[labels] + rng.normal(size=(1500, 65, 3)))
    areas = [delong(labels, proba) for proba in probas]
    assert areas[0].auc == near(roc_auc_score(labels, probas[0], multi_class="ovr"))
    seen = np.var([area.auc for area in areas])
    assert np.mean([area.variance for area in areas]) == pytest.approx(seen, rel=0.15)


def test_copies_of_a_patient_do_not_narrow_the_interval():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], 90)
    groups, truth = np.arange(180) // 3, norm.cdf(1 / np.sqrt(2))
    scores = labels + rng.normal(size=(300, 60))[:, groups]
    limits = np.array([delong(labels, two_classes(s), groups).interval for s in scores])
    assert 0.9 < np.mean((limits[:, 0] <= truth) & (truth <= limits[:, 1])) < 0.99


@pytest.mark.parametrize(("right", "n"), [(0, 5), (3, 10), (24, 25), (7, 7)])
def test_wilson_matches_scipy(right, n):
    expected = binomtest(right, n).proportion_ci(method="wilson")
    assert wilson_interval(right / n, n) == near(tuple(expected))


def test_calibration_matches_scikit_learn_and_counts_repeats_once():
    rng = np.random.default_rng(0)
    probability = rng.random(50)
    is_case = rng.random(50) < probability
    table = calibration_table(is_case, probability)
    expected = calibration_curve(is_case, probability, n_bins=5, strategy="quantile")
    np.testing.assert_allclose([table["observed"], table["predicted"]], expected)
    thrice = calibration_table(np.tile(is_case, 3), np.tile(probability, 3), repeats=3)
    np.testing.assert_allclose(thrice, table)
    assert calibration_table(is_case, np.full(50, 0.5))["n"].tolist() == [50]
