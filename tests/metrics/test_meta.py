import numpy as np
import pytest
from scipy import stats

from genejury.metrics.meta import final_model_intervals, mean_difference, random_effects

# The 13 BCG trials of Colditz et al. (1994): ill and well if vaccinated, then if not.
BCG = np.array(
    [
        [4, 6, 3, 62, 33, 180, 8, 505, 29, 17, 186, 5, 27],
        [119, 300, 228, 13536, 5036, 1361, 2537, 87886, 7470, 1699, 50448, 2493, 16886],
        [11, 29, 11, 248, 47, 372, 10, 499, 45, 65, 141, 3, 29],
        [128, 274, 209, 12619, 5761, 1079, 619, 87892, 7232, 1600, 27197, 2338, 17825],
    ]
)


def log_risk_ratios():
    a, b, c, d = BCG
    errors = np.sqrt(1 / a - 1 / (a + b) + 1 / c - 1 / (c + d))
    return np.log(a / (a + b) / (c / (c + d)))[:, None], errors[:, None]


def test_random_effects_are_those_of_metafor():
    found = random_effects(*log_risk_ratios())
    assert np.ravel(found[:3]) == pytest.approx([-0.7141, -1.0644, -0.3638], abs=1e-4)
    assert (found.tau[0] ** 2, found.i2[0]) == pytest.approx((0.3088, 0.9212), abs=1e-4)
    assert stats.chi2.isf(found.p[0], 12) == pytest.approx(152.2330, abs=1e-3)


def test_a_cohort_without_an_effect_is_left_out_and_one_alone_gives_nothing():
    effects, errors = log_risk_ratios()
    padded = random_effects(np.vstack([effects, [np.nan]]), np.vstack([errors, [1]]))
    np.testing.assert_allclose(padded, random_effects(effects, errors))
    assert np.isnan(random_effects(np.array([[1.0], [np.nan]]), np.ones((2, 1)))).all()


def test_cohorts_that_differ_get_students_intervals():
    scores = np.array([0.6, 0.7, 0.85, 0.9])
    mean, new = final_model_intervals(scores, np.full((2, 4), 0.01), np.ones(4))
    test = stats.ttest_1samp(scores, 0)
    assert mean == pytest.approx(test.confidence_interval())
    assert new == pytest.approx(
        stats.t.interval(0.95, 3, scores.mean(), scores.std(ddof=1) * 1.25**0.5)
    )
    found = mean_difference(scores, np.full(4, 0.01))
    assert (found["low"], found["high"], found["p"]) == pytest.approx((*mean, test.pvalue))


def test_perfect_scores_in_small_cohorts_are_not_certain():
    mean, _ = final_model_intervals(np.ones(4), np.outer([0.2, 0], np.ones(4)), np.full(4, 4 / 3))
    assert mean == pytest.approx((1 - 0.2 * 0.5**0.5, 1))


def test_more_training_samples_raise_only_the_upper_limits():
    scores, margins = np.array([0.6, 0.7, 0.8]), np.full((2, 3), 0.1)
    same, twice = (final_model_intervals(scores, margins, np.full(3, more)) for more in (1, 2))
    np.testing.assert_allclose(np.subtract(twice, same), [[0, 0.1], [0, 0.1]])
